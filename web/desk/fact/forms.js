// The five forms that change facts.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { button } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { draftForm } from "./drafting.js";
import * as fields from "./fields.js";

const quoted = (fact) => `“${format.valueText(fact.value).replace(/^(.{120}).+/su, "$1…")}”`;
const slotOf = (fact) => `${fact.entity} · ${fact.attribute}`;

function statementFields() {
  const confidence = { type: "number", min: 0, max: 100, step: "any", required: false };
  return [
    fields.valueFields(),
    fields.provenanceFields(),
    fields.validityFields(),
    fields.more(
      "Dates, confidence and evidence",
      fields.pair(
        fields.optionalTime("validFrom", "True from", "Now, if empty"),
        fields.optionalTime("validTo", "True until", "No end, if empty"),
      ),
      fields.pair(fields.input("confidence", "Confidence, in percent", confidence)),
      fields.evidenceFields(),
    ),
  ];
}

function statement(draft, { entity, attribute }) {
  return {
    entity,
    attribute,
    value: fields.valueOfDraft(draft),
    provenance: fields.provenanceOf(draft),
    validity: fields.validityOf(draft),
    confidence: draft.confidence ? draft.confidence / 100 : undefined,
    validFrom: fields.instant(draft.validFrom),
    validTo: fields.instant(draft.validTo),
    evidence: fields.evidenceOf(draft),
  };
}

function stored({ fact, confirmed }) {
  place.set({ open: fact.id });
  return confirmed ? `Confirmed ${fact.id}, which holds that value already.` : `Stored ${fact.id}.`;
}

/** Somebody else's fact is in the way, or the one to replace has gone. */
function explainConflict({ code, remedy: { current } }, send) {
  if (code !== "conflict") return null;
  const instead = (label, onConflict, ifCurrent) => button(label, () => send({ onConflict, ifCurrent }));
  if (!current)
    return ["That fact is no longer live, and none has taken its place.", instead("Store it as new", "fail")];
  // `ifCurrent` takes only what is live, and a fact with other dates may be in the way too.
  const isLive = Date.parse(current.validFrom) <= Date.parse(current.assertedAt) && !current.validTo;
  return [
    `${current.id} already says ${quoted(current)}, from ${format.sourceText(current.provenance)}.`,
    instead("Replace it", "supersede", isLive ? current.id : undefined),
    instead("Keep both", "add"),
    instead("Dispute it", "dispute"),
  ];
}

export function assertForm() {
  const project = fields.input("project", "Project", { required: false, placeholder: "Shared by all" });
  const names = fields.pair(
    fields.input("entity", "Entity", { placeholder: "repo:acme/shop" }),
    fields.input("attribute", "Attribute", { placeholder: "test.command" }),
  );
  draftForm({
    name: `assert.${place.get("project") ?? ""}`,
    title: "New fact",
    about: "One thing that your agents should know.",
    action: "Store",
    fields: [names, project, statementFields()],
    initial: { entity: place.get("entity") ?? "", project: place.get("project") ?? "" },
    request: (draft) => ({
      kind: "assert",
      onConflict: "fail",
      project: draft.project.trim() || undefined,
      draft: statement(draft, { entity: draft.entity.trim(), attribute: draft.attribute.trim() }),
    }),
    done: stored,
    explain: explainConflict,
  });
}

/** A value or a validity, as the form's fields hold it. */
function asFields(name, part) {
  const held = ([key, value]) => [`${name}.${key}`, key === "at" ? format.localTime(value) : String(value)];
  return Object.fromEntries(Object.entries(part).map(held));
}

export function supersedeForm(fact) {
  const seconds = fact.validity.staleAfterSeconds;
  draftForm({
    name: `supersede.${fact.id}`,
    title: `Supersede ${fact.id}`,
    about: `${slotOf(fact)} is ${quoted(fact)}. The old value stays in its history.`,
    action: "Supersede",
    fields: statementFields(),
    initial: {
      ...asFields("value", fact.value),
      ...asFields("validity", fact.validity),
      ...(seconds && fields.staleAfter(seconds)),
    },
    request: (draft) => ({
      kind: "assert",
      onConflict: "supersede",
      ifCurrent: fact.id,
      project: fact.project ?? undefined,
      draft: statement(draft, fact),
    }),
    done: stored,
    explain: explainConflict,
  });
}

/** A form about one fact, which may have been replaced while the form was open. */
function amend(kind, action, fact, { about, request, done, ...rest }) {
  const explain = ({ message, remedy: { current } }) => {
    const open = () => {
      shown.close();
      place.set({ open: current.id });
    };
    return current && [message.replace(/^factId: /, ""), button(`Open ${current.id}`, open)];
  };
  const shown = draftForm({
    name: `${kind}.${fact.id}`,
    title: `${action} ${fact.id}`,
    about: `${slotOf(fact)} is ${quoted(fact)}. ${about}`,
    action,
    request: (draft) => ({ kind, factId: fact.id, ...request(draft) }),
    done: () => `${done} ${fact.id}.`,
    explain,
    ...rest,
  });
}

export function confirmForm(fact) {
  const box = h("input", { type: "checkbox", name: "reviewed" });
  const reviewed = h(
    "label.fact-check",
    box,
    h("span", "I have reviewed it, so agents may dispute it but not replace it"),
  );
  amend("confirm", "Confirm", fact, {
    about: "Confirming says that this still holds, and restarts its clock.",
    fields: [fields.provenanceFields(), reviewed, fields.more("New evidence", fields.evidenceFields())],
    request: (draft) => ({
      provenance: fields.provenanceOf(draft),
      reviewed: draft.reviewed,
      evidence: fields.evidenceOf(draft),
    }),
    done: "Confirmed",
  });
}

export function endForm(fact) {
  amend("end", "End", fact, {
    about: "End what was true and no longer is.",
    fields: [fields.text("reason", "Reason"), fields.optionalTime("at", "It stopped being true on", "Now, if empty")],
    request: (draft) => ({ reason: draft.reason, at: fields.instant(draft.at) }),
    done: "Ended",
  });
}

export function retractForm(fact) {
  amend("retract", "Retract", fact, {
    about: "Retract what was never true. Whatever it replaced comes back.",
    look: "danger",
    fields: fields.text("reason", "Reason"),
    request: (draft) => ({ reason: draft.reason }),
    done: "Retracted",
  });
}
