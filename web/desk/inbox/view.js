// The inbox: what needs a person.

import { isBlank, read } from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { keep, ownName } from "../../lib/kept.js";
import { bind } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced, successive } from "../../lib/loading.js";
import { moreButton, newsButton, segments, viewHead } from "../../lib/parts.js";
import { isReadOnly } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { empty, welcome } from "../../lib/states.js";
import { TABS } from "./choices.js";
import { concernsInbox, showCount } from "./count.js";
import { settled } from "./decisions.js";
import { List } from "./list.js";

await useStyle(import.meta.resolve("./view.css"));

const TYPES = Object.keys(TABS);
const PAGE = 50;
const IDS_MAX = 500;

function nameField() {
  if (isReadOnly()) return null;
  const oninput = ({ target }) => keep("name", target.value.trim() || null);
  const input = h("input.input", { value: ownName(), placeholder: "desk", maxlength: 80, size: 12, oninput });
  return h("label.row.soft.small", "Deciding as", input);
}

/** Marks the rows that somebody else decided or brought back. Returns the counts. */
async function recheck(list, signal) {
  let counts = null;
  for (let from = 0; !counts || from < list.rows.length; from += IDS_MAX) {
    await settled();
    const rows = list.rows.slice(from, from + IDS_MAX);
    const turns = rows.map((row) => row.turn);
    const ids = rows.map((row) => row.item.id);
    const answer = await read({ kind: "inbox", type: list.type, ids, limit: IDS_MAX }, signal);
    const waiting = new Map(answer.items.map((item) => [item.id, item]));
    counts = answer.counts;
    for (const row of rows.filter((each, index) => each.turn === turns[index])) {
      const item = waiting.get(row.item.id);
      if (item) {
        row.show(item);
        row.mark(null);
      } else if (!row.outcome && !answer.nextCursor) row.mark({ text: "Decided elsewhere", tone: "info" });
    }
  }
  list.showSelection();
  return counts;
}

function more(list, first, signal) {
  return moreButton("Show more", first.nextCursor, async (cursor) => {
    const answer = await read({ kind: "inbox", type: list.type, limit: PAGE, cursor }, signal);
    list.add(answer.items)[0]?.focus();
    list.changed();
    return answer.nextCursor;
  });
}

/** One tab's content. It keeps `onCounts` up to date, and offers what has arrived since. */
function tabContent(type, answer, { onCounts, news, signal }) {
  let unlisted = answer.counts[type] - answer.items.length;
  let listed = answer.items.length;
  const refresh = paced(async () => {
    const counts = await recheck(list, signal);
    const beyond = counts[type] - list.waiting.length;
    unlisted = Math.min(unlisted - (list.rows.length - listed), beyond);
    listed = list.rows.length;
    onCounts(counts);
    news.offer(beyond > Math.max(unlisted, 0) ? `${number(beyond - Math.max(unlisted, 0))} new` : null);
    if (!list.rows.length && (beyond > 0 || answer.isBlank)) news.firstChild.click();
  }, signal);
  const list = new List(type, refresh, signal);
  list.add(answer.items);
  live.onEvents((events) => concernsInbox(events) && refresh(), signal);
  if (answer.isBlank) return [welcome(), list];
  if (!answer.items.length) return [h("div.card", empty("check", TABS[type].none, TABS[type].about)), list];
  return [[h("p.soft", TABS[type].about), list.element, more(list, answer, signal)], list];
}

async function firstPage(signal) {
  const ask = (type) => read({ kind: "inbox", type, limit: PAGE }, signal);
  const chosen = TYPES.find((each) => each === place.get("tab"));
  let answer = await ask(chosen ?? TYPES[0]);
  const type = chosen ?? TYPES.find((each) => answer.counts[each]) ?? TYPES[0];
  if (!chosen && type !== TYPES[0]) answer = await ask(type);
  if (!place.isTravelling() && !Object.values(answer.counts).some(Boolean)) {
    answer.isBlank = await isBlank(signal);
  }
  return { type, answer };
}

export function mount(root, signal) {
  const tallies = Object.fromEntries(TYPES.map((type) => [type, h("span.inbox-tally.number")]));
  const labels = TYPES.map((type) => [type, [TABS[type].label, " ", tallies[type]]]);
  const tabs = segments("What waits", labels, place.get("tab"), (tab) => place.set({ tab }));
  const region = h("div.stack");
  const news = newsButton(() => load());
  const nextSignal = successive(signal);
  let shown = null;
  const onCounts = (counts) => {
    for (const type of TYPES) fill(tallies[type], number(counts[type])).classList.toggle("none", !counts[type]);
    showCount(counts);
  };
  const draw = ({ type, answer }) => {
    shown = type;
    const [content, list] = tabContent(type, answer, { onCounts, news, signal: nextSignal() });
    const isTyping = document.activeElement.matches("input:not([type=checkbox]), select, aside, aside *");
    news.offer(null);
    tabs.choose(type);
    onCounts(answer.counts);
    fill(region, content);
    if (!isTyping) list.rows[0]?.element.focus({ preventScroll: true });
    place.set({ tab: type }, { replace: true });
  };
  const load = loader(region, { signal, fetch: firstPage, draw });
  const turn = (step) => () => place.set({ tab: TYPES.at((TYPES.indexOf(shown) + step) % TYPES.length) });
  const onTab = () => {
    if (place.get("tab") === shown) return;
    // The old tab's keys must decide nothing while the new one loads.
    nextSignal();
    shown = place.get("tab");
    tabs.choose(shown);
    fill(region);
    load();
  };
  bind("h", "Previous tab", turn(-1), signal);
  bind("l", "Next tab", turn(1), signal);
  place.watch(["tab"], onTab, signal);
  fill(root, viewHead("Inbox", "What needs a person.", nameField()), h("div.inbox-tabs", tabs, news), region);
  load();
}
