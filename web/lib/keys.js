// Shortcuts. The one bound last wins, so a view's come before the page's.

import { h } from "./dom.js";
import { dialog } from "./overlays.js";

const SHOWN_AS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", "Mod+k": "Ctrl K" };
const bound = new Set();

/** `keys` are values of `event.key`, or `Mod+k`. A handler that returns false leaves the key to others. */
export function bind(keys, label, run, signal) {
  if (signal?.aborted) return;
  const binding = { keys: [keys].flat(), label, run };
  bound.add(binding);
  signal?.addEventListener("abort", () => bound.delete(binding));
}

export function bindings() {
  return [...bound].reverse();
}

export function keycaps(keys) {
  return keys.map((key) => h("kbd", SHOWN_AS[key] ?? key));
}

export function showShortcuts() {
  const rows = bindings()
    .filter(({ keys }) => keys.length)
    .map(({ keys, label }) => h("div", h("dt", label), h("dd", keycaps(keys))));
  dialog("Keyboard shortcuts", h("dl.shortcuts", rows));
}

function isTheirs(key, target) {
  if (key.startsWith("Mod+")) return false;
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) return key !== "Escape";
  return ["Enter", " "].includes(key) && target.matches("a, button, summary, input");
}

addEventListener("keydown", (event) => {
  // AltGr, which types / or ? on some layouts, arrives as Ctrl and Alt together.
  const isTyped = event.getModifierState?.("AltGraph");
  const key = (event.metaKey || event.ctrlKey) && !isTyped ? `Mod+${event.key}` : event.key;
  if (!key || event.defaultPrevented || event.isComposing || (event.altKey && !isTyped)) return;
  if (isTheirs(key, event.target) || document.querySelector("dialog[open], :popover-open")) return;
  if (bindings().some(({ keys, run }) => keys.includes(key) && run(event) !== false)) event.preventDefault();
});

/** `j` and `k` move the focus over the elements of `root` that match. */
export function bindList(root, selector, signal) {
  let last = null;
  root.addEventListener("focusin", ({ target }) => {
    last = target.closest(selector) ?? last;
  });
  const move = (step) => () => {
    const items = [...root.querySelectorAll(selector)];
    const at = items.indexOf(last);
    const next = items[at < 0 ? 0 : Math.min(Math.max(at + step, 0), items.length - 1)];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  };
  bind("k", "Previous item", move(-1), signal);
  bind("j", "Next item", move(1), signal);
}
