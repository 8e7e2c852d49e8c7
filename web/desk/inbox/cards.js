// What each type of item shows.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import * as parts from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const { age, badge, outsiderBadge, recordLink } = parts;
const STAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const SOURCE = { told: "told by", observed: "observed with", inferred: "inferred from" };

const meta = (...content) => h("p.inbox-meta.faint.small", content);
const project = (name) => !place.get("project") && h("span.stored", format.projectText(name));
const slot = (fact) => h("h2.stored", h("span.soft", fact.entity), " ", fact.attribute);
const value = (fact) => h("p.inbox-text.stored", format.valueText(fact.value));

function source({ provenance }) {
  return h(
    "span.clip",
    { title: format.sourceText(provenance) },
    `${SOURCE[provenance.kind]} `,
    format.sourceText(provenance),
  );
}

function writer({ agent, session }) {
  const href = place.hrefOf("activity", { session });
  return session && h("a.stored", { href, title: `Session ${session}` }, agent ?? session);
}

function rival(belief, index) {
  const { current: fact, assurance, freshness } = belief;
  const sureness = fact.confidence !== null && h("span", `${format.percent(fact.confidence)} sure`);
  const marks = [
    parts.trustBadge(assurance.trust),
    freshness !== "fresh" && parts.freshnessBadge(freshness, belief.reasons),
  ];
  return h(
    "div.inbox-rival",
    value(fact),
    h("div", { "data-rival": index }),
    meta(recordLink(fact.id), source(fact), age(fact.assertedAt), sureness, marks),
  );
}

function dispute({ beliefs }) {
  const { current } = beliefs[0];
  return [h("div.row", slot(current), meta(project(current.project))), h("div.inbox-rivals", beliefs.map(rival))];
}

function fact(item, ...more) {
  const [{ current, freshness, reasons }] = item.beliefs;
  return [
    h("div.row", slot(current), freshness !== "fresh" && parts.freshnessBadge(freshness, reasons)),
    value(current),
    more,
    meta(recordLink(current.id), writer(item), source(current), project(current.project), age(current.assertedAt)),
  ];
}

function stale(item) {
  const reason = ({ message }) => h("p.inbox-reason.warn.small.stored", message.replace(STAMP, format.moment));
  return fact(item, item.beliefs[0].reasons.map(reason));
}

function unreviewed(item) {
  const { note } = item;
  if (!note) return fact(item);
  return [
    h("div.row", h("h2.stored", note.title ?? "A note"), outsiderBadge(note.outsider)),
    h("p.inbox-text.stored", item.excerpt),
    meta(recordLink(note.id), writer(item), project(note.project), age(note.recordedAt)),
  ];
}

function end({ id, name, class: kind }) {
  const shown = id?.startsWith("e-") ? parts.entityLink(name, id) : h("span.stored", name);
  return [shown, h("span.faint.small.inbox-plain", id ? kind : `new ${kind}`)];
}

function passage({ noteId, title, source: from, text, outsider }) {
  const cited = meta(recordLink(noteId), (title ?? from) && h("span.clip", title ?? from), outsiderBadge(outsider));
  return h("blockquote.inbox-passage", h("p.inbox-text.stored", text), cited);
}

function relation(item) {
  const { from, type, to, passages, reason, confidence } = item.proposal;
  const oninput = ({ target }) => {
    item.ends = { from: target.value.trim() || null };
  };
  const isUnnamed = reason === "starts-from-document" && from.id?.startsWith("n-");
  const sureness = confidence !== null && h("span.faint.small.inbox-plain", `${format.percent(confidence)} sure`);
  return [
    h("h2.row", end(from), badge([format.relationText(type), icon("arrow")], "info"), end(to), sureness),
    passages.map(passage),
    isUnnamed && parts.field(`The note's title names no ${from.class}. Which is meant?`, h("input.input", { oninput })),
  ];
}

function rule({ rule: { text, seen, sources, ...rest } }) {
  const cited = sources.map(({ id }) => recordLink(id));
  return [
    h("h2.inbox-text.stored", text),
    meta(h("span", seen), cited, project(rest.project), outsiderBadge(rest.outsider)),
  ];
}

export const CARDS = { disputes: dispute, stale, relations: relation, rules: rule, unreviewed };
