// Hears the layout change. A browser has six connections to a server, so one visible tab listens for all of them.

import { owned } from "../lib/person.js";
import { isOver } from "../lib/visit.js";

const RETRY_MS = 1000;

function listen(heard, signal) {
  return new Promise((resolve) => {
    let source = null;
    let timer = null;
    const open = () => {
      if (isOver()) return;
      source = new EventSource("/canvas/events");
      source.onmessage = ({ data }) => heard(JSON.parse(data));
      // Left to itself, it gives up for good at the first 503.
      source.onerror = () => {
        source.close();
        timer = setTimeout(open, RETRY_MS);
      };
    };
    if (signal.aborted) return resolve();
    open();
    signal.addEventListener("abort", () => {
      clearTimeout(timer);
      source.close();
      resolve();
    });
  });
}

/** Calls back with the whole layout at each change. A tab that comes back into sight may have missed some. */
export function followLayout(onlayout, onreturn) {
  const tabs = new BroadcastChannel(owned("cairn.canvas"));
  tabs.onmessage = ({ data }) => onlayout(data);
  const heard = (layout) => {
    onlayout(layout);
    tabs.postMessage(layout);
  };
  let turn = null;
  const take = () => {
    turn?.abort();
    if (document.hidden) return;
    if (turn) onreturn();
    turn = new AbortController();
    const { signal } = turn;
    // A page on plain HTTP has no locks, and listens for itself.
    if (!navigator.locks) return listen(heard, signal);
    navigator.locks
      .request(owned("cairn.canvas"), { signal }, () => listen(heard, signal))
      .catch(() => signal.aborted || listen(heard, signal));
  };
  document.addEventListener("visibilitychange", take);
  take();
}
