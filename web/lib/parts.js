// The small pieces that every view is made of.

import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { icon } from "./icons.js";
import { whyNotWrite } from "./person.js";
import * as place from "./place.js";

export const FRESHNESS_TONES = { fresh: "good", stale: "warn", expired: "bad" };
const ASSURANCE = { told: "person", observed: "eye", inferred: "inferred" };
const AGE_TICK_MS = 30_000;

/** `look` is any of primary, danger and quiet. With `iconOnly`, the label is for screen readers and the tooltip. */
export function button(label, onclick, { look, icon: name, key, iconOnly, ...attributes } = {}) {
  const own = { type: "button", class: look, onclick, "aria-keyshortcuts": key, ...attributes };
  if (!iconOnly) return h("button.button", own, name && icon(name), label, key && keycap(key));
  return h(
    "button.button.square",
    { "aria-label": label, title: key ? `${label} (${key})` : label, ...own },
    icon(name),
  );
}

export function keycap(key) {
  return h("kbd", { "aria-hidden": true }, key);
}

/** A button that changes the store, which a reader cannot do, and nobody in the past. */
export function writeButton(label, onclick, options = {}) {
  const why = whyNotWrite() ? { disabled: true, title: whyNotWrite() } : {};
  return button(label, onclick, { ...options, ...why });
}

/** `tone` is good, warn, bad, info or past. */
export function badge(text, tone, attributes = {}) {
  return h("span.badge", { class: tone, ...attributes }, text);
}

export function freshnessBadge(freshness, reasons = []) {
  const title = reasons.map((reason) => reason.message).join("\n") || null;
  return h("span.badge.dotted", { class: FRESHNESS_TONES[freshness], title }, freshness);
}

export function assuranceBadge(kind) {
  return badge([icon(ASSURANCE[kind]), kind]);
}

/** Nothing for what is unverified, which most things are. */
export function trustBadge(trust) {
  if (trust === "human-reviewed") return badge([icon("shield"), "reviewed"], "info", { title: "A person reviewed it" });
  return trust === "machine-confirmed" ? badge([icon("check"), "confirmed"], null, { title: "Checked again" }) : null;
}

export function outsiderBadge(isOutsider) {
  return isOutsider && badge("outsider", "warn", { title: "Somebody outside the team wrote this" });
}

/** Opens a fact or note in the desk's side panel. */
export function recordLink(id, ...content) {
  const target = location.pathname === "/" ? place.href({ open: id }) : place.hrefOf("beliefs", { open: id });
  return h(content.length ? "a" : "a.id", { href: target, "data-open": id }, content.length ? content : id);
}

export function entityLink(name, id = name) {
  return h("a.stored", { href: place.hrefOf("graph", { entity: id }) }, name);
}

/** How long ago, kept up to date. */
export function age(time) {
  return h("time.age", { datetime: time, title: format.moment(time) }, format.ago(time));
}

setInterval(() => {
  for (const each of document.querySelectorAll("time.age")) each.textContent = format.ago(each.dateTime);
}, AGE_TICK_MS);

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("span.faint.small", hint));
}

/** `choices` are `[value, label]`. */
export function select(choices, value, attributes) {
  const options = choices.map(([each, label]) => h("option", { value: each }, label));
  return h("select.input", { ...attributes, value: value ?? "" }, options);
}

/** A few choices side by side. `.choose(value)` shows another as chosen. */
export function segments(label, choices, chosen, onchoose) {
  const buttons = choices.map(([value, text]) => h("button", { type: "button", onclick: () => onchoose(value) }, text));
  const group = h("div.segments", { role: "group", "aria-label": label }, buttons);
  group.choose = (value) => {
    for (const [at, each] of buttons.entries()) each.setAttribute("aria-pressed", choices[at][0] === value);
  };
  group.choose(chosen);
  return group;
}

export function notice(message, tone) {
  return h("p.notice", { class: tone, role: tone === "bad" ? "alert" : null }, message);
}

/** Hidden until `.show(error)`. */
export function problemBox() {
  const box = h("div", { hidden: true });
  box.show = (error) => {
    if (!error.code) reportError(error);
    fill(box, notice(format.sentence(error.message), "bad")).hidden = false;
  };
  return box;
}

/** Shown while there is a cursor. `extend(cursor)` adds that page, and resolves to the next one's cursor. */
export function moreButton(label, firstCursor, extend) {
  let cursor = firstCursor;
  const problem = problemBox();
  const control = button(label, async () => {
    if (control.ariaBusy) return;
    control.ariaBusy = true;
    problem.hidden = true;
    try {
      cursor = await extend(cursor);
      holder.hidden = !cursor;
    } catch (error) {
      problem.show(error);
    }
    control.ariaBusy = null;
  });
  const holder = h("div.more", { hidden: !cursor }, problem, control);
  return holder;
}

/** The server's text, with what it has between backticks set as code. */
export function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));
}

/** Text to copy, with a button that does. */
export function codeBlock(text) {
  const shown = h("pre", text);
  const copy = async () => {
    // Selected, too: a page on plain HTTP has no clipboard API.
    getSelection().selectAllChildren(shown);
    const isCopied = await (navigator.clipboard?.writeText(text) ?? Promise.reject()).then(
      () => true,
      () => document.execCommand("copy"),
    );
    if (!isCopied) return;
    fill(control, icon("check"));
    setTimeout(() => fill(control, icon("copy")), 1500);
  };
  const control = button("Copy", copy, { look: "quiet", icon: "copy", iconOnly: true });
  return h("div.code", shown, control);
}

export function viewHead(title, about, ...actions) {
  return h("header.view-head", h("div", h("h1", title), h("p.soft", about)), actions);
}

/** Offers what has arrived without moving anything. `.offer("3 new")` shows it, and `.offer(null)` hides it. */
export function newsButton(onclick) {
  const control = button("", onclick, { look: "primary", hidden: true });
  const holder = h("div.news", { role: "status" }, control);
  holder.offer = (text) => {
    fill(control, icon("up"), text).hidden = !text;
  };
  return holder;
}
