// Events in plain words.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { recordLink } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const VERBS = {
  asserted: "Stated",
  remembered: "Noted",
  forgotten: "Forgot",
  demoted: "Marked wrong",
  "purge-requested": "Asked to erase",
  purged: "Erased",
  withheld: "Held back",
  undone: "Undid",
  ingested: "Read",
};
const SUBJECTS = {
  pushed: "memory from another store",
  purged: "stored text, for good",
  withheld: "erased text that a source offered again",
  restored: "the store, from a backup",
};
const DECISIONS = { confirm: "Confirmed", reject: "Rejected", undo: "Reopened" };
const NOUNS = {
  asserted: ["fact"],
  remembered: ["note"],
  confirmed: ["confirmation"],
  retracted: ["retraction"],
  revised: ["revision"],
  reviewed: ["review"],
  proposed: ["proposal"],
  undone: ["undo"],
  ingested: ["ingest"],
  merged: ["merge"],
  checked: ["check"],
  demoted: ["marked wrong", "marked wrong"],
  pushed: ["push", "pushes"],
  purged: ["erasure"],
  withheld: ["held back", "held back"],
  restored: ["restore"],
};
const GRAPH = /^cairn\.(\w+)\.?(.*)$/;

export function countsText(counts) {
  const each = ([kind, amount]) => format.count(amount, ...(NOUNS[kind] ?? [kind, kind]));
  return Object.entries(counts).map(each).join(", ");
}

export function verb(event) {
  if (event.kind === "confirmed" && event.reviewed) return "Reviewed";
  return DECISIONS[event.decision] ?? VERBS[event.kind] ?? format.sentence(event.kind);
}

export function factText({ entity, attribute, value }) {
  const [, kind, type] = attribute.match(GRAPH) ?? [];
  if (type) return `${entity} ${format.relationText(type)} ${format.valueText(value)}`;
  return `${entity} ${kind ?? attribute} = ${format.valueText(value)}`;
}

export function noteText(note) {
  return note.title ?? note.text;
}

export function subjectText(event) {
  if (SUBJECTS[event.kind]) return SUBJECTS[event.kind];
  if (event.fact) return factText(event.fact);
  if (event.note) return noteText({ ...event.note, text: event.excerpt });
  if (event.undoneSession) return `the session ${event.undoneSession}`;
  if (event.merge) return `${event.merge.from} into ${event.merge.into}`;
  if (event.proposalId) return `the ${event.proposalId.startsWith("l-") ? "rule" : "relation"} ${event.proposalId}`;
  if (event.source) return `${event.source} in ${event.place}`;
  if (event.extension) return "the graph's schema";
  return event.name ?? event.factId ?? event.noteId ?? "evidence";
}

/** The same, as a link where there is something to open. */
export function subject(event) {
  const text = subjectText(event);
  if (event.undoneSession) return h("a", { href: place.href({ session: event.undoneSession }) }, text);
  return (event.factId ?? event.noteId) ? recordLink(event.factId ?? event.noteId, text) : text;
}
