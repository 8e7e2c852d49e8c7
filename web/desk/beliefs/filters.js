// The table's filters, which live in the URL.

import { fill, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { bind } from "../../lib/keys.js";
import { button, segments, select } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const TYPING_MS = 200;
const STATES = { "": "All", fresh: "Fresh", stale: "Stale", expired: "Expired", disputed: "Disputed" };
const CHOICES = {
  assurance: { "": "Any assurance", told: "Told", observed: "Observed", inferred: "Inferred" },
  trust: { "": "Any trust", "human-reviewed": "Reviewed", "machine-confirmed": "Confirmed", unverified: "Unverified" },
};
export const FILTERS = ["q", "entity", "contributor", "freshness", "assurance", "trust", "disputed"];

/** As the contract takes it. */
export function chosenFilter() {
  const { q, disputed, ...rest } = Object.fromEntries(FILTERS.filter(place.get).map((name) => [name, place.get(name)]));
  return { ...rest, ...(q && { text: q }), ...(disputed && { disputed: true }) };
}

export function clearFilters() {
  choose(Object.fromEntries(FILTERS.map((name) => [name, null])));
}

function choose(values, options) {
  place.set({ ...values, page: null }, options);
}

function textBox(signal) {
  let timer = null;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || choose({ q: box.value.trim() }, { replace: true }), TYPING_MS);
  };
  const label = "Filter beliefs";
  const box = h("input.input.beliefs-text", { type: "search", "aria-label": label, placeholder: label, oninput });
  bind("f", label, () => box.focus(), signal);
  return box;
}

/** `.count(counts)` puts numbers on the choices. */
export function filterBar(signal, ...extras) {
  const box = textBox(signal);
  const numbers = Object.fromEntries(Object.keys(STATES).map((name) => [name, h("span.faint.number")]));
  const states = segments(
    "State",
    Object.entries(STATES).map(([name, label]) => [name, name ? [label, numbers[name]] : label]),
    "",
    (name) => choose(name === "disputed" ? { freshness: null, disputed: 1 } : { freshness: name, disputed: null }),
  );
  const lists = Object.entries(CHOICES).map(([name, choices]) => {
    const onchange = ({ target }) => choose({ [name]: target.value });
    return select(Object.entries(choices), "", { name, "aria-label": `Filter by ${name}`, onchange });
  });
  const chips = h("div.beliefs-chips");
  const chip = (name) => {
    const remove = () => {
      choose({ [name]: null });
      box.focus();
    };
    return button(h("span.clip", `${name}: ${place.get(name)}`), remove, {
      icon: "close",
      title: "Remove this filter",
    });
  };
  const show = () => {
    if (box.value.trim() !== (place.get("q") ?? "")) box.value = place.get("q") ?? "";
    states.choose(place.get("disputed") ? "disputed" : (place.get("freshness") ?? ""));
    for (const list of lists) list.value = place.get(list.name) ?? "";
    fill(chips, ["entity", "contributor"].filter(place.get).map(chip));
  };
  place.watch(FILTERS, show, signal);
  show();
  const bar = h("div.row.beliefs-filters", box, states, lists, extras, chips);
  bar.count = (counts) => {
    const known = { fresh: 0, stale: 0, expired: 0, ...counts.freshness, disputed: counts.disputed };
    // One control sets two filters, and a count under the other one would not be what its choice lists.
    const isTrue = (name) => !place.get(name === "disputed" ? "freshness" : "disputed");
    for (const [name, amount] of Object.entries(known)) fill(numbers[name], isTrue(name) && format.number(amount));
  };
  return bar;
}
