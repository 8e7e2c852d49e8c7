// One item in the list. It keeps its place once it is decided.

import { fill, h } from "../../lib/dom.js";
import { badge, writeButton } from "../../lib/parts.js";
import { whyNotWrite } from "../../lib/person.js";
import { CARDS } from "./cards.js";
import { TABS } from "./choices.js";

export class Row {
  /** Null while it waits, else `{ text, tone }`. */
  outcome = null;
  /** Counts its decisions and undos, so that an answer from before one is not believed. */
  turn = 0;

  constructor(type, item, decide) {
    Object.assign(this, { type, decide });
    const label = `Select ${item.id}`;
    this.box = h("input", { type: "checkbox", "aria-label": label, disabled: Boolean(whyNotWrite()) });
    this.body = h("div.inbox-body");
    this.actions = h("div.inbox-actions");
    this.verdict = h("div");
    const ends = h("div.inbox-ends", this.actions, this.verdict);
    this.element = h("li.inbox-item", { tabindex: -1, "data-id": item.id }, h("label", this.box), this.body, ends);
    this.show(item);
  }

  get choices() {
    return TABS[this.type].choices(this.item);
  }

  show(item) {
    const text = JSON.stringify(item);
    if (text === this.shown) return;
    const hadFocus = this.element.contains(document.activeElement);
    Object.assign(this, { item, shown: text });
    fill(this.body, CARDS[this.type](item));
    fill(this.actions);
    for (const choice of this.choices) {
      const look = choice.tone === "good" ? null : "quiet";
      const control = writeButton(choice.label, () => this.decide([this], choice), { key: choice.key, look });
      if (choice.rival === undefined) this.actions.append(control);
      else fill(this.body.querySelector(`[data-rival="${choice.rival}"]`), control);
    }
    if (hadFocus) this.element.focus({ preventScroll: true });
  }

  mark(outcome) {
    if (outcome && this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    this.outcome = outcome;
    this.element.classList.toggle("decided", Boolean(outcome));
    this.box.checked &&= !outcome;
    this.box.disabled = Boolean(outcome || whyNotWrite());
    fill(this.verdict, outcome && badge(outcome.text, outcome.tone));
  }

  focus() {
    this.element.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }
}
