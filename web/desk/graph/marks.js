// How classes and relations are marked, wherever they appear.

import { h } from "../../lib/dom.js";
import * as place from "../../lib/place.js";

// Fixed, so that a class has one colour in every graph. Any other takes one by its name.
const FAMILIES = [
  ["Service", "Application", "Product"],
  ["Host", "Domain", "Repository", "Project"],
  ["Person", "Organization", "Agent", "SoftwareAgent", "Role"],
  ["Container", "Commit", "PullRequest", "ActionRecord"],
  ["Error", "Issue", "Task", "Document", "Decision"],
  ["Technology", "Skill", "Topic", "File", "FileResource"],
];

export function colourOf(name) {
  const family = FAMILIES.findIndex((names) => names.includes(name));
  const at = family < 0 ? [...name].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % FAMILIES.length : family;
  return { "--class": `var(--series-${at + 1})` };
}

export const swatch = (name) => h("i.graph-swatch", { style: colourOf(name) });

/** Each is a word to show and a class to style by. */
export function statesOf({ derived, freshness, disputedBy }) {
  return [derived && "derived", freshness !== "fresh" && freshness, disputedBy.length && "disputed"].filter(Boolean);
}

/** The graph around another node, with the same hops and type. */
export function around(entity) {
  return place.hrefOf("graph", { entity, hops: place.get("hops"), type: place.get("type") });
}
