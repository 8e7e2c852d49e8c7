// One lesson, as the view and the note panel show it.

import { h, useStyle } from "../../lib/dom.js";
import { badge, recordLink } from "../../lib/parts.js";
import { byline, flags } from "../notes/listing.js";

await useStyle(import.meta.resolve("./lesson.css"));

// What `problem`, `cause` and `solution` are called, and the type's tone.
const TYPES = {
  fix: ["Problem", "Cause", "Fix", "good"],
  decision: ["Context", "Why", "Chosen", "info"],
  rule: ["Came up", "Why", "Rule", "past"],
};
const METHODS = {
  note: "a note",
  notes: "two notes",
  commit: "a commit",
  "pull-request": "a pull request",
  ci: "a CI run",
  conversation: "a conversation",
  review: "reviews",
};

function part(label, text, look) {
  return text && h("div", { class: look }, h("dt", label), h("dd.stored", text));
}

export function lessonParts(lesson) {
  const [problem, cause, solution, tone] = TYPES[lesson.type];
  const options = lesson.rejected.map((option) => h("li", option));
  const rejected = options.length > 0 && h("ul", options);
  const sources = lesson.sources.map((cited) => recordLink(cited.id, cited.source ?? cited.title ?? cited.id));
  sources[0].dataset.item = "";
  return [
    h(
      "div.row",
      badge(lesson.type, tone),
      lesson.title && h("h2.listing-title.stored", lesson.title),
      lesson.match === "signature" && badge("same error", "warn"),
      flags(lesson),
    ),
    h(
      "div.lesson-sides",
      h("dl", part(problem, lesson.problem), part(cause, lesson.cause)),
      h("dl", part(solution, lesson.solution, `lesson-answer ${tone}`), part("Rejected", rejected, "lesson-rejected")),
    ),
    byline(lesson, `From ${METHODS[lesson.method] ?? lesson.method}`, ...sources),
  ];
}
