// The lines between pods, painted on one canvas element, and their legend.

import { h, s } from "../lib/dom.js";
import { POD } from "./arrange.js";

// Told apart by dash as well as by colour. Each bends its own way, so that two between the same pods both show.
const KINDS = {
  supersedes: { label: "Supersedes", dash: [], bend: 0.02 },
  disputes: { label: "Disputes", dash: [8, 5], bend: 0.17 },
  "rests-on": { label: "Rests on", dash: [0.5, 5], bend: -0.11 },
};
const BEND_MAX = 420;
/** As a width: one pixel of the screen and no dashes, which a browser paints many times faster. */
export const HAIRLINE = 0;

export function lineSample(kind) {
  const stroke = s("path", { d: "M2 5h24", "stroke-dasharray": KINDS[kind].dash.join(" ") || null });
  return s("svg.line-sample", { class: kind, viewBox: "0 0 28 10", "aria-hidden": true }, stroke);
}

/** Where a ray from the pod's middle towards a point leaves it. */
function edge(middle, towards) {
  const [dx, dy] = [towards.x - middle.x, towards.y - middle.y];
  const share = Math.min((POD.width / 2 + 5) / Math.abs(dx), (POD.height / 2 + 5) / Math.abs(dy), 1);
  return { x: middle.x + dx * share, y: middle.y + dy * share };
}

function curve(from, to, bend) {
  const [a, b] = [from, to].map(({ x, y }) => ({ x: x + POD.width / 2, y: y + POD.height / 2 }));
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const share = bend * Math.min(1, BEND_MAX / (Math.hypot(dx, dy) || 1));
  const via = { x: (a.x + b.x) / 2 - dy * share, y: (a.y + b.y) / 2 + dx * share };
  return [edge(a, via), via, edge(b, via)];
}

function arrowhead(path, tip, from, size) {
  const angle = Math.atan2(tip.y - from.y, tip.x - from.x);
  path.moveTo(tip.x, tip.y);
  for (const turn of [-0.45, 0.45]) {
    path.lineTo(tip.x - size * Math.cos(angle + turn), tip.y - size * Math.sin(angle + turn));
  }
}

export class Lines {
  sheet = h("canvas.lines", { "aria-hidden": true });
  note = h("span.faint");
  #samples = new Map(Object.keys(KINDS).map((kind) => [kind, lineSample(kind)]));
  #isBlank = true;
  legend = h(
    "div.legend.card",
    { role: "group", "aria-label": "Lines" },
    [...this.#samples].map(([kind, sample]) => h("span", sample, KINDS[kind].label)),
    this.note,
  );

  /** `groups` are `[links, opacity, width]`, and `spotOf(key)` is where a pod is. */
  paint(groups, spotOf, port) {
    const { sheet } = this;
    const wasBlank = this.#isBlank;
    this.#isBlank = groups.every(([links]) => !links.length);
    sheet.hidden = this.#isBlank;
    if (wasBlank && this.#isBlank) return;
    const [width, height] = [port.frame.clientWidth, port.frame.clientHeight];
    const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    if (sheet.width !== size.width || sheet.height !== size.height) Object.assign(sheet, size);
    const pen = sheet.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.lineCap = "round";
    const shown = ({ x, y }) => ({ x: x * port.zoom + port.x, y: y * port.zoom + port.y });
    const head = Math.max(5, Math.min(10, 12 * port.zoom));
    for (const [kind, { dash, bend }] of Object.entries(KINDS)) {
      const { color } = getComputedStyle(this.#samples.get(kind));
      for (const [links, globalAlpha, thickness] of groups) {
        const lineWidth = thickness === HAIRLINE ? 1 / devicePixelRatio : thickness;
        pen.setLineDash(thickness === HAIRLINE ? [] : dash);
        const [strokes, heads] = [new Path2D(), new Path2D()];
        for (const link of links.filter((each) => each.kind === kind)) {
          const [start, via, end] = curve(spotOf(link.from), spotOf(link.to), bend).map(shown);
          strokes.moveTo(start.x, start.y);
          strokes.quadraticCurveTo(via.x, via.y, end.x, end.y);
          arrowhead(heads, end, via, head);
        }
        Object.assign(pen, { globalAlpha, lineWidth, strokeStyle: color, fillStyle: color });
        pen.stroke(strokes);
        pen.fill(heads);
      }
    }
  }
}
