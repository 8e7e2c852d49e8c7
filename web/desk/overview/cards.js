// The overview's numbers and lists.

import { h, s } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { age, badge, codeBlock, FRESHNESS_TONES, notice } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const MIB = 2 ** 20;

export function headline({ points, freshness, disputed, contributors }) {
  const [first, last] = [points[0], points.at(-1)];
  const change = (name) => {
    const by = last[name] - first[name];
    return by ? `${by > 0 ? "+" : "−"}${format.number(Math.abs(by))} in this range` : "No change in this range";
  };
  const old = freshness.stale + freshness.expired;
  const tiles = [
    ["Facts", last.facts, change("facts"), place.hrefOf("beliefs")],
    ["Notes", last.notes, change("notes"), place.hrefOf("notes")],
    ["Contributors", contributors, "People and sessions", place.hrefOf("canvas")],
    ["Stale or expired", old, old ? "Worth checking again" : "None to check", place.hrefOf("inbox")],
    ["In dispute", disputed, disputed ? "Waiting for a decision" : "None to decide", place.hrefOf("inbox")],
  ];
  return tiles.map(([label, amount, about, href]) =>
    h("a", { href }, h("span.soft.small", label), h("b.number", format.number(amount)), h("span.faint.small", about)),
  );
}

export function freshnessBars({ freshness, points }) {
  const total = points.at(-1).facts;
  if (!total) return h("p.faint", "There are no facts here.");
  return Object.entries(FRESHNESS_TONES).map(([name, tone]) => {
    const share = freshness[name] / total;
    const bar = s("rect", { width: `${share && Math.max(share * 100, 0.6)}%`, height: 8 });
    return h(
      "a.overview-share",
      { class: tone, href: place.hrefOf("beliefs", { freshness: name }) },
      h("span", name),
      h("b.number", format.number(freshness[name])),
      h("span.faint.number", share > 0 && share < 0.005 ? "<1%" : format.percent(share)),
      s("svg", { height: 8, "aria-hidden": true }, bar),
    );
  });
}

export function aboutUse({ use }) {
  if (!use) return notice("The record of use cannot be read. Health says why.", "warn");
  if (!use.since) return "Nothing is recorded yet. It begins when an agent first reads from Cairn.";
  const reach = `${format.count(use.sessions, "session")} read from Cairn in this range.`;
  return `${reach} The record has no gap since ${format.moment(use.since)}.`;
}

function source({ source: kind, place: where, project, lastSuccess, lastRun, problem }) {
  const state = problem ? badge("failed", "bad") : lastSuccess ? badge("ok", "good") : badge("not finished");
  return h(
    "li",
    h("div.row", h("b.stored", kind), h("span.mono.soft.grow.clip", { title: where }, where), state),
    h(
      "p.faint.small.stored",
      `${format.projectText(project)} · `,
      lastSuccess ? ["last success ", age(lastSuccess)] : "no success yet",
      problem && lastRun && [" · failed ", age(lastRun)],
    ),
    problem && notice(problem, "bad"),
  );
}

export function sourceList({ sources, nextCursor }) {
  if (!sources.length) {
    return [
      h("p.soft", "Nothing has been ingested. To bring in a repository's documents and history:"),
      codeBlock("cairn sync ."),
    ];
  }
  const ordered = sources.toSorted((one, other) => Boolean(other.problem) - Boolean(one.problem));
  return [
    h("ul.overview-sources", { tabindex: 0, "aria-label": "Sources" }, ordered.map(source)),
    nextCursor && notice(`Only the first ${format.number(sources.length)} are listed.`),
  ];
}

export function healthList(health, stats) {
  const row = (name, message, state) => h("div", h("dt", name), h("dd.soft.stored", message), h("dd", state));
  const components = Object.entries(health.components).map(([name, { ok, optional, message }]) =>
    row(name, message, ok ? badge("ok", "good") : badge(optional ? "limited" : "failing", optional ? "warn" : "bad")),
  );
  if (stats instanceof Error) return [h("dl.overview-health", components), notice(stats.message, "bad")];
  const { pending, model } = stats.indexing;
  const waiting = pending ? `${format.count(pending, "write")} to index` : "Up to date";
  const indexing = row(
    "indexing",
    model ? `${waiting}, with ${model}` : waiting,
    pending ? badge("working", "info") : badge("ok", "good"),
  );
  const size = (stats.bytes / MIB).toLocaleString(undefined, { maximumFractionDigits: 1 });
  return [
    h("dl.overview-health", components, indexing),
    h("p.faint.small", `Cairn ${health.version} · ${size} MiB stored`),
  ];
}
