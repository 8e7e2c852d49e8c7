// What is known of the node at the centre, as text.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { badge, button, freshnessBadge, notice, recordLink } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { graphOf } from "./layout.js";
import { around, statesOf, swatch } from "./marks.js";

const ROWS = 12;
const TONES = { stale: "warn", expired: "warn", disputed: "bad" };

/** `unfolded` holds the titles of the sections that show all their rows. */
function section(title, rows, unfolded, ...after) {
  if (!rows.length) return null;
  const list = h("ul", unfolded.has(title) ? rows : rows.slice(0, ROWS));
  const unfold = ({ currentTarget }) => {
    unfolded.add(title);
    list.append(...rows.slice(ROWS));
    rows[ROWS].querySelector("a").focus();
    currentTarget.remove();
  };
  const more =
    list.children.length < rows.length && button(`Show all ${format.number(rows.length)}`, unfold, { look: "quiet" });
  return h(
    "section",
    { "aria-label": title },
    h("h3", title, " ", h("span.faint", format.number(rows.length))),
    list,
    more,
    after,
  );
}

function factRow({ current, freshness, reasons, disputedBy }) {
  const value = h("span.stored.graph-value", format.valueText(current.value));
  return h(
    "li",
    recordLink(current.id, h("span.mono.soft.stored", current.attribute), value),
    freshness !== "fresh" && freshnessBadge(freshness, reasons),
    disputedBy.length > 0 && badge("disputed", "bad"),
  );
}

function relationRows(related) {
  const { centre, edges } = graphOf(related);
  return edges
    .filter(({ hops }) => hops === 1)
    .map(({ relation, from, to }) => {
      const [isOut, type] = [from === centre, format.relationText(relation.type)];
      const wording = isOut ? type : relation.inverse ? format.relationText(relation.inverse) : `← ${type}`;
      const link = recordLink(
        relation.id,
        h("span.soft.small", wording),
        h("span.stored.graph-value", (isOut ? to : from).name),
      );
      return h(
        "li",
        link,
        statesOf(relation).map((state) => badge(state, TONES[state])),
      );
    });
}

function noteRow({ id, title, source }) {
  return h(
    "li",
    recordLink(
      id,
      h("span.stored.graph-value", title ?? source ?? id),
      title && source && h("span.faint.small.clip", source),
    ),
  );
}

const nameRow = ({ id, name }) => h("li", h("a", { href: around(id ?? name) }, h("span.stored", name)));

function facts(name, { beliefs, nextCursor }, unfolded) {
  const all =
    nextCursor && h("a.small", { href: place.hrefOf("beliefs", { entity: name }) }, "There are more in Beliefs");
  return section("Facts", beliefs.map(factRow), unfolded, all);
}

export function aboutNode({ related, entity, believed }, unfolded) {
  const { start, notes, mentions, notices } = related;
  const isNote = start.id.startsWith("n-");
  const head = h(
    "header",
    h(
      "p.soft.small",
      swatch(start.class),
      start.class,
      " · ",
      isNote ? recordLink(start.id, "Read the note") : h("span.id", start.id),
    ),
    h("h2.stored", start.name),
    entity?.description && h("p.soft.stored", entity.description),
    entity?.aliases.length > 0 && h("p.small.soft.stored", `Also called ${entity.aliases.join(", ")}`),
  );
  const relations = relationRows(related);
  const none = place.get("type") ? "It has no relation of this type." : "It has no relations yet.";
  return [
    head,
    facts(start.name, believed, unfolded),
    section("Relations", relations, unfolded) ?? h("p.faint", none),
    section(isNote ? "Related notes" : "Notes that mention it", notes.map(noteRow), unfolded),
    section("Mentions", mentions.map(nameRow), unfolded),
    notices.map((text) => notice(text)),
  ];
}

/** For a name that no entity has. */
export function aboutName({ name, believed, hits, similar }, unfolded) {
  const why = believed.beliefs.length
    ? "It has facts, but is not a defined entity, so it has no relations. "
    : "No entity has this name, and no fact here is about it. ";
  const pointedAt = believed.beliefs.filter(({ current }) => current.value.kind === "reference");
  const names = [...new Set(pointedAt.map(({ current }) => current.value.entity))];
  return [
    h("header", h("h2.stored", name), h("p.soft", why, h("code", "cairn define"), " makes it one.")),
    facts(name, believed, unfolded),
    section(
      "Refers to",
      names.map((each) => nameRow({ name: each })),
      unfolded,
    ),
    section("Notes that match the name", hits.map(noteRow), unfolded),
    section(
      "Entities with a similar name",
      similar.map((each) => nameRow({ name: each })),
      unfolded,
    ),
  ];
}
