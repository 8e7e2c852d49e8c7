// Where to start: entities by name, and the other subjects of facts.

import { isBlank, read } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bindList } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import { newsButton } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty, welcome } from "../../lib/states.js";
import { around, swatch } from "./marks.js";

const ENTITIES = 300;
const IN_A_CARD = 12;

const changesEntities = ({ fact, kind }) => fact?.attribute === "cairn.class" || kind === "undone";

async function fetch(signal) {
  const query = place.get("q")?.trim() || null;
  const [listed, { beliefs }] = await Promise.all([
    read({ kind: "entities", query, limit: ENTITIES }, signal),
    read({ kind: "beliefs", filter: { text: query }, limit: 100 }, signal),
  ]);
  const defined = new Set(listed.entities.map(({ name }) => name));
  const fits = (name) => !defined.has(name) && name.toLowerCase().includes(query?.toLowerCase() ?? "");
  const subjects = [...new Set(beliefs.map(({ current }) => current.entity))].filter(fits);
  const isBare = !query && !defined.size && !subjects.length && (await isBlank(signal));
  return { ...listed, subjects, query, isBare };
}

function group(title, members) {
  const row = ({ id, name, description }) =>
    h(
      "li",
      h(
        "a",
        { href: around(id ?? name) },
        h("span.stored.graph-value", name),
        description && h("span.faint.small.clip", description),
      ),
    );
  const rest =
    members.length > IN_A_CARD &&
    h(
      "details",
      h("summary.small.soft", `${members.length - IN_A_CARD} more`),
      h("ul", members.slice(IN_A_CARD).map(row)),
    );
  return h("section.card.padded", h("h3", title), h("ul", members.slice(0, IN_A_CARD).map(row)), rest);
}

function draw({ entities, nextCursor, subjects, query, isBare }) {
  if (isBare) return welcome();
  if (!entities.length && !subjects.length) {
    if (query) return empty("search", "No matches", `No name or alias holds “${query}”.`);
    return empty("graph", "No entities here", "They come from notes as they are indexed, and from cairn define.");
  }
  // What somebody took the trouble to define comes before what was only found in notes.
  const ordered = query ? entities : entities.toSorted((one, other) => one.extracted - other.extracted);
  const groups = [...Map.groupBy(ordered, (entity) => entity.class)].map(([name, members]) =>
    group([swatch(name), name], members),
  );
  const others =
    subjects.length > 0 &&
    group(
      "Other subjects of facts",
      subjects.map((name) => ({ name })),
    );
  const cut =
    nextCursor && h("p.faint.small", `These are the first ${ENTITIES} entities. Type a name to find any other.`);
  return [h("div.graph-groups.graph-lists", groups, others), cut];
}

/** Returns its elements, and a function that resolves to the first match. */
export function finder(signal) {
  const region = h("div.stack");
  const load = loader(region, { signal, fetch, draw });
  const reload = paced(load, signal);
  const refresh = () => {
    news.offer(null);
    return load();
  };
  const news = newsButton(() => refresh().then(() => region.querySelector("a")?.focus()));
  const heard = (events) => {
    if (!region.querySelector("a")) reload();
    else if (events.some(changesEntities)) news.offer("Entities have changed");
  };
  live.onEvents((events) => place.get("knownAt") || heard(events), signal);
  place.watch(["q"], refresh, signal);
  bindList(region, "a", signal);
  load();
  return { parts: [news, region], first: () => refresh().then(() => region.querySelector("a")) };
}
