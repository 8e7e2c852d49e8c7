// The tabs, what a person can decide in each, and the writes that a decision is.

import { ownName } from "../../lib/kept.js";
import { UNSEEN_CODE } from "../../lib/states.js";

const RIVAL_KEYS = ["a", "b", "c", "d"];

const personName = () => ownName() || "desk";
const rivalName = (index) => (index < 26 ? String.fromCharCode(65 + index) : String(index + 1));

const told = () => ({ kind: "told", by: personName() });
const why = (what) => `${what}, said ${personName()} in the inbox.`;
const factOf = (item) => item.beliefs[0].current;
const confirm = (factId) => ({ kind: "confirm", factId, provenance: told(), reviewed: true });
const end = (factId, what) => ({ kind: "end", factId, reason: why(what) });
const retract = (factId, what) => ({ kind: "retract", factId, reason: why(what) });
const review = ({ id }, decision, more) => ({ kind: "review", id, decision, ...more });

// The losers are ended: retracting one would bring back whatever it had superseded.
function keepRival(belief) {
  const { id } = belief.current;
  return [confirm(id), ...belief.disputedBy.map((other) => end(other, `${id} is right`))];
}

/** A confirmation only restarts the clock. What is stale for another reason is stated anew, on this person's word. */
function renew(item) {
  const { id, entity, attribute, value, validity, validTo, confidence, project } = factOf(item);
  if (item.beliefs[0].reasons.every((reason) => reason.kind === "aged")) return [confirm(id)];
  const lasts = validity.kind === "expires" ? { kind: "until-superseded" } : validity;
  const draft = {
    entity,
    attribute,
    value,
    validTo,
    confidence,
    provenance: told(),
    validity: lasts,
    shared: !project,
  };
  if (!item.otherValues) return [{ kind: "assert", onConflict: "supersede", ifCurrent: id, project, draft }];
  return [end(id, "It is stated anew"), { kind: "assert", onConflict: "add", project, draft }];
}

function approve({ id, note }) {
  if (!note) return [confirm(id)];
  const change = { trust: "human-reviewed", at: note.at };
  return [{ kind: "revise", noteId: id, ifVersion: note.version, note: change, reason: why("It is right") }];
}

function discard({ id, note }) {
  return [note ? { kind: "forget", noteId: id, reason: why("It is wrong") } : retract(id, "It is wrong")];
}

function adopt(item) {
  const { text, project } = item.rule;
  const note = { text, tags: ["pinned"], type: "rule", author: personName(), trust: "human-reviewed" };
  return [review(item, "confirm"), { kind: "remember", project, note }];
}

const choice = (key, label, done, steps, tone = "good") => ({ key, label, done, steps, tone });
const reject = choice("r", "Reject", "Rejected", (item) => [review(item, "reject")], "bad");

function disputeChoices({ beliefs }) {
  const keeps = beliefs.map((_, index) => {
    const steps = (item) => keepRival(item.beliefs[index]);
    return {
      ...choice(RIVAL_KEYS[index], `Keep ${rivalName(index)}`, `Kept ${rivalName(index)}`, steps),
      rival: index,
    };
  });
  const endAll = (item) => item.beliefs.map(({ current }) => end(current.id, "No side of the dispute is right"));
  return [...keeps, choice("r", "Keep none", "Ended all", endAll, "bad")];
}

export const KEYS = {
  a: "Accept, or keep value A",
  b: "Keep value B",
  c: "Keep value C",
  d: "Keep value D",
  e: "End a fact that is no longer true",
  r: "Reject",
};

export const TABS = {
  disputes: {
    label: "Disputes",
    about: "Values that contradict each other. The one that you keep is marked as reviewed, and its rivals end.",
    none: "No value is disputed",
    choices: disputeChoices,
  },
  stale: {
    label: "Stale",
    about: `Facts that may no longer hold. Agents still get them, with a warning. ${UNSEEN_CODE}`,
    none: "No fact is known to be stale",
    choices: () => [
      choice("a", "Still true", "Renewed", renew),
      choice("e", "No longer true", "Ended", ({ id }) => [end(id, "It is no longer true")], "warn"),
      choice("r", "Never true", "Retracted", ({ id }) => [retract(id, "It was never true")], "bad"),
    ],
  },
  relations: {
    label: "Relations",
    about: "Guessed from notes. A relation joins the graph only once it is confirmed.",
    none: "No relation is proposed",
    choices: () => [choice("a", "Confirm", "Confirmed", (item) => [review(item, "confirm", item.ends)]), reject],
  },
  rules: {
    label: "Rules",
    about: "Remarks that reviewers keep making. One that you adopt is pinned to every agent's brief.",
    none: "No rule is proposed",
    choices: () => [choice("a", "Adopt", "Adopted", adopt), reject],
  },
  unreviewed: {
    label: "Unreviewed",
    about: "What agents stored and no person has looked at. It is in use already.",
    none: "All that agents stored is reviewed",
    choices: () => [choice("a", "Approve", "Approved", approve), choice("r", "Remove", "Removed", discard, "bad")],
  },
};
