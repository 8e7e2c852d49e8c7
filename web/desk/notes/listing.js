// A list that grows by pages and never moves by itself, as search, notes and lessons have.

import { isBlank, read } from "../../lib/api.js";
import { h, useStyle } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { bindList } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import {
  age,
  badge,
  freshnessBadge,
  moreButton,
  newsButton,
  notice,
  outsiderBadge,
  trustBadge,
} from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { welcome } from "../../lib/states.js";

await useStyle(import.meta.resolve("./listing.css"));

const PAGES_RESTORED_MAX = 10;

/** Only what sets a note, a hit or a lesson apart from the usual. */
export function flags(item) {
  return [
    item.freshness !== "fresh" && freshnessBadge(item.freshness, item.reasons),
    item.disputedBy && badge("disputed", "bad"),
    item.markedWrong && badge("marked wrong", "bad"),
    item.status && badge(h("span.clip", item.status)),
    outsiderBadge(item.outsider),
    trustBadge(item.trust),
  ];
}

/** The quiet line under an item. */
export function byline(item, ...parts) {
  const project = (!item.project || item.project !== place.get("project")) && format.projectText(item.project);
  const shown = [...parts, project].filter(Boolean).map((part) => h("span.clip", part));
  return h("div.listing-byline", shown, age(item.at));
}

/**
 * `request()` is what to read, `items` the field that lists, and `names` the URL's parameters that change it.
 * `head(page)` goes above the rows, and `none()` stands for them. `concerns(event)` tells which events may change it.
 */
export function listing(root, signal, { request, items, names, row, head, none, concerns }) {
  const region = h("div.stack");
  const news = newsButton(async () => {
    await load();
    region.querySelector("[data-item]")?.focus();
  });
  const gist = (page) => JSON.stringify(page[items].map((item) => [item.id, item.version, item.freshness, item.at]));
  const rows = (page) => page[items].map((item) => h("li.listing-row", { "data-id": item.id }, row(item, shown.first)));
  let shown = null;

  function markOpen() {
    for (const each of region.querySelectorAll(".listing-row")) {
      each.classList.toggle("open", each.dataset.id === place.get("open"));
    }
  }

  function more(list, asked, pages) {
    let count = pages.length;
    return moreButton("Show more", pages.at(-1).nextCursor, async (cursor) => {
      const page = await read({ ...asked, cursor }, signal);
      if (!list.isConnected) return;
      const added = rows(page);
      list.append(...added);
      added[0]?.querySelector("[data-item]").focus();
      count += 1;
      place.set({ pages: count }, { replace: true });
      return page.nextCursor;
    });
  }

  async function fetch(mine) {
    const asked = request();
    const pages = [await read(asked, mine)];
    while (pages.length < Math.min(Number(place.get("pages")), PAGES_RESTORED_MAX) && pages.at(-1).nextCursor) {
      pages.push(await read({ ...asked, cursor: pages.at(-1).nextCursor }, mine));
    }
    return { asked, pages, isFirstUse: !pages[0][items].length && (await isBlank(mine)) };
  }

  function draw({ asked, pages, isFirstUse }) {
    const [first] = pages;
    shown = { asked, first, isFirstUse, gist: gist(first) };
    news.offer(null);
    if (isFirstUse) return welcome();
    const list = h("ol.card.listing", pages.map(rows));
    const notices = (first.notices ?? []).map((text) => notice(text));
    queueMicrotask(markOpen);
    if (!first[items].length) return [notices, none()];
    return [head?.(first), notices, list, more(list, asked, pages)];
  }

  const load = loader(region, { signal, fetch, draw });
  const check = paced(async () => {
    const before = shown;
    if (!before) return;
    const isSame = !before.isFirstUse && gist(await read(before.asked, signal)) === before.gist;
    if (shown !== before) return;
    if (!isSame && !region.querySelector(".listing")) await load();
    else news.offer(isSame ? null : "Show what has changed");
  }, signal);
  live.onEvents((events) => (shown?.isFirstUse || events.some(concerns)) && check(), signal);
  const restart = () => {
    place.set({ pages: null }, { replace: true });
    load();
  };
  place.watch(names, restart, signal);
  place.watch(["open"], markOpen, signal);
  bindList(region, "[data-item]", signal);
  root.append(h("div", news, region));
  load();
  return restart;
}
