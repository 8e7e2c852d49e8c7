// Puts a module's content into a region, and takes it out again.

import { fill, h } from "../lib/dom.js";
import * as live from "../lib/live.js";
import { successive } from "../lib/loading.js";
import { failed, loading } from "../lib/states.js";

/** Returns `show(path, ...arguments)`; with no path it clears. What was shown before has its signal aborted. */
export function mounter(region, className) {
  const nextSignal = successive();
  return async (path, ...given) => {
    const signal = nextSignal();
    if (!path) return fill(region);
    const root = h("div", { class: className }, loading());
    fill(region, root);
    let module;
    try {
      module = await import(path);
    } catch {
      // A browser remembers a module that failed, so only a new page can load it.
      const reload = () => location.reload();
      live.onState((state) => state === "live" && reload(), signal);
      return fill(root, failed({ code: "unavailable", message: "This part of the desk could not be loaded." }, reload));
    }
    if (!signal.aborted) module.mount(fill(root), ...given, signal);
  };
}
