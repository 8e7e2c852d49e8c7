// The reader: one note in any of its versions, or the differences between two.

import { read } from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import { sentence } from "../../lib/format.js";
import { bind } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import {
  badge,
  button,
  freshnessBadge,
  moreButton,
  newsButton,
  notice,
  segments,
  select,
  writeButton,
} from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty } from "../../lib/states.js";
import { byline, flags } from "../notes/listing.js";
import { citing, details, evidence } from "./details.js";
import { differences } from "./differences.js";
import { askToForget } from "./forgetting.js";
import { elements } from "./markup.js";

await useStyle(import.meta.resolve("./panel.css"));

const PAGE_BYTES = 200_000;
const LESSONS_MAX = 30;
const LOOKS = [
  [null, "Rendered"],
  ["source", "Source"],
];
const STATUSES = {
  superseded: () => "Another version has replaced this one.",
  scheduled: () => (place.isTravelling() ? "It did not hold yet at that time." : "It does not hold yet."),
  undone: () => "The session that wrote this version was undone.",
  forgotten: ({ reason }) => `Forgotten: ${reason}`,
};

// A link to another record leaves this one's version numbers in the URL, and they must not carry over.
place.watch(["open"], (names) => {
  if (!names.has("version") && !names.has("against")) place.set({ version: null, against: null }, { replace: true });
});

const numberOf = (name) => (place.get(name) ? Number(place.get(name)) : undefined);

async function whole(id, version, signal) {
  const content = await read({ kind: "read", id, version }, signal);
  for (let cursor = content.nextCursor; cursor; ) {
    const page = await read({ kind: "read", id, cursor }, signal);
    content.note.text += page.note.text;
    cursor = page.nextCursor;
  }
  return content;
}

async function fetchNote(id, signal) {
  const [version, against] = ["version", "against"].map(numberOf);
  const asked = { kind: "read", id, render: place.get("as") !== "source", maxBytes: PAGE_BYTES };
  try {
    const [content, other, lessons] = await Promise.all([
      against ? whole(id, version, signal) : read({ ...asked, version }, signal),
      against && whole(id, against, signal),
      id.startsWith("n-") && read({ kind: "lessons", noteId: id, limit: LESSONS_MAX }, signal),
    ]);
    return content.note ? { asked, content, other, lessons } : { missing: `${id} is not a note.` };
  } catch (error) {
    if (error.code !== "unknown-note") throw error;
    return { missing: error.message.replace(/^\w+: /, ""), isEarly: error.message.includes("knownAt") };
  }
}

function absence({ missing, isEarly }) {
  if (isEarly) return empty("history", "This note did not exist yet", "Cairn was told of it after that time.");
  const reset = () => place.set({ version: null, against: null });
  const isNumbered = place.get("version") || place.get("against");
  return empty(
    "notes",
    `No such ${isNumbered ? "version" : "note"}`,
    sentence(missing),
    isNumbered && button("Show the note", reset),
  );
}

function text({ asked, content }, signal) {
  const shown = h(asked.render ? "div.note-prose.stored" : "pre.note-source.stored", { tabindex: -1 });
  // A memo's line ends are meant; a document's are only where it was wrapped.
  shown.classList.toggle("note-memo", asked.render && !content.rendered.some((node) => node.kind === "heading"));
  const add = (page) => {
    const [first, ...rest] = page.rendered ?? [];
    const isTitle = page === content && first?.kind === "heading" && first.children.join() === page.note.title;
    shown.append(...(asked.render ? elements(isTitle ? rest : page.rendered) : [page.note.text]));
  };
  const more = moreButton("Read on", content.nextCursor, async (cursor) => {
    const page = await read({ ...asked, cursor }, signal);
    add(page);
    if (!page.nextCursor && more.contains(document.activeElement)) shown.focus({ preventScroll: true });
    return page.nextCursor;
  });
  add(content);
  return [shown, more];
}

function tools({ note, versions }, other) {
  const numbers = Array.from({ length: versions }, (_, at) => versions - at);
  const choice = (name, label, choices, value) =>
    select(choices, value, { name, "aria-label": label, onchange: ({ target }) => choose(name, target.value) });
  const choose = (name, value) =>
    place.set({ against: value === place.get("against") ? null : place.get("against"), [name]: value });
  const own = numbers.map((number) => [number, `Version ${number} of ${versions}`]);
  const others = numbers
    .filter((number) => number !== note.version)
    .map((number) => [number, `Against version ${number}`]);
  const looks = segments("Show as", LOOKS, place.get("as"), (as) => place.set({ as, against: null }));
  if (other) looks.choose(undefined);
  return h(
    "div.row.note-tools",
    looks,
    versions > 1 && choice("version", "Version", own, note.version),
    versions > 1 && choice("against", "Compare", [["", "Compare…"], ...others], other?.note.version),
  );
}

function reader(answer, forget, signal) {
  const { content, other, lessons } = answer;
  const { note, status, revisionReason } = content;
  const pair = other && [other.note, note].sort((one, another) => one.version - another.version);
  const canForget = ["live", "scheduled"].includes(status);
  return [
    h(
      "header.note-head",
      h("h2.stored", note.title ?? note.source ?? "Note"),
      byline(note, note.title && note.source, note.author),
      h(
        "div.row",
        note.freshness === "fresh" && status === "live" && freshnessBadge("fresh"),
        flags(note),
        badge(note.tier, null, { title: "Its tier" }),
        h("span.grow"),
        canForget && writeButton("Forget", forget, { look: "quiet danger", key: "F" }),
      ),
    ),
    STATUSES[status] && notice(STATUSES[status](content), "past"),
    note.reasons.map((reason) => notice(reason.message, "warn")),
    tools(content, other),
    revisionReason && h("p.small.soft.stored", `Revised because: ${revisionReason}`),
    pair ? differences(...pair) : text(answer, signal),
    evidence(note),
    details(content),
    citing(lessons),
  ];
}

export function mount(root, id, signal) {
  const region = h("div.stack.note-reader");
  const controls = () => [...region.querySelectorAll(".note-tools :is(button, select)")];
  const forget = () => askToForget(id, load);
  const gist = ({ content, lessons }) => JSON.stringify([content?.status, content?.versions, lessons?.lessons]);
  let shown = null;
  const draw = (answer) => {
    const [wasInside, at] = [root.contains(document.activeElement), controls().indexOf(document.activeElement)];
    shown = answer;
    news.offer(null);
    fill(region, answer.missing ? absence(answer) : reader(answer, forget, signal));
    if (wasInside) (controls()[at] ?? root.closest("aside")).focus({ preventScroll: true });
  };
  const load = loader(region, { signal, fetch: (mine) => fetchNote(id, mine), draw });
  const news = newsButton(load);
  const check = paced(async () => {
    const answer = await fetchNote(id, signal);
    if (!shown || gist(answer) === gist(shown)) return;
    if (shown.missing) await load();
    else news.offer("This note has changed");
  }, signal);
  const concerns = (event) => (event.noteId ?? event.note?.id) === id || event.undoneSession;
  live.onEvents((events) => events.some(concerns) && check(), signal);
  place.watch(["version", "against", "as"], load, signal);
  bind("F", "Forget the note", () => region.querySelector("[aria-keyshortcuts=F]")?.click(), signal);
  root.append(h("div", news, region));
  load();
}
