// The fields of a fact. Each control is named by its path in the request, which is how a rejection names it.

import { h } from "../../lib/dom.js";
import { field, select } from "../../lib/parts.js";

const UNITS = { days: 86400, hours: 3600, minutes: 60, seconds: 1 };
const TIME = { type: "datetime-local", step: 1, max: "9999-12-31T23:59" };
const NUMBER = { type: "number", step: "any" };

export function input(name, label, attributes = {}, hint = null) {
  return field(label, h("input.input", { name, required: true, autocomplete: "off", ...attributes }), hint);
}

export const text = (name, label, attributes) =>
  field(label, h("textarea.input", { name, required: true, rows: 2, ...attributes }));
export const optionalTime = (name, label, hint) => input(name, label, { ...TIME, required: false }, hint);
export const pair = (...fields) => h("div.fact-pair", fields);
export const instant = (local) => (local ? new Date(local).toISOString() : undefined);

function choice(name, label, choices) {
  return field(label, select(choices, choices[0][0], { name }));
}

/** A choice of kind, beside the fields of each. `kinds` are `[kind, label, ...fields]`. */
function variants(name, label, kinds) {
  const sets = kinds.map(([kind, , ...fields]) => h("fieldset", { "data-of": name, "data-kinds": kind }, fields));
  const choices = kinds.map(([kind, shown]) => [kind.split(" ")[0], shown]).filter(([, shown]) => shown);
  return h("div.fact-variants", choice(name, label, choices), h("div.stack", sets));
}

export function valueFields() {
  return variants("value.kind", "Kind", [
    ["text", "Text", text("value.text", "Value")],
    ["quantity", "Quantity", pair(input("value.amount", "Amount", NUMBER), input("value.unit", "Unit"))],
    ["flag", "Yes or no", choice("value.flag", "Value", Object.entries({ true: "Yes", false: "No" }))],
    ["instant", "Time", input("value.at", "Value", TIME)],
    ["reference", "Entity", input("value.entity", "Value", { placeholder: "service:billing" })],
  ]);
}

export function valueOfDraft(draft) {
  const kind = draft["value.kind"];
  if (kind === "quantity") return { kind, amount: Number(draft["value.amount"]), unit: draft["value.unit"].trim() };
  if (kind === "flag") return { kind, flag: draft["value.flag"] === "true" };
  if (kind === "instant") return { kind, at: instant(draft["value.at"]) };
  return kind === "text" ? { kind, text: draft["value.text"] } : { kind, entity: draft["value.entity"].trim() };
}

export function provenanceFields() {
  return variants("provenance.kind", "How you know", [
    ["told", "Told", input("provenance.by", "By", { placeholder: "Your name" })],
    ["observed", "Observed", input("provenance.command", "With the command", { placeholder: "cat Makefile" })],
    ["inferred", "Inferred", input("provenance.from", "From facts or notes", { placeholder: "f-0001, n-0002" })],
  ]);
}

export function provenanceOf(draft) {
  const kind = draft["provenance.kind"];
  if (kind === "inferred") return { kind, from: draft["provenance.from"].split(/[\s,]+/).filter(Boolean) };
  return kind === "told" ? { kind, by: draft["provenance.by"].trim() } : { kind, command: draft["provenance.command"] };
}

export function validityFields() {
  const units = Object.keys(UNITS).map((unit) => [unit, unit]);
  const after = input("validity.staleAfterSeconds", "Stale after", { ...NUMBER, min: 0, value: 30 });
  return variants("validity.kind", "Stays fresh", [
    ["until-superseded", "Until replaced"],
    ["ttl reverify", "For a while", pair(after, choice("validity.unit", "Counted in", units))],
    ["reverify", "Until a check is due", input("validity.command", "Check with the command")],
    ["expires", "Until a date", input("validity.at", "Expires on", TIME)],
  ]);
}

export function validityOf(draft) {
  const kind = draft["validity.kind"];
  if (kind === "until-superseded" || kind === "expires") {
    return { kind, at: kind === "expires" ? instant(draft["validity.at"]) : undefined };
  }
  const staleAfterSeconds = draft["validity.staleAfterSeconds"] * UNITS[draft["validity.unit"]];
  return { kind, staleAfterSeconds, command: kind === "reverify" ? draft["validity.command"] : undefined };
}

/** Seconds as the two fields of "Stale after". */
export function staleAfter(seconds) {
  const unit = Object.keys(UNITS).find((name) => seconds % UNITS[name] === 0) ?? "seconds";
  return { "validity.staleAfterSeconds": seconds / UNITS[unit], "validity.unit": unit };
}

export function evidenceFields() {
  const path = input("evidence.path", "Evidence: a file", { required: false, placeholder: "docs/deploy.md" });
  return pair(path, input("evidence.quote", "A quote from it", { required: false }));
}

export function evidenceOf(draft) {
  const [path, quote] = [draft["evidence.path"].trim(), draft["evidence.quote"] || undefined];
  return path || quote ? [{ path, quote }] : undefined;
}

export function more(summary, ...fields) {
  return h("details.fact-more", h("summary", summary), h("div.stack", fields));
}
