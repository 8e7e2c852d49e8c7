// The table of beliefs, whose rows change in place.

import { fill, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { age, assuranceBadge, badge, freshnessBadge, recordLink, select } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const COLUMNS = ["entity", "attribute", "value", "freshness", "assurance", "confidence", "project", "source", "age"];
const SORTS = COLUMNS.filter((name) => name !== "value");
// A cell shows one line, and a long value would only slow the layout.
const CHARACTERS_SHOWN = 300;

export function chosenOrder() {
  return { sort: place.get("sort") ?? "age", descending: Boolean(place.get("descending")) };
}

function order(sort, descending) {
  place.set({ sort: sort === "age" ? null : sort, descending: descending ? 1 : null, page: null });
}

/** For cards, which have no headings to press. */
export function orderChoice(signal) {
  const choices = SORTS.flatMap((name) => [
    [name, `By ${name} ↑`],
    [`-${name}`, `By ${name} ↓`],
  ]);
  const onchange = () => order(list.value.replace("-", ""), list.value.startsWith("-"));
  const list = select(choices, "", { class: "beliefs-order", "aria-label": "Sort", onchange });
  const show = () => {
    list.value = (chosenOrder().descending ? "-" : "") + chosenOrder().sort;
  };
  place.watch(["sort", "descending"], show, signal);
  show();
  return list;
}

function heading(name) {
  const { sort, descending } = chosenOrder();
  const direction = sort === name ? (descending ? "descending" : "ascending") : null;
  const onclick = () => order(name, direction === "ascending");
  const arrow = direction && icon(descending ? "down" : "up");
  const label = SORTS.includes(name)
    ? h("button", { type: "button", name, onclick }, format.sentence(name), arrow)
    : format.sentence(name);
  return h("th", { class: `beliefs-${name}`, scope: "col", "aria-sort": direction }, label);
}

function line(text, title = text) {
  return h("span.clip.stored", { title: title?.slice(0, CHARACTERS_SHOWN) }, text.slice(0, CHARACTERS_SHOWN));
}

function flag(name, tone, label) {
  return h("span.beliefs-flag", { class: tone, role: "img", "aria-label": label, title: label }, icon(name));
}

/** All but the entity's, which holds the link and may have the focus. */
function cells({ current: fact, freshness, reasons, assurance, disputedBy, markedWrong }) {
  return [
    line(fact.attribute),
    [
      line(format.valueText(fact.value)),
      disputedBy.length > 0 && badge("disputed", "bad"),
      markedWrong && flag("alert", "bad", "Marked as wrong"),
      assurance.trust === "human-reviewed" && flag("shield", "info", "A person reviewed it"),
      assurance.trust === "machine-confirmed" && flag("check", "good", "Confirmed"),
    ],
    freshnessBadge(freshness, reasons),
    assuranceBadge(assurance.kind),
    fact.confidence !== null && format.percent(fact.confidence),
    line(format.projectText(fact.project), fact.project),
    line(format.sourceText(fact.provenance)),
    age(fact.assertedAt),
  ];
}

function row(belief) {
  const { id, entity } = belief.current;
  const link = recordLink(id, line(entity));
  const holders = COLUMNS.map(() => h("div"));
  const onclick = ({ target }) => {
    if (target.closest("a") || String(getSelection())) return;
    link.focus({ preventScroll: true });
    place.set({ open: id });
  };
  const parts = holders.map((holder, at) => h("td", { class: `beliefs-${COLUMNS[at]}` }, holder));
  const shown = h("tr", { "data-id": id, onclick }, parts);
  let drawn = null;
  shown.update = (next) => {
    if (drawn === JSON.stringify(next ?? null)) return;
    drawn = JSON.stringify(next ?? null);
    shown.classList.toggle("beliefs-gone", !next);
    if (next) for (const [at, content] of cells(next).entries()) fill(holders[at + 1], content);
    else fill(holders[COLUMNS.indexOf("freshness")], badge("not live"));
  };
  fill(holders[0], link);
  shown.update(belief);
  return shown;
}

/** `.update(beliefs)` changes its rows where they are, and strikes out those that are missing. */
export function beliefTable(beliefs) {
  const rows = beliefs.map(row);
  const head = h("thead", h("tr", COLUMNS.map(heading)));
  const table = h("table.card.beliefs-table", { "aria-label": "Beliefs" }, head, h("tbody", rows));
  table.ids = rows.map((each) => each.dataset.id);
  table.update = (latest) => {
    const byId = new Map(latest.map((belief) => [belief.current.id, belief]));
    for (const each of rows) each.update(byId.get(each.dataset.id));
  };
  table.markOpen = () => {
    for (const each of rows) each.ariaCurrent = each.dataset.id === place.get("open") ? "true" : null;
  };
  table.markOpen();
  return table;
}
