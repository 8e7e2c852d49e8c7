// Loading, empty and failed.

import { isPassing } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import * as live from "./live.js";
import { button, codeBlock } from "./parts.js";
import { AUTHORIZATION, person } from "./person.js";

const RETRY_MS = 3000;

export function loading(lines = 6) {
  const bars = Array.from({ length: lines }, () => h("i"));
  return h("div.skeleton", { role: "status" }, h("span.unseen", "Loading"), bars);
}

export const UNSEEN_CODE =
  "The desk cannot see your code, so a fact that cites it shows as fresh until “cairn check --record” finds otherwise.";

export function empty(iconName, title, explanation, ...actions) {
  return h("div.state", icon(iconName), h("h2", title), h("p.stored", explanation), actions);
}

export function failed(error, retry) {
  if (error.code === "purged")
    return empty("shield", "This was erased", "An administrator purged it, with every version.");
  const title = error.code === "unavailable" ? "Cairn cannot be reached" : "This could not be shown";
  const message = error.remedy?.cause ? `${error.remedy.cause}.` : error.message;
  const again = retry && button("Try again", retry);
  return h("div.state.bad", { role: "alert" }, icon("alert"), h("h2", title), h("p.stored", message), again);
}

/** For a store with nothing in it. */
export function welcome() {
  const [header, join] = person.tokensRequired
    ? [` --header ${AUTHORIZATION}`, `cairn join ${location.origin}\n`]
    : ["", ""];
  const steps = [
    ["Connect an agent", `claude mcp add --transport http cairn ${location.origin}/mcp${header}`],
    ["Or wire every agent in a repository, with hooks", `${join}cairn init`],
    ["Or store a first fact yourself", 'cairn assert repo:acme/shop test.command "make test"'],
  ];
  const items = steps.map(([title, command]) => h("li", h("h3", title), codeBlock(command)));
  return empty(
    "agent",
    "Nothing is remembered yet",
    "What your agents learn appears here at once.",
    h("ol.steps", items),
  );
}

/**
 * Keeps `region` filled with `draw(await fetch(signal))`, and returns a function that loads it.
 * A later load cancels an earlier one, and the old content stays until the new is there.
 * If `draw` returns nothing, it has updated the content in place. A server that was away is asked again unprompted.
 */
export function loader(region, { signal, fetch, draw }) {
  let running = null;
  let isWaiting = false;
  let timer = null;
  async function load() {
    running?.abort();
    clearTimeout(timer);
    if (signal.aborted) return;
    running = new AbortController();
    const mine = AbortSignal.any([running.signal, signal]);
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
