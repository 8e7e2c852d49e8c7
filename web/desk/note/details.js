// All that is known about a note, beside its text.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { codeBlock } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { lessonParts } from "../lessons/lesson.js";

const notesWith = (name, value) => value && h("a", { href: place.hrefOf("notes", { [name]: value }) }, value);

function validityText({ kind, staleAfterSeconds, command, ...rest }) {
  if (kind === "reverify") return `Check with ${command} after ${format.span(staleAfterSeconds)}`;
  if (kind === "ttl") return `Stale after ${format.span(staleAfterSeconds)}`;
  return rest.at && `Expires ${format.moment(rest.at)}`;
}

function section(title, content) {
  return h("section.stack.note-section", h("h3", title), content);
}

export function details({ note, endsAt }) {
  const pairs = [
    ["Source", notesWith("source", note.source)],
    ["Project", format.projectText(note.project)],
    ["Tags", note.tags.length > 0 && note.tags.map((tag) => [notesWith("tag", tag), " "])],
    ["Type", notesWith("type", note.type)],
    ["Author", notesWith("author", note.author)],
    ["Thread", notesWith("thread", note.thread)],
    ["Trust", (note.trust ?? "unverified").replace("-", " ")],
    ["Confidence", note.confidence !== null && format.percent(note.confidence)],
    ["Validity", validityText(note.validity)],
    ["True from", format.moment(note.at)],
    ["Until", endsAt && format.moment(endsAt)],
    ["Recorded", `${format.moment(note.recordedAt)} by ${note.actor}`],
    ["Used by", note.use?.sessions > 0 && format.count(note.use.sessions, "session")],
    ["Size", `${format.count(note.bytes, "byte")}, ${format.count(note.passages, "passage")}`],
    ...Object.entries(note.metadata),
  ];
  const shown = pairs
    .filter(([, value]) => value)
    .map(([name, value]) => [h("dt.stored", name), h("dd.stored", value)]);
  return section("Details", h("dl.note-details", shown));
}

export function evidence({ evidence }) {
  const cited = evidence.map(({ path, quote, lines, captured = {} }) => {
    const [first, last] = lines ?? captured.lines ?? [];
    const where = first ? `${path}:${first}${last > first ? `–${last}` : ""}` : path;
    const text = captured.text ?? quote;
    const commit = captured.commit && h("span.faint", ` at ${captured.commit.slice(0, 7)}`);
    return [h("p.mono.stored", where, commit), text && codeBlock(text)];
  });
  return cited.length > 0 && section("Evidence", cited);
}

export function citing({ lessons, nextCursor }) {
  const shown = lessons.map((lesson) => h("article.note-lesson", lessonParts(lesson)));
  const rest = nextCursor && h("p.small.faint", "Only the latest are shown.");
  return shown.length > 0 && section("Lessons that cite it", [shown, rest]);
}
