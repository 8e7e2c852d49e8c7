// A list that is read a page at a time and follows the log without moving its rows.

import { read } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { bindList } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import { moreButton, newsButton } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

/**
 * `itemsOf(answer)` gives `[key, item]` pairs, and `draw(item)` a row's content. `onAnswer` gets each first page.
 * `concerns(event)` says whether to look again, and `nothing(answer)` is shown in place of no rows.
 */
export function feed({ request, itemsOf, draw, onAnswer, concerns, nothing, signal }) {
  const rows = new Map();
  const list = h("ul.card.activity-list");
  const region = h("div.stack");

  function show(key, item) {
    if (!rows.has(key)) rows.set(key, { element: list.appendChild(h("li", { tabindex: -1 })) });
    const [row, text] = [rows.get(key), JSON.stringify(item)];
    if (row.text === text) return row.element;
    const hadFocus = row.element.contains(document.activeElement);
    row.text = text;
    fill(row.element, draw(item));
    if (hadFocus) row.element.focus({ preventScroll: true });
    return row.element;
  }

  /** Returns the first of its rows. */
  const append = (answer) => itemsOf(answer).map(([key, item]) => show(key, item))[0];

  function older(first) {
    const more = moreButton("Show older", first.nextCursor, async (cursor) => {
      const answer = await read({ ...request, cursor }, signal);
      // The list may have begun again meanwhile, and this page would leave a gap in it.
      if (more.isConnected) append(answer)?.focus();
      return answer.nextCursor;
    });
    return more;
  }

  function start(answer) {
    const hadFocus = news.contains(document.activeElement);
    rows.clear();
    fill(list);
    news.offer(null);
    onAnswer(answer);
    const first = append(answer);
    fill(region, first ? [list, older(answer)] : nothing(answer));
    if (hadFocus) first?.focus();
  }

  async function follow() {
    // As many as are shown, so that the rows of later pages stay true too.
    const answer = await read({ ...request, limit: rows.size + request.limit }, signal);
    if (!rows.size) return load();
    const items = itemsOf(answer);
    const lastShown = items.findLastIndex(([key]) => rows.has(key));
    const fresh = items.slice(0, lastShown < 0 ? undefined : lastShown).filter(([key]) => !rows.has(key)).length;
    for (const [key, item] of items) if (rows.has(key)) show(key, item);
    onAnswer(answer);
    news.offer(fresh ? `${fresh}${lastShown < 0 ? "+" : ""} new` : null);
  }

  const load = loader(region, { signal, fetch: (mine) => read(request, mine), draw: start });
  const news = newsButton(load);
  const refresh = paced(follow, signal);
  const isOurs = (event) => event.actor !== "indexer" && concerns(event);
  live.onEvents((events) => !place.get("knownAt") && events.some(isOurs) && refresh(), signal);
  list.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.parentNode === list) target.querySelector("a")?.click();
  });
  bindList(list, "li", signal);
  load();
  return h("div", news, region);
}
