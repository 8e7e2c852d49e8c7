// Two versions of a note, by line and, within changed lines, by word.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { button, notice } from "../../lib/parts.js";
import { changes } from "./diff.js";

const CONTEXT_LINES = 2;
const LINES_A_PAGE = 400;
// A longer change is a rewrite, in which single words tell nothing.
const WORDED_CHARS_MAX = 20_000;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}_]+|[^\S\n]+|./gsu;
const FIELDS = ["title", "source", "tags", "type", "author", "thread", "status", "confidence", "validity", "metadata"];
const SIGNS = { del: "−", ins: "+" };

function line(number, content, tag) {
  const text = h(tag ?? "span", { class: "stored" }, content);
  return h("div.note-line", { class: tag && `note-${tag}` }, h("span", String(number)), h("span", SIGNS[tag]), text);
}

/** Lines again, with the words in these ranges marked. */
function withMarks(words, ranges) {
  const lines = [[]];
  let at = 0;
  for (const [start, stop] of [...ranges, [words.length, words.length]]) {
    for (const [isChanged, run] of [words.slice(at, start), words.slice(start, stop)].entries()) {
      for (const [nth, text] of run.join("").split("\n").entries()) {
        if (nth) lines.push([]);
        if (text) lines.at(-1).push(isChanged ? h("mark", text) : text);
      }
    }
    at = stop;
  }
  return lines;
}

function worded(removed, added) {
  const texts = [removed.join("\n"), added.join("\n")];
  if (texts.some((text) => !text || text.length > WORDED_CHARS_MAX)) return [removed, added];
  const [old, fresh] = texts.map((text) => text.match(WORD));
  const found = changes(old, fresh);
  const gone = found.map(({ from, to }) => [from, to]);
  const come = found.map(({ start, stop }) => [start, stop]);
  return [withMarks(old, gone), withMarks(fresh, come)];
}

function* rows(before, after, found) {
  let at = 0;
  const end = { start: after.length, isEnd: true };
  for (const [nth, { from, to, start, stop, isEnd }] of [...found, end].entries()) {
    const [lead, trail] = [nth ? CONTEXT_LINES : 0, isEnd ? 0 : CONTEXT_LINES];
    const skipped = start - at - lead - trail;
    for (const skipFrom = at + lead; at < start; at += 1) {
      if (skipped > 1 && at === skipFrom) {
        yield h("div.note-gap", `${format.count(skipped, "line")} unchanged`);
        at += skipped - 1;
      } else yield line(at + 1, after[at]);
    }
    if (isEnd) return;
    const [removed, added] = worded(before.slice(from, to), after.slice(start, stop));
    for (const [offset, content] of removed.entries()) yield line(from + offset + 1, content, "del");
    for (const [offset, content] of added.entries()) yield line(start + offset + 1, content, "ins");
    at = stop;
  }
}

function fieldChanges(old, fresh) {
  const said = (value) => (typeof value === "string" ? value : value === null ? "none" : JSON.stringify(value));
  return FIELDS.map((name) => [name, said(old[name] ?? null), said(fresh[name] ?? null)])
    .filter(([, was, is]) => was !== is)
    .map(([name, was, is]) => h("p.small.stored", h("span.faint", `${name}: `), h("del", was), " → ", is));
}

export function differences(old, fresh) {
  const [before, after] = [old, fresh].map((note) => note.text.split("\n"));
  const found = changes(before, after);
  if (!found.length) return [fieldChanges(old, fresh), notice("The text is the same in both versions.")];
  const sum = (size) => found.reduce((total, change) => total + size(change), 0);
  const added = format.count(
    sum(({ start, stop }) => stop - start),
    "line",
  );
  const summary = `From version ${old.version} to ${fresh.version}: ${added} added, ${format.number(sum(({ from, to }) => to - from))} removed.`;
  const lines = h("div.note-diff.mono", { tabindex: -1 });
  const source = rows(before, after, found);
  let next = source.next();
  const extend = () => {
    for (let count = 0; count < LINES_A_PAGE && !next.done; count += 1, next = source.next()) lines.append(next.value);
    if (next.done && document.activeElement === more) lines.focus({ preventScroll: true });
    more.hidden = next.done;
  };
  const more = button("Show more", extend);
  extend();
  return [h("p.small.soft", summary), fieldChanges(old, fresh), lines, more];
}
