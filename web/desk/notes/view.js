// The latest notes.

import { h, useStyle } from "../../lib/dom.js";
import { badge, button, recordLink, select, viewHead } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty } from "../../lib/states.js";
import { byline, flags, listing } from "./listing.js";

await useStyle(import.meta.resolve("./view.css"));

const PAGE = 30;
const TYPING_MS = 250;
const TYPED = { source: "Source begins with", tag: "Tag", type: "Type", author: "Author", thread: "Thread" };
const NAMES = [...Object.keys(TYPED), "tier"];
const TIERS = [
  ["", "Any tier"],
  ["episodic", "Episodic"],
  ["semantic", "Semantic"],
  ["procedural", "Procedural"],
];

function request() {
  const { source, tag, ...rest } = Object.fromEntries(NAMES.map((name) => [name, place.get(name) ?? undefined]));
  return { kind: "recent", limit: PAGE, filter: { ...rest, sourcePrefix: source, tags: tag && [tag] } };
}

function filters(signal) {
  let timer = null;
  const apply = () => {
    const values = Object.fromEntries(controls.map((control) => [control.name, control.value.trim()]));
    if (!signal.aborted) place.set(values, { replace: true });
  };
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING_MS);
  };
  const controls = [
    ...Object.entries(TYPED).map(([name, label]) =>
      h("input.input", { type: "search", name, placeholder: label, "aria-label": label, oninput }),
    ),
    select(TIERS, "", { name: "tier", "aria-label": "Tier", onchange: apply }),
  ];
  const show = () => {
    for (const control of controls) {
      const value = place.get(control.name) ?? "";
      if (control.value.trim() !== value) control.value = value;
    }
  };
  place.watch(NAMES, show, signal);
  show();
  return h("div.row.notes-filters", { role: "group", "aria-label": "Filters" }, controls);
}

function row(note) {
  const link = recordLink(note.id, note.title ?? h("span.notes-excerpt.notes-memo", note.text));
  link.classList.add("notes-link", "stored", note.title ? "listing-title" : "grow");
  link.dataset.item = "";
  const tags = note.tags.map((tag) => `#${tag}`).join(" ");
  const version = note.version > 1 && `version ${note.version}`;
  return [
    h("div.row", link, flags(note), note.tier !== "episodic" && badge(note.tier)),
    note.title && h("p.notes-excerpt.stored", note.text),
    byline(note, h("span.id", note.id), version, note.source, note.type, note.author, tags),
  ];
}

export function mount(root, signal) {
  const clear = () => {
    place.set(Object.fromEntries(NAMES.map((name) => [name, null])));
    root.querySelector("input").focus();
  };
  const none = () => {
    if (NAMES.some(place.get)) {
      return empty("search", "No notes match", "Every filter must hold.", button("Clear the filters", clear));
    }
    if (place.isTravelling()) return empty("notes", "No notes at that time", "Choose a later time, or return to now.");
    return empty("notes", "No notes here yet", "Add one with cairn remember, or a whole folder with cairn ingest.");
  };
  root.classList.add("listing-page");
  root.append(viewHead("Notes", "Memos, documents and conversations, the latest first."), filters(signal));
  const concerns = (event) => event.noteId || event.note || event.undoneSession;
  listing(root, signal, { request, items: "notes", names: NAMES, row, none, concerns });
}
