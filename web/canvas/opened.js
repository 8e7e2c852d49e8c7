// A pod, opened: all its facts a page at a time, and its lines in words.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { loader } from "../lib/loading.js";
import { dialog } from "../lib/overlays.js";
import { age, freshnessBadge, moreButton, notice, recordLink } from "../lib/parts.js";
import * as place from "../lib/place.js";
import { lineSample } from "./lines.js";
import { nameOf, total } from "./pod.js";

const FACTS_A_PAGE = 25;
const VERBS = {
  supersedes: ["Supersedes", "Superseded by"],
  disputes: ["Disputes", "Disputed by"],
  "rests-on": ["Rests on", "Supports"],
};

function factRow({ id, entity, attribute, value, freshness }) {
  const text = h("span.grow", h("span.faint.small.stored", `${entity} · ${attribute}`), h("span.stored", value));
  return h("li", recordLink(id, text, freshnessBadge(freshness)));
}

function facts(contributor, signal) {
  const region = h("div");
  const list = h("ul", { "aria-label": "Facts" });
  const ask = (cursor) => read({ kind: "pods", contributor, limit: FACTS_A_PAGE, cursor }, signal);
  const add = ({ pods: [pod] }) => {
    const rows = (pod?.facts ?? []).map(factRow);
    list.append(...rows);
    return rows;
  };
  const extend = async (cursor) => {
    const page = await ask(cursor);
    add(page)[0]?.firstChild.focus();
    return page.nextCursor;
  };
  const draw = (page) =>
    add(page).length
      ? [list, moreButton("Show more", page.nextCursor, extend)]
      : notice("None of its facts holds any more.");
  loader(region, { signal, fetch: () => ask(), draw })();
  return region;
}

function lineRow({ from, to, kind, count }, key, ongo) {
  const [verb, other] = from === key ? [VERBS[kind][0], to] : [VERBS[kind][1], from];
  const words = h("span.grow.clip", `${verb} `, h("b.stored", nameOf(other)));
  const amount = h("span.faint.small", format.count(count, "fact"));
  return h("li", h("button", { type: "button", onclick: () => ongo(other) }, lineSample(kind), words, amount));
}

/** Returns the dialog. `goTo(key)` shows another pod on the board. */
export function showPod(board, key, goTo) {
  const { pod, links } = board.items.get(key);
  const open = new AbortController();
  const ongo = (other) => {
    shown.close();
    place.set({ show: null }, { replace: true });
    goTo(other);
  };
  const about = h(
    "div.row",
    h("p.grow.soft.stored", format.count(total(pod), "fact"), pod.agent && ` · ${pod.agent}`, " · ", age(pod.lastAt)),
    h("a", { href: place.hrefOf("beliefs", { contributor: key }) }, "See them at the desk"),
  );
  const rows = links.toSorted((one, other) => other.count - one.count).map((link) => lineRow(link, key, ongo));
  const summary = h("summary", format.count(rows.length, "line"));
  const lines = rows.length > 0 && h("details", { open: rows.length <= 5 }, summary, h("ul", rows));
  const shown = dialog(nameOf(key), h("div.opened", about, lines, h("h3", "Facts"), facts(key, open.signal)));
  shown.addEventListener("close", () => open.abort());
  return shown;
}
