// The access log, and the latest stamps on it.

import { ask } from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { bindList } from "../../lib/keys.js";
import { loader } from "../../lib/loading.js";
import { age, badge, button, field, moreButton, recordLink, viewHead } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty } from "../../lib/states.js";

await useStyle(import.meta.resolve("./view.css"));

const PAGE = 50;
const IDS_SHOWN = 5;
const TYPED = { actor: "Who", kind: "Request", id: "Id", token: "Token id" };
const TIMES = { since: "From", until: "Before" };
const NAMES = Object.keys({ ...TYPED, ...TIMES });
const CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function request() {
  const filter = Object.fromEntries(NAMES.filter(place.get).map((name) => [name, place.get(name)]));
  const known = place.get("knownAt");
  if (known && !(Date.parse(filter.until) < Date.parse(known))) filter.until = known;
  return { kind: "accesses", limit: PAGE, filter };
}

function filters(signal) {
  const fields = Object.entries({ ...TYPED, ...TIMES }).map(([name, label]) => {
    const isTime = name in TIMES;
    const onchange = () => {
      const value = input.value.trim();
      place.set({ [name]: value && isTime ? new Date(value).toISOString() : value }, { replace: true });
    };
    const input = h("input.input", { type: isTime ? "datetime-local" : "search", name, onchange });
    const show = () => {
      const value = place.get(name) ?? "";
      const text = value && isTime ? format.localTime(value) : value;
      if (input.value !== text) input.value = text;
    };
    place.watch([name], show, signal);
    show();
    return field(label, input);
  });
  return h("div.audit-filters", { role: "group", "aria-label": "Filters" }, fields);
}

function ids(entry) {
  const more = Math.max(entry.ids.length - IDS_SHOWN, 0) + (entry.moreIds ?? 0);
  const link = (id) => (/^[fn]-/.test(id) ? recordLink(id, h("span.id", id)) : h("span.id", id));
  const rest = h("span.faint", { title: entry.ids.slice(IDS_SHOWN).join(" ") }, `${format.number(more)} more`);
  return h("div.audit-ids", entry.ids.slice(0, IDS_SHOWN).map(link), more > 0 && rest);
}

/** Narrows the list to one value. The row will be gone, so the focus moves to the filter. */
function only(name, value) {
  const onclick = () => document.querySelector(`.audit-filters [name="${name}"]`).focus();
  return h("a.stored", { href: place.href({ [name]: value }), onclick }, value);
}

function row(entry) {
  const when = h("time.soft", { datetime: entry.at }, CLOCK.format(new Date(entry.at)));
  if (entry.kind === "gap") {
    const lost = entry.lost ? format.count(entry.lost, "request") : "An unknown number of requests";
    return h(
      "li.audit-row",
      { tabindex: -1 },
      when,
      h("div.audit-gap", badge("gap", "warn"), `${lost} went unrecorded`),
    );
  }
  const through = [entry.token, entry.door === "mcp" && "MCP"].filter(Boolean).join(" · ");
  const outcome = entry.outcome !== "ok" && badge(entry.outcome, entry.outcome === "replayed" ? null : "bad");
  return h(
    "li.audit-row",
    { tabindex: -1 },
    when,
    h("div.audit-cell", entry.actor ? only("actor", entry.actor) : "Nobody", h("span.faint.small", through)),
    h("div.audit-cell", only("kind", entry.request), outcome),
    ids(entry),
  );
}

function stamps(latest) {
  const line = (stamp) => {
    const heads = `${format.count(stamp.events, "event")} and ${format.count(stamp.links, "link")} of this log`;
    return h("li", age(stamp.at), h("span.stored", stamp.authority), h("span.soft", heads));
  };
  const about = latest.length
    ? "Run cairn verify to check both chains against them."
    : "None yet. With cairn anchor, an authority vouches for both chains, so that a rewrite shows.";
  const list = latest.length > 0 && h("ol", latest.map(line));
  return h("section.card.padded.audit-stamps", h("h2", "Latest stamps"), list, h("p.faint.small", about));
}

function ending(list, asked, first, signal) {
  const pruned = h("p.faint.small");
  const reach = ({ nextCursor, prunedThrough }) => {
    fill(pruned, prunedThrough && `Entries up to ${format.moment(prunedThrough)} have passed their retention.`);
    pruned.hidden = Boolean(nextCursor);
    return nextCursor;
  };
  const extend = async (cursor) => {
    const page = await ask({ ...asked, cursor }, signal);
    const added = page.entries.map(row);
    list.append(...added);
    (added[0] ?? list.lastChild)?.focus();
    return reach(page);
  };
  return [moreButton("Show more", reach(first), extend), pruned];
}

export function mount(root, signal) {
  const region = h("div.stack");
  const clear = () => {
    place.set(Object.fromEntries(NAMES.map((name) => [name, null])));
    root.querySelector("input").focus();
  };
  const none = () =>
    NAMES.some(place.get)
      ? empty("search", "No requests match", "Every filter must hold.", button("Clear the filters", clear))
      : empty("audit", "No requests recorded", "With CAIRN_ACCESS_DAYS=0 none ever is.");
  const fetch = async (mine) => {
    const asked = request();
    return { asked, page: await ask(asked, mine) };
  };
  const draw = ({ asked, page }) => {
    const list = h("ol.card.audit-list", { "aria-label": "Requests" }, page.entries.map(row));
    const isEmpty = !page.entries.length && !page.nextCursor;
    return [stamps(page.stamps), isEmpty ? none() : list, ending(list, asked, page, signal)];
  };
  const load = loader(region, { signal, fetch, draw });
  // Not live: looking at this log adds to it.
  const head = viewHead("Audit", "Who asked what in this workspace, the latest first.", button("Refresh", load));
  root.classList.add("audit-page");
  root.append(head, filters(signal), region);
  place.watch(NAMES, load, signal);
  bindList(region, ".audit-row", signal);
  load();
}
