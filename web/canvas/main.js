// The canvas: its top bar, the board, and what of them is in the URL.

import { read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { enter } from "../lib/entrance.js";
import { brand, connectionState, projectChoice, shortcutsButton, signedIn, themeButton } from "../lib/frame.js";
import { icon } from "../lib/icons.js";
import { bind, showShortcuts } from "../lib/keys.js";
import * as live from "../lib/live.js";
import { loader, paced, successive } from "../lib/loading.js";
import { isReadOnly } from "../lib/person.js";
import * as place from "../lib/place.js";
import { empty, loading, welcome } from "../lib/states.js";
import { timeBanner, timeControls } from "../lib/travel.js";
import { Board } from "./board.js";
import { Controls } from "./controls.js";
import { finder } from "./finder.js";
import { Layout } from "./layout.js";
import { showPod } from "./opened.js";

// The first page is small, so that it shows soon.
const FIRST_PODS = 36;
const MORE_PODS = 1000;
const READABLE_ZOOM = 0.8;
// Browsers limit how often a page may change its address.
const SETTLE_MS = 250;

const { following } = await enter();
const saving = h("span.saving.faint.small", { role: "status" });
const unsaved = h("div.banner.bad", { role: "alert", hidden: true });
const layoutNote = h("div.banner.past", "Only the layout can change: pods can be moved, for everyone and all times.");
const cover = h("div.cover", loading());

function showSaving(state, error) {
  if (state === "saving" && !unsaved.hidden) return;
  fill(saving, { saving: "Saving", saved: "Saved" }[state]);
  const text = error && `Your moves are not saved yet. ${error.remedy?.cause ?? error.message} Trying again.`;
  if (unsaved.textContent !== text) fill(unsaved, error && [icon("alert"), h("span.grow.stored", text)]);
  unsaved.hidden = !error;
}

let viewTimer = null;
function onview() {
  controls.showZoom();
  clearTimeout(viewTimer);
  viewTimer = setTimeout(() => {
    const { x, y, width, height } = board.port.seen();
    const middle = { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    place.set({ ...middle, zoom: Number(board.port.zoom.toPrecision(3)) }, { replace: true });
  }, SETTLE_MS);
}

const layout = new Layout({ onchange: () => board.arrange(), onstate: showSaving });
const board = new Board(layout, {
  onview,
  onchoose: (pod) => place.set({ pod }, { replace: true }),
  onopen: (pod) => place.set({ pod, show: "facts" }, { replace: true }),
  onmove: (places) => controls.move(places),
});
const controls = new Controls(board, layout);

function goTo(key) {
  board.port.centre(board.boxOf(key), Math.max(board.port.zoom, READABLE_ZOOM));
  board.items.get(key).element.focus({ preventScroll: true });
}

/** Returns whether it could: the URL may name a pod that is yet to come. */
function aim(isAll, fromUrl) {
  const [x, y, zoom] = ["x", "y", "zoom"].map((name) => Number.parseFloat(place.get(name)));
  if (fromUrl && [x, y, zoom].every(Number.isFinite)) board.port.centre({ x, y }, zoom);
  else if (board.items.has(place.get("pod"))) goTo(place.get("pod"));
  else if ((place.get("pod") && !isAll) || !board.items.size) return false;
  else {
    controls.fit();
    if (isAll && board.port.zoom > 0.6) return true;
    const [{ spot }] = board.items.values();
    board.port.set({ x: 28 - spot.x * READABLE_ZOOM, y: 28 - spot.y * READABLE_ZOOM, zoom: READABLE_ZOOM });
  }
  return true;
}

let opened = null;
function showChosen() {
  const key = place.get("pod");
  if (key !== board.chosen) board.choose(key);
  const wanted = place.get("show") === "facts" && board.items.has(key) ? key : null;
  if (wanted === (opened?.key ?? null)) return;
  opened?.dialog.close();
  opened = wanted === null ? null : { key, dialog: showPod(board, key, goTo) };
  const mine = opened;
  mine?.dialog.addEventListener("close", () => opened === mine && place.set({ show: null }, { replace: true }));
}

function nothing() {
  if (!place.EVERYWHERE.some(place.get)) return welcome();
  return empty("canvas", "No pods here", "Nobody had stored a fact in this project at this time.");
}

const nextSignal = successive();
function start(changed) {
  const keepsView = !changed?.has("project");
  const signal = nextSignal();
  let isAimed = false;
  let isWhole = false;
  const show = (pods, isAll) => {
    board.show(pods, isAll);
    if (!isAimed) isAimed = aim(isAll, keepsView);
    fill(cover, isAll && !pods.length && nothing());
    if (!isAll) return;
    isWhole = true;
    showChosen();
  };
  const fetch = async (mine) => {
    const first = read({ kind: "pods", limit: isWhole ? MORE_PODS : FIRST_PODS }, mine);
    let [page] = await Promise.all([first, layout.start()]);
    const { pods } = page;
    while (page.nextCursor && !mine.aborted) {
      if (!isWhole) show(pods, false);
      page = await read({ kind: "pods", limit: MORE_PODS, cursor: page.nextCursor }, mine);
      pods.push(...page.pods);
    }
    return pods;
  };
  board.show([], true);
  fill(cover, loading());
  const load = loader(cover, { signal, fetch, draw: (pods) => show(pods, true) });
  // Once there are pods, they stay while the server is away.
  const refresh = paced(async () => (isWhole ? show(await fetch(signal), true) : load()), signal);
  const concerns = ({ kind, noteId, source }) => kind === "undone" || !(noteId || source);
  live.onEvents((events) => !place.get("knownAt") && events.some(concerns) && refresh(), signal);
  load();
}

bind("?", "Show these shortcuts", showShortcuts);
bind("1", "Go to the desk", () => place.go(place.hrefOf("beliefs")));
bind("Enter", "Open the pod", ({ target }) => board.keyOf(target) !== null && board.onopen(board.keyOf(target)));
bind("Escape", "Let go of the pod", () => {
  board.frame.focus();
  place.set({ pod: null }, { replace: true });
});
const desk = h("a.button.quiet", icon("left"), "Desk");
const showDesk = () => desk.setAttribute("href", place.hrefOf("beliefs"));
const showLayoutNote = () => layoutNote.toggleAttribute("hidden", !place.isTravelling() || isReadOnly());
const status = h("div.row.status", saving, connectionState(), shortcutsButton(), themeButton(), signedIn());
const title = h("div.row.title", brand(), h("h1", "Canvas"), desk);
document.body.prepend(
  h(
    "div.canvas",
    h("header.bar", title, finder(board, goTo), projectChoice(), timeControls(), status),
    h("div", timeBanner(), layoutNote, unsaved),
    h("main", controls.bar, board.frame, board.lines.legend, cover),
  ),
);
showDesk();
showLayoutNote();
board.choose(place.get("pod"));
place.watch(place.EVERYWHERE, showDesk);
place.watch(place.EVERYWHERE, showLayoutNote);
place.watch(place.EVERYWHERE, start);
place.watch(["pod", "show"], showChosen);
live.onReset(() => start());
await following;
start();
