// When a view asks the server, and when it stops.

import { isPassing } from "./api.js";
import { fill } from "./dom.js";
import * as live from "./live.js";
import { failed, loading } from "./states.js";

const RETRY_MS = 3000;

/** Returns a function that aborts the signal it last gave, and gives a new one. Each ends with `outer`, too. */
export function successive(outer) {
  let last = null;
  return () => {
    last?.abort();
    last = new AbortController();
    return outer ? AbortSignal.any([outer, last.signal]) : last.signal;
  };
}

/**
 * Keeps `region` filled with `draw(await fetch(signal))`, and returns a function that loads it.
 * A later load cancels an earlier one, and the old content stays until the new is there.
 * If `draw` returns nothing, it has updated the content in place. A server that was away is asked again unprompted.
 */
export function loader(region, { signal, fetch, draw }) {
  const nextSignal = successive(signal);
  let isWaiting = false;
  let timer = null;
  async function load() {
    clearTimeout(timer);
    if (signal.aborted) return;
    const mine = nextSignal();
    if (!region.firstChild) fill(region, loading());
    region.setAttribute("aria-busy", true);
    try {
      const answer = await fetch(mine);
      if (mine.aborted) return;
      const content = draw(answer);
      if (content) fill(region, content);
      isWaiting = false;
    } catch (error) {
      if (mine.aborted) return;
      if (!error.code) reportError(error);
      isWaiting = isPassing(error);
      if (isWaiting) timer = setTimeout(load, RETRY_MS);
      fill(region, failed(error, load));
    }
    region.removeAttribute("aria-busy");
  }
  live.onState((state) => state === "live" && isWaiting && load(), signal);
  return load;
}

/** Wraps work that follows the log: one run at a time, then a rest of four times its length, so a busy store is spared. */
export function paced(work, signal, leastMs = 500) {
  let isRunning = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    while (isDue && !signal.aborted) {
      isDue = false;
      const began = performance.now();
      try {
        await work();
      } catch (error) {
        // The connection's state is on show already, so this only has to try again.
        isDue ||= isPassing(error);
        if (!error.code && !signal.aborted) reportError(error);
      }
      await new Promise((resolve) => setTimeout(resolve, Math.max(leastMs, 4 * (performance.now() - began))));
    }
    isRunning = false;
  };
}

/** For what changes with no event in the log. A hidden tab skips its turn. */
export function poll(work, signal, everyMs) {
  const timer = setInterval(() => document.hidden || work(), everyMs);
  signal.addEventListener("abort", () => clearInterval(timer));
}
