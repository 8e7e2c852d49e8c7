// The graph around the URL's `entity`, and what is known of it.

import { ask, read } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { number, relationText } from "../../lib/format.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import { notice, segments, select } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { sideLists } from "./side.js";
import { Stage } from "./stage.js";

const RELATIONS_MAX = 1000;
const HOPS = [1, 2, 3].map((hops) => [hops, hops === 1 ? "1 hop" : `${hops} hops`]);

const chosenHops = () => HOPS.find(([hops]) => String(hops) === place.get("hops"))?.[0] ?? 2;

function factsOf(entity, signal) {
  return read({ kind: "beliefs", filter: { entity }, sort: "attribute", limit: 100 }, signal);
}

async function fetchName(name, { similar = [] }, signal) {
  const notes = { kind: "search", query: name, mode: "keyword", filter: { kind: "note" }, limit: 5 };
  const [believed, { hits }] = await Promise.all([factsOf(name, signal), read(notes, signal)]);
  return { name, believed, hits, similar };
}

async function fetchNode(signal) {
  const [id, type] = [place.get("entity"), place.get("type")];
  const walk = {
    kind: "related",
    id,
    hops: chosenHops(),
    types: type && [type],
    each: "relation",
    limit: RELATIONS_MAX,
  };
  let related;
  try {
    related = await read(walk, signal);
  } catch (error) {
    if (error.code !== "unknown-entity") throw error;
    return fetchName(id, error.remedy, signal);
  }
  // Not `read`, which knows only the present. An exact name comes first.
  const { name } = related.start;
  const isEntity = related.start.id.startsWith("e-");
  const [listed, believed, schema] = await Promise.all([
    isEntity && read({ kind: "entities", query: name, limit: 1 }, signal),
    isEntity ? factsOf(name, signal) : { beliefs: [] },
    ask({ kind: "schema" }, signal),
  ]);
  return { related, entity: listed.entities?.[0], believed, schema };
}

/** Those in sight first. The rest are offered too, since a filter or a hub's first page can hide them. */
function typeOptions({ related, schema }) {
  const here = new Set([place.get("type"), ...related.neighbours.map(({ path }) => path.at(-1).type)].filter(Boolean));
  const others = new Set([...schema.types, ...schema.rules].map(({ name }) => name).filter((name) => !here.has(name)));
  const group = (label, names) =>
    names.size > 0 &&
    h(
      "optgroup",
      { label },
      [...names].sort().map((value) => h("option", { value }, relationText(value))),
    );
  return [h("option", { value: "" }, "All relations"), group("Here", here), group("Others", others)];
}

function concerns({ fact, kind }, name) {
  if (place.get("knownAt") && Date.parse(place.get("knownAt")) < Date.now() - 60_000) return false;
  return fact ? fact.attribute.startsWith("cairn.") || fact.entity === name : !["mined", "promoted"].includes(kind);
}

/** Returns the controls for the view's head, and its body. */
export function explorer(signal) {
  const stage = new Stage(signal);
  const hops = segments("Hops", HOPS, chosenHops(), (value) => place.set({ hops: value }));
  const types = select([["", "All relations"]], "", {
    "aria-label": "Relation type",
    onchange: () => place.set({ type: types.value }),
  });
  const controls = h("div.row.graph-controls", hops, types);
  const { element: about, show: showAbout } = sideLists();
  const [region, cut] = [h("div.graph"), h("div.graph-cut")];
  let drawn = {};
  const draw = (found) => {
    const { related, name = related.start.name } = found;
    const asked = ["entity", "hops", "type"].map(place.get).join("\n");
    const text = JSON.stringify([found, asked], (key, value) =>
      /^(validAt|knownAt|nextCursor)$/.test(key) ? 0 : value,
    );
    if (text === drawn.text && about.isConnected) return;
    const isRearranged = !about.isConnected || stage.element.isConnected !== Boolean(related);
    const afresh = asked !== drawn.asked || isRearranged;
    const isAnother = name !== drawn.name;
    drawn = { asked, name, text };
    controls.hidden = !related;
    if (isRearranged) fill(region, related && [cut, stage.element], about);
    showAbout(found, { afresh, isAnother });
    if (!related) return;
    const nearest = `Only the nearest ${number(related.neighbours.length)} relations are here. Choose a type to see past them.`;
    fill(cut, related.nextCursor && notice(nearest));
    fill(types, typeOptions(found)).value = place.get("type") ?? "";
    stage.show(related, { afresh });
  };
  const load = loader(region, { signal, fetch: fetchNode, draw });
  const reload = paced(load, signal);
  const moved = () => {
    hops.choose(chosenHops());
    load();
  };
  place.watch(["entity", "hops", "type"], moved, signal);
  live.onEvents((events) => events.some((event) => concerns(event, drawn.name)) && reload(), signal);
  load();
  return { controls, parts: region };
}
