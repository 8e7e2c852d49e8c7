// The pods on their plane. Each has an element, for the keyboard, but only those in sight have anything in it.

import { overlap } from "../lib/boxes.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { isReadOnly } from "../lib/person.js";
import { Viewport } from "../lib/viewport.js";
import { freeSpot, POD } from "./arrange.js";
import { HAIRLINE, Lines } from "./lines.js";
import { details, nameOf, outline, total } from "./pod.js";

const DETAIL_ZOOM = 0.45;
// More lines than this say nothing, and take longer than a frame to paint.
const LINES_MAX = 120;
// So many thick, dashed lines from one pod would hide the pods that they lead to.
const PLAIN_LINES_FROM = 20;

export class Board {
  /** By key: `{ pod, element, links, spot, home }`. `home` is where it lies until somebody places it. */
  items = new Map();
  links = [];
  chosen = null;
  lines = new Lines();
  #layer = h("div.plane");
  #slider = h("div.slider", this.#layer);
  frame = h("div.board", { role: "group", "aria-label": "Pods", tabindex: -1 }, this.lines.sheet, this.#slider);
  #keys = new WeakMap();
  #held = null;
  #isDue = false;

  constructor(layout, { onview, onchoose, onopen, onmove }) {
    Object.assign(this, { layout, onopen, onmove });
    const onchange = () => {
      this.draw();
      onview();
    };
    const grab = (event) => this.#grab(event);
    this.port = new Viewport(this.frame, this.#layer, { least: 0.03, most: 2, onchange, grab, slider: this.#slider });
    const on = (type, run) => this.frame.addEventListener(type, ({ target }) => run(this.keyOf(target), target));
    on("focusin", (key, target) => {
      if (key === null) return;
      onchoose(key);
      if (target.matches(":focus-visible")) this.port.reveal(this.boxOf(key), 64);
    });
    on("click", (key) => key === null && onchoose(null));
    on("dblclick", (key) => key !== null && onopen(key));
    new ResizeObserver(() => this.draw()).observe(this.frame);
    new MutationObserver(() => this.draw()).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  keyOf(element) {
    return this.#keys.get(element.closest(".pod")) ?? null;
  }

  boxOf(key) {
    return { ...this.items.get(key).spot, ...POD };
  }

  /** `pods` are in the order of their first facts. Unless they are all, the others stay. */
  show(pods, isAll) {
    const keys = new Set(pods.map(({ key }) => key));
    for (const [key, { element }] of isAll ? this.items : []) {
      if (keys.has(key)) continue;
      if (element.contains(document.activeElement)) this.frame.focus();
      element.remove();
      this.items.delete(key);
    }
    for (const pod of pods) {
      const item = this.items.get(pod.key) ?? this.#add(pod.key);
      const text = JSON.stringify(pod);
      if (text === item.text) continue;
      Object.assign(item, { pod, text, detail: undefined });
      item.element.ariaLabel = `${nameOf(pod.key)}, ${format.count(total(pod), "fact")}`;
      item.element.classList.toggle("spent", !total(pod));
    }
    this.#link();
    this.arrange();
    this.choose(this.chosen);
  }

  #add(key) {
    const item = { element: h("article.pod", { tabindex: 0, "aria-roledescription": "pod" }) };
    this.#keys.set(item.element, key);
    this.#layer.append(item.element);
    this.items.set(key, item);
    return item;
  }

  #link() {
    const all = [...this.items].flatMap(([from, { pod }]) => pod.links.map((link) => ({ from, ...link })));
    this.links = all.filter(({ to }) => this.items.has(to));
    for (const item of this.items.values()) item.links = [];
    for (const link of this.links) for (const key of [link.from, link.to]) this.items.get(key).links.push(link);
  }

  /** Puts each pod where the layout says, but for one that is being dragged. */
  arrange() {
    const taken = [...this.items].map(([key, { home }]) => this.layout.get(key) ?? home).filter(Boolean);
    for (const [rank, [key, item]] of [...this.items].entries()) {
      const placed = this.layout.get(key);
      if (!placed && !item.home) {
        item.home = freeSpot(rank, taken);
        taken.push(item.home);
      }
      if (item !== this.#held) this.#put(item, placed ?? item.home);
    }
    this.draw();
  }

  #put(item, spot) {
    if (item.spot?.x !== spot.x || item.spot?.y !== spot.y) item.element.style.translate = `${spot.x}px ${spot.y}px`;
    item.spot = spot;
  }

  #grab(event) {
    const key = this.keyOf(event.target);
    if (key === null || isReadOnly()) return null;
    const item = this.items.get(key);
    return {
      move: (dx, dy) => {
        if (!this.#held) item.element.focus({ preventScroll: true });
        this.#held = item;
        item.element.classList.add("held");
        this.#put(item, { x: item.spot.x + dx, y: item.spot.y + dy });
        this.draw();
      },
      end: () => {
        this.#held = null;
        item.element.classList.remove("held");
        this.onmove(new Map([[key, item.spot]]));
      },
    };
  }

  choose(key) {
    this.chosen = key;
    const tied = new Set(this.items.get(key)?.links.flatMap(({ from, to }) => [from, to]));
    for (const [each, { element }] of this.items) {
      element.classList.toggle("chosen", each === key);
      element.classList.toggle("tied", each !== key && tied.has(each));
    }
    this.draw();
  }

  draw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#drawLines(this.#drawPods());
    });
  }

  /** Returns the keys of those in sight. */
  #drawPods() {
    const seen = this.port.seen();
    const wanted = this.port.zoom < DETAIL_ZOOM ? outline : details;
    this.frame.classList.toggle("afar", wanted === outline);
    const inSight = new Set();
    for (const [key, item] of this.items) {
      if (!overlap(seen, this.boxOf(key))) continue;
      inSight.add(key);
      if (item.detail === wanted) continue;
      item.detail = wanted;
      if (item.element.querySelector(":focus")) item.element.focus({ preventScroll: true });
      const content = wanted(item.pod, () => this.onopen(key));
      fill(item.element, content).classList.toggle("far", wanted === outline);
    }
    return inSight;
  }

  #drawLines(inSight) {
    const own = this.items.get(this.chosen)?.links ?? [];
    const isFew = this.links.length <= LINES_MAX;
    const near = isFew ? this.links : this.#linksAmong(inSight);
    const others = (near ?? []).filter(({ from, to }) => from !== this.chosen && to !== this.chosen);
    const isCrowded = own.length > PLAIN_LINES_FROM;
    const groups = [
      [others, own.length ? 0.2 : 0.8, 1.6],
      [own, isCrowded ? 0.8 : 1, isCrowded ? HAIRLINE : 2.2],
    ];
    this.lines.paint(groups, (key) => this.items.get(key).spot, this.port);
    const note = isFew || own.length ? "" : "Choose a pod to see all its lines";
    if (this.lines.note.textContent !== note) this.lines.note.textContent = note;
  }

  /** Null if they are too many. */
  #linksAmong(keys) {
    const found = [];
    for (const key of keys) {
      found.push(...this.items.get(key).links.filter(({ from, to }) => from === key && keys.has(to)));
      if (found.length > LINES_MAX) return null;
    }
    return found;
  }
}
