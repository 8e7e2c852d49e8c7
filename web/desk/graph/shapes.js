// Nodes and edges as SVG.

import { overlap } from "../../lib/boxes.js";
import { s } from "../../lib/dom.js";
import { number, relationText } from "../../lib/format.js";
import { GAP } from "./layout.js";
import { around, colourOf, statesOf } from "./marks.js";

const BEND = 44;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const { fontFamily } = getComputedStyle(document.body);

function widthOf(text, font) {
  ruler.font = `${font} ${fontFamily}`;
  return ruler.measureText(text).width;
}

/** Cut in the middle, since names that begin alike differ at the end. */
function fitted(text, room, font) {
  if (widthOf(text, font) <= room) return text;
  const letters = [...text];
  for (let kept = Math.min(letters.length - 1, 48); ; kept -= 1) {
    const cut = `${letters.slice(0, kept * 0.35).join("")}…${letters.slice(-Math.ceil(kept * 0.65)).join("")}`;
    if (kept < 3 || widthOf(cut, font) <= room) return cut;
  }
}

export function nodeShape(node) {
  const { id, x, y, width, height, rest } = node;
  const common = { "data-node": id, transform: `translate(${x} ${y})` };
  const box = s("rect", { width, height, rx: 9 });
  if (rest) {
    const text = `${number(rest.length)} more`;
    const label = { tabindex: 0, role: "button", "aria-label": `${text}: ${relationText(node.relation.type)}` };
    return s("g.graph-node.graph-more", { ...common, ...label }, box, s("text", { x: width / 2, y: 24 }, text));
  }
  // The class below says what a prefix such as `service:` would.
  const name = node.name.toLowerCase().startsWith(`${node.class.toLowerCase()}:`)
    ? node.name.slice(node.class.length + 1)
    : node.name;
  return s(
    "a.graph-node",
    {
      ...common,
      href: around(id),
      "aria-label": `${node.name}, ${node.class}`,
      "aria-current": !node.parent,
      style: colourOf(node.class),
    },
    s("title", node.name),
    box,
    s("circle", { cx: 15, cy: height / 2, r: 4.5 }),
    s("text.graph-name", { x: 27, y: 18 }, fitted(name || node.name, width - 35, "560 12.5px")),
    s("text.graph-class", { x: 27, y: 32 }, fitted(node.class, width - 35, "10.5px")),
  );
}

/** A curve from the inner end to the outer one, and the places on it where a label may go, the best first. */
function route(inner, outer, lane) {
  const isLoop = inner.column === outer.column;
  const way = isLoop ? -Math.sign(inner.column) || 1 : Math.sign(outer.column - inner.column);
  const side = (node, towards) => ({ x: node.x + (towards > 0 ? node.width : 0), y: node.y + node.height / 2 });
  const [a, b] = [side(inner, isLoop ? -way : way), side(outer, -way)];
  if (lane === 0) {
    const [middle, end] = [a.x + (way * BEND) / 2, a.x + way * BEND];
    const spots = [{ x: b.x - way * 10, y: b.y - 5, anchor: way > 0 ? "end" : "start" }];
    return {
      a,
      b,
      way,
      start: way,
      d: `M${a.x} ${a.y}h${way * 6}C${middle + way * 6} ${a.y} ${middle} ${b.y} ${end} ${b.y}H${b.x}`,
      spots,
    };
  }
  a.y += 12;
  b.y += 12;
  // It sags, so as to pass under what lies between its ends.
  const sag = isLoop ? 0 : 14 * (lane - 1) + (Math.abs(outer.column - inner.column) > 1 ? 56 : 0);
  const [start, pull] = [isLoop ? -way : way, isLoop ? 50 + 14 * lane : 60];
  const points = [a, { x: a.x + start * pull, y: a.y + sag }, { x: b.x - way * pull, y: b.y + sag }, b];
  const at = (t, axis) =>
    [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3].reduce(
      (sum, weight, n) => sum + weight * points[n][axis],
      0,
    );
  const anchor = isLoop ? (start > 0 ? "start" : "end") : "middle";
  const spots = [0.5, 0.35, 0.65, 0.2, 0.8].map((t) => ({
    x: at(t, "x") + (isLoop ? start * 5 : 0),
    y: at(t, "y") + (isLoop ? 4 : 12),
    anchor,
  }));
  const [first, ...others] = points.map(({ x, y }) => `${x} ${y}`);
  return { a, b, way, start, d: `M${first}C${others.join(" ")}`, spots };
}

/** A label that finds no free place shows only while one of its ends is pointed at. */
function label(text, spots, taken) {
  const shown = fitted(text, GAP - 22, "10.5px");
  const width = widthOf(shown, "10.5px");
  const boxOf = ({ x, y, anchor }) => ({
    x: x - width * { start: 0, middle: 0.5, end: 1 }[anchor],
    y: y - 11,
    width,
    height: 14,
  });
  const free = spots.find((spot) => !taken.some((box) => overlap(box, boxOf(spot))));
  if (free) taken.push(boxOf(free));
  const { x, y, anchor } = free ?? spots[0];
  return s("text", { x, y, "text-anchor": anchor, class: !free && "graph-crowded" }, shown);
}

function edgeShape({ relation, from, to, inner, outer, lane, isRest }, taken) {
  const { a, b, way, start, d, spots } = route(inner, outer, lane);
  const [tip, heading] = to === outer ? [b, way] : [a, -start];
  const states = isRest ? [] : statesOf(relation);
  const about = [`${from.name} ${relationText(relation.type)} ${to.name}`, ...states].join(", ");
  return s(
    "g.graph-edge",
    { class: states.join(" "), "data-ends": JSON.stringify([from.id, to.id]), "data-fact": !isRest && relation.id },
    !isRest && s("title", about),
    s("path.graph-reach", { d }),
    s("path.graph-wire", { d }),
    relation.inverse !== relation.type && s("path.graph-arrow", { d: `M${tip.x} ${tip.y}l${-7 * heading} -3.5v7z` }),
    label(relationText(relation.type), spots, taken),
  );
}

/** Those between nodes that are drawn. A node's own edge from its parent has lane 0, and first pick for its label. */
export function edgeShapes(edges, shown) {
  const [drawn, lanes] = [new Set(shown), new Map()];
  const toRest = shown
    .filter((node) => node.rest)
    .map((node) => {
      const [from, to] = node.isOut ? [node.parent, node] : [node, node.parent];
      return { relation: node.relation, from, to, isRest: true };
    });
  const routed = [...edges.filter(({ from, to }) => drawn.has(from) && drawn.has(to)), ...toRest].map((edge) => {
    const [inner, outer] = [edge.from, edge.to].sort((a, b) => Math.abs(a.column) - Math.abs(b.column) || a.y - b.y);
    const pair = `${inner.id} ${outer.id}`;
    const isOwn = outer.parent === inner && Math.abs(outer.column - inner.column) === 1;
    lanes.set(pair, lanes.has(pair) ? lanes.get(pair) + 1 : Number(!isOwn));
    return { ...edge, inner, outer, lane: lanes.get(pair) };
  });
  const taken = [...shown];
  return routed.sort((a, b) => a.lane - b.lane).map((edge) => edgeShape(edge, taken));
}
