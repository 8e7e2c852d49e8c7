// Ranked notes and facts, each with what matched and why it ranks where it does.

import { fill, h, useStyle } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { successive } from "../../lib/loading.js";
import { badge, notice, recordLink, segments, viewHead } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty } from "../../lib/states.js";
import { byline, flags, listing } from "../notes/listing.js";
import { whyRanked } from "./score.js";

await useStyle(import.meta.resolve("./view.css"));

const PAGE = 15;
// Of a long passage, this much is shown before its first match.
const LEAD_CHARS = 160;
const MODES = [
  [null, "Hybrid"],
  ["keyword", "Keywords"],
  ["semantic", "Meaning"],
];
const KINDS = [
  [null, "All"],
  ["note", "Notes"],
  ["fact", "Facts"],
];
const RAN = { hybrid: "keywords and meaning", keyword: "keywords", semantic: "meaning" };

function request() {
  return {
    kind: "search",
    query: place.get("q"),
    mode: place.get("mode") ?? undefined,
    rerank: Boolean(place.get("rerank")),
    hops: place.get("hops") ? 1 : 0,
    filter: { kind: place.get("kind") ?? undefined },
    explain: true,
    limit: PAGE,
  };
}

/** Spans count code points, which a string's own indexes do not. */
function marked(text, spans, lead = Infinity) {
  const letters = Array.from(text);
  const first = spans[0]?.[0] ?? 0;
  let at = first > 2 * lead ? first - lead : 0;
  if (at) at += letters.slice(at, first).findIndex((letter) => /\s/.test(letter)) + 1;
  const between = (start, stop) =>
    letters
      .slice(start, stop)
      .join("")
      .replace(/\n{2,}/g, " · ");
  const parts = [at > 0 && "… "];
  for (const [start, stop] of spans) {
    parts.push(between(at, start), h("mark", letters.slice(start, stop).join("")));
    at = stop;
  }
  return [parts, between(at)];
}

/** A fact's text and a short note's begin with the title, which is shown above. */
function passage({ kind, text, title, explanation: { spans } }) {
  const lead = text.match(kind === "fact" ? /^(.*?) = / : /^(.*)\n+/);
  const repeated = lead && lead[1].replace(/ +/g, " ") === title && lead[0];
  if (!repeated) return marked(text, spans.text, LEAD_CHARS);
  const skipped = Array.from(repeated).length;
  const kept = spans.text.filter(([start]) => start >= skipped).map((span) => span.map((at) => at - skipped));
  return marked(text.slice(repeated.length), kept, LEAD_CHARS);
}

function row(hit, best) {
  const { spans } = hit.explanation;
  const name = hit.title ? marked(hit.title, spans.title) : (hit.source ?? "Note");
  const link = recordLink(hit.id, name);
  link.classList.add("listing-title", "stored");
  link.dataset.item = "";
  const hasHeading = hit.heading && hit.heading !== hit.title;
  const way = hit.path?.map((step) => `${step.from} ${step.type} ${step.to}`).join(", ");
  const same = hit.duplicates?.map((id) => [" ", recordLink(id)]);
  const body = [
    h("div.row", icon(hit.kind === "fact" ? "beliefs" : "notes"), link, flags(hit), hit.tier && badge(hit.tier)),
    hasHeading && h("p.small.soft.stored", marked(hit.heading, spans.heading)),
    h("p.search-passage.stored", passage(hit)),
    way && way !== hit.text && h("p.small.soft.stored", `Through ${way}`),
    byline(hit, h("span.id", hit.id), hit.title && hit.source, hit.author, same && ["also in", same]),
  ];
  return h("div.search-hit", h("div.search-body", body), whyRanked(hit, best));
}

function controls(signal) {
  const choice = (name, label, choices) => {
    const group = segments(label, choices, place.get(name), (value) => place.set({ [name]: value }));
    place.watch([name], () => group.choose(place.get(name)), signal);
    return group;
  };
  const toggle = (name, label, title) => {
    const onchange = () => place.set({ [name]: box.checked ? 1 : null });
    const box = h("input", { type: "checkbox", checked: Boolean(place.get(name)), onchange });
    place.watch([name], () => Object.assign(box, { checked: Boolean(place.get(name)) }), signal);
    return h("label.search-toggle", { title }, box, label);
  };
  return h(
    "div.row",
    choice("mode", "Mode", MODES),
    choice("kind", "Kind", KINDS),
    toggle("rerank", "Rerank", "A second model reads the best 40 hits, which is slower"),
    toggle("hops", "Follow relations", "Also find what is one relation away in the graph"),
  );
}

function results(region, signal) {
  const head = (found) => {
    const how = `Ranked by ${RAN[found.mode]}${found.reranked ? ", then reranked" : ""}.`;
    const doubt = [h("b", "No confident answer. "), "These are the nearest, but they may be about something else."];
    if (!found.confident) return notice(doubt, "warn");
    return found.notices.length ? null : h("p.small.faint", how);
  };
  listing(region, signal, {
    request,
    items: "hits",
    names: ["mode", "kind", "rerank", "hops"],
    row: (hit, first) => row(hit, first.hits[0].score),
    head,
    none: () => empty("search", "Nothing matches", "Try other words, another mode, or all kinds."),
    concerns: (event) => event.noteId || event.note || event.factId || event.fact || event.undoneSession,
  });
}

export function mount(root, signal) {
  const region = h("div");
  const nextSignal = successive(signal);
  const show = (changed) => {
    if (changed) place.set({ pages: null }, { replace: true });
    const mine = nextSignal();
    if (place.get("q")) return results(fill(region), mine);
    const how = "Press / and type plain words, an identifier or a pasted error.";
    fill(region, empty("search", "Search what your agents know", how));
  };
  root.classList.add("listing-page");
  root.append(viewHead("Search", "Notes and facts, ranked as an agent gets them."), controls(signal), region);
  place.watch(["q"], show, signal);
  show();
}
