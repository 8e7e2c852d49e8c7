// Where pods lie: what the server has, under this page's moves that it does not have yet.
// Maps throughout, since a pod may be called `__proto__`.

import { call, send } from "../lib/api.js";
import { keep, kept } from "../lib/kept.js";
import { isReadOnly } from "../lib/person.js";
import { followLayout } from "./following.js";

const ROUTE = "/api/cairn/canvas";
// A held arrow key is one save.
const GATHER_MS = 120;
const RETRY_MS = 2000;
const KEPT = "canvas.moves";

const same = (one, other) => one?.x === other?.x && one?.y === other?.y;
const change = (moves) => ({ version: 1, pods: Object.fromEntries(moves) });

export class Layout {
  saved = new Map();
  #unsaved = new Map();
  #heard = 0;
  #timer = null;
  #isSaving = false;
  #isFollowing = false;

  /** `onstate` gets `saving`, `saved`, or `failed` and the error. */
  constructor({ onchange, onstate }) {
    Object.assign(this, { onchange, onstate });
    addEventListener("pagehide", () => this.#saveOnLeaving());
  }

  /** Nothing for a pod that nobody has placed. */
  get(key) {
    return (this.#unsaved.has(key) ? this.#unsaved.get(key) : this.saved.get(key)) ?? null;
  }

  async start() {
    if (this.#isFollowing) return;
    await this.#read();
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    followLayout(
      (layout) => this.#take(layout),
      () => this.#catchUp(),
    );
    // Moves that an earlier visit could not save, unless somebody has moved that pod since.
    const left = (kept(KEPT) ?? []).filter(([key, , from]) => same(from, this.saved.get(key)));
    keep(KEPT, null);
    if (left.length && !isReadOnly()) this.move(new Map(left));
  }

  /** A place of null forgets one. */
  move(places) {
    for (const [key, spot] of places) this.#unsaved.set(key, spot && { x: Math.round(spot.x), y: Math.round(spot.y) });
    this.#keep(places);
    this.onchange();
    this.#saveIn(GATHER_MS);
  }

  #take(layout) {
    this.#heard += 1;
    this.saved = new Map(Object.entries(layout.pods));
    this.onchange();
  }

  async #read() {
    const before = this.#heard;
    const layout = await call(ROUTE);
    if (this.#heard === before) this.#take(layout);
  }

  #catchUp() {
    this.#read().catch(() => setTimeout(() => this.#catchUp(), RETRY_MS));
  }

  /** Other tabs keep theirs in the same list. */
  #keep(touched) {
    const others = (kept(KEPT) ?? []).filter(([key]) => !touched.has(key) && !this.#unsaved.has(key));
    const moves = [...others, ...[...this.#unsaved].map(([key, spot]) => [key, spot, this.saved.get(key)])];
    keep(KEPT, moves.length ? moves : null);
  }

  #saveIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), delay);
    if (delay === GATHER_MS) this.onstate("saving");
  }

  async #save() {
    if (this.#isSaving || !this.#unsaved.size) return;
    const [sent, before] = [new Map(this.#unsaved), this.#heard];
    this.#isSaving = true;
    try {
      await call(ROUTE, { method: "PUT", body: change(sent) });
    } catch (error) {
      this.onstate("failed", error);
      return this.#saveIn(RETRY_MS);
    } finally {
      this.#isSaving = false;
    }
    // What was heard meanwhile may be older or newer than this save.
    const isUnsure = this.#heard > before && [...sent].some(([key, spot]) => !same(spot, this.saved.get(key)));
    for (const [key, spot] of sent) {
      this.saved.set(key, spot);
      if (this.#unsaved.get(key) === spot) this.#unsaved.delete(key);
    }
    this.#keep(sent);
    if (isUnsure) this.#catchUp();
    if (this.#unsaved.size) this.#saveIn(GATHER_MS);
    else this.onstate("saved");
  }

  #saveOnLeaving() {
    if (!this.#unsaved.size) return;
    const body = JSON.stringify(change(this.#unsaved));
    // Nobody is left to tell of a failure. The next visit sends them again.
    send(ROUTE, { method: "PUT", body, keepalive: true, headers: { "Content-Type": "application/json" } }).catch(
      () => {},
    );
  }
}
