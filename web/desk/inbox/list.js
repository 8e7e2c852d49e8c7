// One tab's items, with the selection and the keys that decide.

import { fill, h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { bind, bindList } from "../../lib/keys.js";
import { keycap, writeButton } from "../../lib/parts.js";
import { isReadOnly, READ_ONLY, whyNotWrite } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { KEYS } from "./choices.js";
import { send, takeBack } from "./decisions.js";
import { Row } from "./row.js";

const HINTS = { "j k": "move", x: "select", u: "undo" };

export class List {
  rows = [];
  #current = null;

  /** `changed` is called after each decision and undo. */
  constructor(type, changed, signal) {
    Object.assign(this, { type, changed });
    const onchange = () => this.selectAll(this.all.checked);
    this.all = h("input", { type: "checkbox", "aria-label": "Select all", disabled: Boolean(whyNotWrite()), onchange });
    this.bar = h("div.row.grow");
    const onfocusin = ({ target }) => {
      this.#current = this.rows.find((row) => row.element.contains(target));
    };
    this.items = h("ul.inbox-items", { onchange: () => this.showSelection(), onfocusin });
    this.element = h("div.card.inbox-list", h("div.inbox-bar", h("label", this.all), this.bar), this.items);
    bindList(this.items, ".inbox-item", signal);
    if (!whyNotWrite()) this.#bindKeys(signal);
  }

  get waiting() {
    return this.rows.filter((row) => !row.outcome);
  }

  get selected() {
    return this.rows.filter((row) => row.box.checked);
  }

  add(items) {
    const known = new Set(this.rows.map((row) => row.item.id));
    const added = items.filter(({ id }) => !known.has(id)).map((item) => new Row(this.type, item, this.decide));
    this.rows.push(...added);
    this.items.append(...added.map((row) => row.element));
    this.showSelection();
    return added;
  }

  selectAll(isSelected) {
    for (const row of this.waiting) row.box.checked = isSelected;
    this.showSelection();
  }

  #sharedChoices(rows) {
    const isShared = ({ label }) => rows.every((row) => row.choices.some((each) => each.label === label));
    return rows[0]?.choices.filter(isShared) ?? [];
  }

  showSelection() {
    const { selected, waiting } = this;
    const hadFocus = this.bar.contains(document.activeElement);
    this.all.checked = selected.length > 0 && selected.length === waiting.length;
    this.all.indeterminate = selected.length > 0 && !this.all.checked;
    const offer = (choice) => writeButton(choice.label, () => this.decide(this.selected, choice), { key: choice.key });
    const hints = Object.entries(HINTS).map(([keys, does]) => h("span", keys.split(" ").map(keycap), does));
    if (selected.length) {
      fill(this.bar, h("b.grow", `${number(selected.length)} selected`), this.#sharedChoices(selected).map(offer));
    } else {
      const forNow = isReadOnly() ? READ_ONLY : "Select all";
      const about = h("span.grow.faint.small", place.isTravelling() ? "What waited then" : forNow);
      fill(this.bar, about, !whyNotWrite() && h("span.inbox-hints.faint.small", hints));
    }
    if (hadFocus) this.all.focus();
  }

  decide = async (rows, choice) => {
    const sent = send(rows, choice, this.undo);
    const after = this.rows.slice(this.rows.indexOf(rows.at(-1)));
    this.showSelection();
    (after.find((row) => !row.outcome) ?? this.waiting.at(-1) ?? rows.at(-1)).focus();
    await sent;
    this.showSelection();
    this.changed();
  };

  undo = async () => {
    const ids = await takeBack();
    if (!ids) return;
    this.rows.find((row) => ids.includes(row.item.id))?.focus();
    this.showSelection();
    this.changed();
  };

  /** A key that is pressed in the side panel, or before any item has had the focus, decides nothing. */
  #press({ key, target, repeat }) {
    if (target.closest("aside")) return false;
    const rows = this.selected.length ? this.selected : [this.#current].filter((row) => row && !row.outcome);
    const choice = this.#sharedChoices(rows).find((each) => each.key === key);
    if (!choice) return false;
    if (!repeat) this.decide(rows, choice);
  }

  #bindKeys(signal) {
    const toggle = () => this.#current?.box.click();
    const open = ({ target }) => (target.matches(".inbox-item") ? target.querySelector("[data-open]")?.click() : false);
    const clear = () => (this.selected.length && !place.get("open") ? this.selectAll(false) : false);
    bind("Escape", "Clear the selection", clear, signal);
    bind("Enter", "Open the item", open, signal);
    bind("X", "Select all", () => this.selectAll(!this.all.checked), signal);
    bind("x", "Select the item", toggle, signal);
    bind("u", "Undo the last decision", ({ repeat }) => void (repeat || this.undo()), signal);
    const used = Object.entries(KEYS).filter(([key]) => this.type === "disputes" || !"bcd".includes(key));
    for (const [key, label] of used.reverse()) bind(key, label, (event) => this.#press(event), signal);
  }
}
