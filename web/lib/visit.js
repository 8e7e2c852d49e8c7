// A page belongs to one sign-in. Tabs share the cookie, so when that changes, every tab starts again.

import { keep, kept, seal } from "./kept.js";

let mine = kept("visit");
let isLeaving = false;

/** Only a new page is sure to hold nothing of the old one. `notice` is for its sign-in screen. */
export function leave(notice = null) {
  if (isLeaving) return;
  isLeaving = true;
  seal();
  document.body.replaceChildren();
  history.replaceState({ notice }, "");
  location.reload();
}

/** Asked before a request is sent, which would otherwise go to whichever workspace the cookie is now for. */
export function isOver() {
  if (kept("visit") !== mine) leave();
  return isLeaving;
}

/** Tells the other tabs. */
export function changeVisit() {
  mine = `${Date.now()}-${Math.random()}`;
  keep("visit", mine);
}

addEventListener("storage", isOver);
addEventListener("pageshow", isOver);
