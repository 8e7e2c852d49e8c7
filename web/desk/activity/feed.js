// A list that is read a page at a time and follows the log without moving its rows.

import { read } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { bindList } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import { toast } from "../../lib/overlays.js";
import { button, newsButton } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

/**
 * `itemsOf(answer)` gives `[key, item]` pairs, and `draw(item)` a row's content. `onAnswer` gets each first page.
 * `concerns(event)` says whether to look again, and `nothing(answer)` is shown in place of no rows.
 */
export function feed({ request, itemsOf, draw, onAnswer, concerns, nothing, signal }) {
  const rows = new Map();
  const list = h("ul.card.activity-list");
  const region = h("div.stack");
  let cursor = null;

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

  function append(answer) {
    const [first] = itemsOf(answer).map(([key, item]) => show(key, item));
    cursor = answer.nextCursor;
    more.hidden = !cursor;
    return first;
  }

  function start(answer) {
    const hadFocus = news.contains(document.activeElement);
    rows.clear();
    fill(list);
    news.offer(null);
    onAnswer(answer);
    const first = append(answer);
    fill(region, first ? [list, h("div.activity-more", more)] : nothing(answer));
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

  const failed = (error) => signal.aborted || toast(error.message, { tone: "bad" });
  const older = () => read({ ...request, cursor }, signal).then((answer) => append(answer)?.focus(), failed);
  const more = button("Show older", older);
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
