// A hit's score, taken apart.

import { h } from "../../lib/dom.js";

// Each part's label, its colour, and what it means.
const PARTS = {
  keywords: ["Keywords", 1, "It has the words of the query; rare ones count more"],
  meaning: ["Meaning", 2, "It is similar in meaning"],
  thread: ["Its thread", 4, "The thread that it is in matches"],
  neighbours: ["Nearby turns", 5, "The notes just before and after it match"],
  date: ["Date", 6, "It is from a time that the query names"],
  author: ["Author", 6, "The query names its author"],
  identifier: ["Exact identifier", 3, "It has an identifier of the query"],
  project: ["Project", 0, "It is shared, or from another project"],
  tier: ["Procedural", 6, "Use has made it count in every project"],
  markedWrong: ["Marked wrong", 0, "Somebody marked it as wrong"],
  standing: ["Doubted or outdated", 0, "Its confidence is low, or its status is outdated"],
  graph: ["Graph", 5, "A relation leads to it"],
  rerank: ["Reranker", 4, "A second model read it together with the query"],
};

function colour(name) {
  const series = PARTS[name]?.[1];
  return { background: series ? `var(--series-${series})` : "var(--line-strong)" };
}

/** The bar's length is the score as a share of the best one. */
export function whyRanked({ score, explanation: { parts } }, best) {
  const gains = parts.filter((part) => part.points > 0);
  const bar = gains.map((part) => h("i", { style: { ...colour(part.name), "flex-grow": 1000 * part.points } }));
  const lines = parts.map(({ name, points, factor }) => {
    const [label, , title] = PARTS[name] ?? [name];
    const amount = factor ? `× ${factor.toFixed(2)}` : `+ ${points.toFixed(2)}`;
    return h("li", { title }, h("i", { style: colour(name) }), h("span.grow", label), h("span.number", amount));
  });
  const filled = h("span", { style: { width: `${Math.min(100, (100 * score) / best)}%` } }, bar);
  return h(
    "div.search-why",
    { role: "group", "aria-label": "Why it ranks here" },
    h("div.search-score", h("span.search-bar", filled), h("b.number", h("span.unseen", "Score "), score.toFixed(2))),
    h("ul", lines),
  );
}
