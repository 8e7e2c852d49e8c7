// The menu's badge.

import { read } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import * as live from "../../lib/live.js";
import { paced, successive } from "../../lib/loading.js";
import * as place from "../../lib/place.js";

// Counting looks at every fact, so a view's own rows go first.
const LATE_MS = 1500;
const REST_MS = 3000;
const SHOWN_MAX = 999;
const NO_CONCERN = new Set(["ingested", "promoted", "demoted", "purge-requested", "extended"]);

const badge = h("span.badge.number", { hidden: true });

/** Whether any of these events can change what waits. */
export function concernsInbox(events) {
  return !place.get("knownAt") && events.some((event) => live.isInProject(event) && !NO_CONCERN.has(event.kind));
}

export function showCount(counts) {
  const total = Object.values(counts).reduce((sum, each) => sum + each, 0);
  fill(badge, total > SHOWN_MAX ? `${SHOWN_MAX}+` : total, h("span.unseen", " waiting")).hidden = !total;
  badge.title = `${number(total)} waiting`;
}

export function inboxCount() {
  const nextSignal = successive();
  let refresh = null;
  const start = () => {
    const signal = nextSignal();
    // The inbox itself passes on the counts that it gets.
    const count = async () =>
      place.get("view") === "inbox" || showCount((await read({ kind: "inbox" }, signal)).counts);
    badge.hidden = true;
    refresh = null;
    setTimeout(() => {
      if (signal.aborted) return;
      refresh = paced(count, signal, REST_MS);
      refresh();
    }, LATE_MS);
  };
  place.watch(place.EVERYWHERE, start);
  place.watch(["view"], () => badge.hidden && start());
  live.onReset(start);
  live.onEvents((events) => concernsInbox(events) && refresh?.());
  start();
  return badge;
}
