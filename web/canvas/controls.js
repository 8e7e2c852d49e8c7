// What a person does to the board, by button or key: zoom, fit, move, tidy and undo.

import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { bind } from "../lib/keys.js";
import { toast } from "../lib/overlays.js";
import { button } from "../lib/parts.js";
import { isReadOnly, READ_ONLY } from "../lib/person.js";
import * as place from "../lib/place.js";
import { boundsOfPods, tidied } from "./arrange.js";

const ZOOM_STEP = 1.25;
const STEP = 16;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const UNDO_MAX = 100;

export class Controls {
  #undoable = [];
  #zoom = button("100%", () => this.board.port.zoomBy(1 / this.board.port.zoom), { look: "quiet zoom number" });

  constructor(board, layout) {
    Object.assign(this, { board, layout });
    const tool = (label, icon, keys, run, iconOnly = true) => {
      bind(keys, label, () => void run());
      return button(label, run, { look: "quiet", icon, key: keys[0], iconOnly });
    };
    const mover = (label, icon, keys, run, iconOnly = true) =>
      isReadOnly()
        ? button(label, null, { look: "quiet", icon, iconOnly, disabled: true, title: READ_ONLY })
        : tool(label, icon, keys, run, iconOnly);
    this.#zoom.title = "Zoom to 100%";
    this.bar = h(
      "div.tools.card",
      { role: "group", "aria-label": "View and layout" },
      tool("Zoom out", "minus", ["-"], () => board.port.zoomBy(1 / ZOOM_STEP)),
      this.#zoom,
      tool("Zoom in", "plus", ["+", "="], () => board.port.zoomBy(ZOOM_STEP)),
      h("hr"),
      tool("Fit", "fit", ["f"], () => this.fit(), false),
      mover("Tidy", "tidy", ["t"], () => this.tidy(), false),
      mover("Undo the last move", "undo", ["u"], () => this.undo()),
    );
    bind(Object.keys(ARROWS), "Move the pod, or pan", (event) => this.#nudge(event));
    bind("k", "Previous pod", () => this.#step(-1));
    bind("j", "Next pod", () => this.#step(1));
  }

  showZoom() {
    const text = format.percent(this.board.port.zoom);
    if (this.#zoom.textContent !== text) this.#zoom.textContent = text;
  }

  fit() {
    const spots = [...this.board.items.values()].map(({ spot }) => spot);
    if (spots.length) this.board.port.fit(boundsOfPods(spots), { margin: Math.min(64, innerWidth / 20) });
  }

  /** Returns what takes it back. */
  move(places) {
    const before = new Map([...places.keys()].map((key) => [key, this.layout.get(key)]));
    this.#undoable = [...this.#undoable.slice(1 - UNDO_MAX), before];
    this.layout.move(places);
    return before;
  }

  undo(before = this.#undoable.at(-1)) {
    if (!before) return toast("There is no move to undo.");
    this.#undoable = this.#undoable.filter((each) => each !== before);
    this.layout.move(before);
    if (before.size > 1) this.fit();
  }

  tidy() {
    const { items, links, frame } = this.board;
    if (!items.size) return;
    // The layout is one for all projects and times, so pods that are filtered out keep their room.
    const isFiltered = place.EVERYWHERE.some(place.get);
    const unseen = [...this.layout.saved].filter(([key, spot]) => isFiltered && spot && !items.has(key));
    const obstacles = unseen.map(([, spot]) => spot);
    const before = this.move(tidied([...items.keys()], links, obstacles, frame.clientWidth / frame.clientHeight));
    this.fit();
    const action = { label: "Undo", key: "u", run: () => this.undo(before) };
    toast(`Tidied ${format.count(items.size, "pod")}, for everyone.`, { action });
  }

  #nudge({ key: arrow, shiftKey, target }) {
    const { board } = this;
    const [dx, dy] = ARROWS[arrow].map((sign) => sign * STEP * (shiftKey ? 5 : 1));
    const key = board.keyOf(target);
    if (key === null || isReadOnly()) return board.port.panBy(-4 * dx, -4 * dy);
    const { x, y } = board.boxOf(key);
    const places = new Map([[key, { x: x + dx, y: y + dy }]]);
    // A run of steps is undone as one.
    const last = this.#undoable.at(-1);
    if (last?.size === 1 && last.has(key)) this.layout.move(places);
    else this.move(places);
    board.port.reveal(board.boxOf(key));
  }

  /** In reading order. */
  #step(by) {
    const { items, chosen, port } = this.board;
    const order = [...items].sort(([, one], [, other]) => one.spot.y - other.spot.y || one.spot.x - other.spot.x);
    const at = order.findIndex(([key]) => key === chosen);
    const [key, item] = order.at(at < 0 ? 0 : (at + by) % order.length) ?? [];
    item?.element.focus({ preventScroll: true });
    if (item) port.reveal(this.board.boxOf(key), 64);
  }
}
