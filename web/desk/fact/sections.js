// The parts of the fact panel.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import * as parts from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const RESERVED = "cairn.";
const STATUS_TONES = {
  live: "good",
  scheduled: "info",
  retracted: "bad",
  undone: "bad",
  purged: "bad",
  unrecorded: "past",
};
const STATUS_WORDS = { unrecorded: "not yet known", purged: "erased" };
const DONE = { asserted: "Stated", confirmed: "Confirmed", ended: "Ended", retracted: "Retracted", undone: "Undo" };

/** A relation, or a definition of the graph, which only its own request kinds can state. */
export const isReserved = (fact) => fact.attribute.startsWith(RESERVED);

function statusBadge(status) {
  return parts.badge(STATUS_WORDS[status] ?? status, STATUS_TONES[status]);
}

export function section(title, ...content) {
  return h("section.fact-section", { "aria-label": title }, h("h3", title), content);
}

export function headline({ fact, status, belief, supersededBy }) {
  const { value } = fact;
  const text = format.valueText(value);
  const shown = value.kind === "reference" ? parts.entityLink(value.entity) : text;
  return h(
    "header.fact-head",
    h("h2", parts.entityLink(fact.entity), h("span.soft.stored", fact.attribute)),
    h("p.fact-value.stored", { class: text.length > 120 && "fact-long" }, shown),
    h(
      "div.row",
      belief ? parts.freshnessBadge(belief.freshness) : statusBadge(status),
      belief?.disputedBy.length > 0 && parts.badge("disputed", "bad"),
      parts.assuranceBadge(fact.provenance.kind),
      belief && parts.trustBadge(belief.assurance.trust),
      status === "superseded" && supersededBy && h("span.small.soft", "Replaced by ", parts.recordLink(supersededBy)),
    ),
  );
}

export function warnings({ belief }) {
  const wrong = belief?.markedWrong;
  return [
    belief?.reasons.map(({ kind, message }) => parts.notice(message, kind === "expired" ? "bad" : "warn")),
    wrong && parts.notice(`Marked as wrong by ${format.count(wrong.sessions, "session")}: ${wrong.reason}`, "bad"),
  ];
}

function validityText({ kind, at, staleAfterSeconds, command }) {
  if (kind === "until-superseded") return "Fresh until it is replaced";
  if (kind === "expires") return `Expires on ${format.moment(at)}`;
  return [
    `Stale ${format.span(staleAfterSeconds)} after its last check`,
    command && [". Check with ", h("code", command)],
  ];
}

function source({ kind, by, command, from }) {
  if (kind === "told") return ["Told by ", h("a", { href: place.hrefOf("beliefs", { contributor: by }) }, by)];
  return kind === "observed"
    ? ["Observed with ", h("code", command)]
    : `Inferred from ${format.count(from.length, "premise")}`;
}

export function details({ fact, belief, session }) {
  const { from, to } = belief?.effective ?? { from: fact.validFrom, to: fact.validTo };
  const rows = [
    ["Source", source(fact.provenance)],
    ["Confidence", fact.confidence !== null && format.percent(fact.confidence)],
    ["Validity", validityText(fact.validity)],
    [belief ? "True" : "Stated as true", `From ${format.moment(from)}${to ? ` to ${format.moment(to)}` : ""}`],
    ["Project", fact.project ?? "Shared by all projects"],
    ["Session", session && h("a", { href: place.hrefOf("activity", { session }) }, session)],
    ["Replaces", fact.supersedes && parts.recordLink(fact.supersedes)],
    ["Renamed from", fact.movedFrom && parts.recordLink(fact.movedFrom.factId)],
  ];
  const given = rows.filter(([, value]) => value);
  return h(
    "dl.fact-details",
    given.map(([name, value]) => [h("dt", name), h("dd.stored", value)]),
  );
}

export function evidence(cited) {
  const item = ({ path, lines, quote, captured = {} }) => {
    const [range, text] = [lines ?? captured.lines, quote ?? captured.text];
    const where = h("code.grow.stored", path, range && `:${[...new Set(range)].join("–")}`);
    const origin = [captured.branch, captured.commit?.slice(0, 8)].filter(Boolean).join(" · ");
    return h(
      "div.fact-evidence",
      h("div.row", where, h("span.faint.small.stored", origin)),
      text && h("pre.stored", text),
    );
  };
  return cited.length > 0 && section("Evidence", cited.map(item));
}

function relative({ id, status, fact, note, freshness }) {
  const title = fact ? format.valueText(fact.value).slice(0, 200) : (note?.title ?? note?.source ?? "A note");
  const about = fact ? `${fact.entity} · ${fact.attribute} · ${format.sourceText(fact.provenance)}` : "Note";
  const link = parts.recordLink(
    id,
    h("span.grow", h("span.clip.stored", title), h("span.clip.stored.faint.small", h("span.id", id), ` ${about}`)),
    freshness ? parts.freshnessBadge(freshness) : statusBadge(status),
  );
  return h("li", link);
}

export function relatives(title, { items, total }) {
  const more = total > items.length && h("p.faint.small", `And ${format.number(total - items.length)} more.`);
  return total > 0 && section(title, h("ul.fact-relatives", items.map(relative)), more);
}

export function record({ fact, amendments }) {
  const first = { kind: "asserted", recordedAt: fact.assertedAt, provenance: fact.provenance };
  const item = ({ kind, recordedAt, provenance, reason, reviewed, undone, at }) => {
    const said = [at && `As of ${format.moment(at)}`, reason ?? (provenance && format.sourceText(provenance))];
    return h(
      "li",
      h("b", reviewed ? "Reviewed" : (DONE[kind] ?? kind)),
      h("span.grow.soft.stored", said.filter(Boolean).join(": "), undone && [" ", parts.badge("undone")]),
      h("time.faint.small", { datetime: recordedAt }, format.moment(recordedAt)),
    );
  };
  return section("Record", h("ol.fact-record", [first, ...amendments].map(item)));
}
