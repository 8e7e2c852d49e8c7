// The drawing, its controls and its legend.

import { boundsOf } from "../../lib/boxes.js";
import { fill, h, s } from "../../lib/dom.js";
import { bind, bindList } from "../../lib/keys.js";
import { button } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { Viewport } from "../../lib/viewport.js";
import { arrange, graphOf, MORE_STEP } from "./layout.js";
import { around, statesOf, swatch } from "./marks.js";
import { edgeShapes, nodeShape } from "./shapes.js";

const PAN_PX = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
// Below this, names cannot be read.
const LEGIBLE = 0.64;

function legendOf(shown, edges) {
  const classes = [...new Set(shown.map((node) => node.class).filter(Boolean))].sort();
  const states = [...new Set(edges.flatMap(({ relation }) => statesOf(relation)))].sort();
  const sample = (state) =>
    s("svg.graph-edge", { class: state, width: 22, height: 8 }, s("path.graph-wire", { d: "M1 4h20" }));
  return [classes.map((name) => h("span", swatch(name), name)), states.map((state) => h("span", sample(state), state))];
}

export class Stage {
  #places = new Map();
  #opened = new Map();
  #shown = [];
  #wires = s("g", { "aria-hidden": true });
  #nodes = s("g");
  #legend = h("div.graph-legend.small.soft", { role: "group", "aria-label": "Legend" });

  constructor(signal) {
    const layer = s("g", this.#wires, this.#nodes);
    const handlers = {
      onclick: (event) => this.#activate(event),
      onkeydown: (event) => this.#press(event),
      onpointerover: ({ target }) => this.#light(target),
      onfocusin: ({ target }) => this.#follow(target),
      onfocusout: () => this.#light(this.frame),
    };
    this.frame = h(
      "div.graph-frame",
      { tabindex: 0, role: "group", "aria-label": "Graph", ...handlers },
      s("svg", layer),
    );
    this.port = new Viewport(this.frame, layer, { signal });
    const controls = [
      ["Zoom out", "minus", ["-"], () => this.port.zoomBy(0.8)],
      ["Zoom in", "plus", ["+", "="], () => this.port.zoomBy(1.25)],
      ["Fit the graph", "fit", ["f"], () => this.fit()],
    ].map(([label, icon, keys, run]) => {
      bind(keys, label, () => this.frame.isConnected && run(), signal);
      return button(label, run, { look: "quiet", icon, iconOnly: true, key: keys[0] });
    });
    bindList(this.frame, ".graph-node", signal);
    this.element = h("section.card.graph-stage", this.frame, h("footer", this.#legend, controls));
  }

  /** With `afresh` it is laid out anew. Without, every node stays where it is. */
  show(related, { afresh }) {
    this.related = related;
    if (afresh) for (const held of [this.#places, this.#opened]) held.clear();
    this.#draw();
    if (afresh) this.fit(LEGIBLE);
  }

  fit(least = 0) {
    if (!this.#shown.length) return;
    const [bounds, [centre]] = [boundsOf(this.#shown), this.#shown];
    this.port.fit(bounds, { margin: 20 });
    if (this.port.zoom >= least) return;
    // Too much for the frame: as far out as can be read, with the centre in sight.
    this.port.centre(bounds, least);
    this.port.reveal({ ...centre, y: centre.y - 100, height: 240 }, 16);
  }

  #draw(focused = this.#nodeAt(document.activeElement)?.id) {
    const graph = graphOf(this.related);
    this.#shown = arrange(graph, this.#places, this.#opened);
    fill(this.#wires, edgeShapes(graph.edges, this.#shown));
    fill(this.#nodes, this.#shown.map(nodeShape));
    fill(this.#legend, legendOf(this.#shown, graph.edges));
    if (!focused) return;
    // A redraw must not pan back to a node that was left behind.
    this.isRedrawing = true;
    this.#nodes.children[
      Math.max(
        0,
        this.#shown.findIndex(({ id }) => id === focused),
      )
    ].focus({ preventScroll: true });
    this.isRedrawing = false;
  }

  #nodeAt(target) {
    const id = target?.closest("[data-node]")?.dataset.node;
    return this.#shown.find((node) => node.id === id);
  }

  /** The first of the rest appears where "more" was. */
  #open(more) {
    const [{ id }] = more.rest;
    this.#opened.set(more.id, (this.#opened.get(more.id) ?? 0) + MORE_STEP);
    this.#places.clear();
    this.#draw(id);
    this.port.panBy(0, (more.y - (this.#shown.find((node) => node.id === id)?.y ?? more.y)) * this.port.zoom);
  }

  #activate(event) {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    const node = this.#nodeAt(event.target);
    const fact = event.target.closest("[data-fact]")?.dataset.fact;
    event.preventDefault();
    if (node?.rest) this.#open(node);
    else if (node?.parent) place.go(around(node.id));
    else if (fact) place.set({ open: fact });
  }

  #press(event) {
    if (["Enter", " "].includes(event.key) && this.#nodeAt(event.target)?.rest) return this.#activate(event);
    if (!Object.hasOwn(ARROWS, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.port.panBy(...ARROWS[event.key].map((way) => way * PAN_PX));
  }

  #follow(target) {
    const node = this.#nodeAt(target);
    this.#light(target);
    if (node && !this.isRedrawing && target.matches(":focus-visible")) this.port.reveal(node);
  }

  #light(target) {
    const node = this.#nodeAt(target);
    const id = node?.parent && node.id;
    for (const edge of this.#wires.children) edge.classList.toggle("lit", JSON.parse(edge.dataset.ends).includes(id));
  }
}
