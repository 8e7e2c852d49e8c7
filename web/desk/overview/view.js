// The overview: how much is remembered, how fresh and how used it is, where it comes from, and whether all is well.

import { ask, read } from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import * as live from "../../lib/live.js";
import { loader, paced, poll } from "../../lib/loading.js";
import { segments, viewHead } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { welcome } from "../../lib/states.js";
import { aboutUse, freshnessBars, headline, healthList, sourceList } from "./cards.js";
import { plot } from "./plot.js";

await useStyle(import.meta.resolve("./view.css"));

const RANGES = [
  ["1", "Day"],
  ["7", "Week"],
  ["30", "Month"],
  ["90", "Quarter"],
  [null, "All"],
];
// Reads and health leave no event in the log.
const POLL_MS = 15_000;
const USE = [
  { name: "shown", label: "shown", colour: 4 },
  { name: "used", label: "used", colour: 3 },
];
const WHAT_USE_IS =
  "Shown: a fact or note reached a session for the first time; kept for 90 days. Used: it was recalled, opened or the sure first hit of a search; only a session's latest use is kept.";

const chosenRange = () => RANGES.find(([days]) => days === place.get("days"))?.[0] ?? null;

function card(title, about, ...content) {
  const head = h("header", h("h2", title), h("p.faint.small", about));
  return h("section.card.padded.stack", { "aria-label": title }, head, content);
}

/** Refills a region only if it would differ, and keeps its focus and its scroll. */
function update(region, content) {
  const next = h("div", content);
  if (next.textContent === region.textContent) return;
  const stops = () => [...region.querySelectorAll("a, button, [tabindex]")];
  const [focused, scrolls] = [stops().indexOf(document.activeElement), stops().map((each) => each.scrollTop)];
  fill(region, [...next.childNodes]);
  for (const [at, each] of stops().entries()) each.scrollTop = scrolls[at] ?? 0;
  stops()[focused]?.focus({ preventScroll: true });
}

function memory(region, signal) {
  const facts = plot("Facts over time", [{ name: "facts", label: "facts", colour: 1 }], { signal });
  const notes = plot("Notes over time", [{ name: "notes", label: "notes", colour: 2 }], { signal });
  const use = plot("Use over time", USE, { isBars: true, signal });
  const [tiles, shares, reach] = [h("div.card.overview-tiles"), h("div.overview-shares"), h("div.soft.small")];
  const cards = [
    tiles,
    card("Growth", "What held at each time.", h("div.overview-pair", facts, notes)),
    h(
      "div.overview-uneven",
      card("Use", WHAT_USE_IS, use, reach),
      card("Freshness", "Of the facts, by their age, premises and recorded checks.", shares),
    ),
  ];
  const fetch = (mine) => read({ kind: "overview", days: Number(chosenRange()) || null }, mine);
  const draw = (report) => {
    if (!report.startedAt) return region.querySelector(".steps") ? null : welcome();
    update(tiles, headline(report));
    update(shares, freshnessBars(report));
    update(reach, aboutUse(report));
    for (const each of [facts, notes, use]) each.show({ points: report.points, step: report.stepSeconds });
    return tiles.isConnected ? null : cards;
  };
  return loader(region, { signal, fetch, draw });
}

function listed(region, signal, fetch, content) {
  return loader(region, { signal, fetch, draw: (answer) => update(region, content(answer)) });
}

export function mount(root, signal) {
  const range = segments("Range", RANGES, chosenRange(), (days) => place.set({ days }));
  const [region, sources, health] = [h("div.overview"), h("div.stack"), h("div.stack")];
  const always = place.isTravelling() ? " As of now: no past is kept of this." : "";
  fill(
    root,
    viewHead("Overview", "How much is remembered, how fresh it is, and how much it is used.", range),
    region,
    h(
      "div.overview-pair",
      card("Sources", `What is ingested, and how its last run went.${always}`, sources),
      card("Health", `Each part of this server.${always}`, health),
    ),
  );
  const askSources = (mine) => ask({ kind: "sources", project: place.get("project") }, mine);
  // Health is most wanted when the store cannot be counted.
  const askHealth = (mine) =>
    Promise.all([ask({ kind: "health" }, mine), ask({ kind: "stats" }, mine).catch((error) => error)]);
  const loads = [
    memory(region, signal),
    listed(sources, signal, askSources, sourceList),
    listed(health, signal, askHealth, (answers) => healthList(...answers)),
  ];
  const refresh = paced(() => Promise.all(loads.map((load) => load())), signal, 1000);
  const changeRange = () => {
    range.choose(chosenRange());
    loads[0]();
  };
  place.watch(["days"], changeRange, signal);
  live.onEvents((events) => events.some(live.isInProject) && refresh(), signal);
  poll(refresh, signal, POLL_MS);
  refresh();
}
