// What went wrong before and what fixed it, what was decided, and the rules that reviews repeat.

import { h } from "../../lib/dom.js";
import { bind } from "../../lib/keys.js";
import { button, segments, viewHead } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty } from "../../lib/states.js";
import { listing } from "../notes/listing.js";
import { lessonParts } from "./lesson.js";

const PAGE = 20;
// A longer log stays out of the URL, which a server would refuse.
const URL_CHARS_MAX = 4000;
const TYPES = [
  [null, "All"],
  ["fix", "Fixes"],
  ["decision", "Decisions"],
  ["rule", "Rules"],
];

function none(query) {
  if (query)
    return empty("search", "This has not been met before", "No lesson has this error, or enough of its words.");
  if (place.isTravelling())
    return empty("lessons", "No lessons at that time", "Choose a later time, or return to now.");
  const how = "Lessons are mined from notes, commits, pull requests and conversations that tell of a fix or a choice.";
  return empty("lessons", place.get("type") ? "No lessons of this type" : "No lessons yet", how);
}

export function mount(root, signal) {
  let query = place.get("q") ?? "";
  const match = (event) => {
    event?.preventDefault();
    query = box.value.trim();
    const q = encodeURIComponent(query.toWellFormed()).length <= URL_CHARS_MAX ? query : "";
    isOwnChange = true;
    place.set({ q });
    isOwnChange = false;
    reload();
  };
  let isOwnChange = false;
  const box = h("textarea.input", {
    "aria-label": "An error or a question",
    placeholder: "Paste an error or a log to see whether it was met before",
    spellcheck: "false",
    value: query,
    oninput: (event) => (event.inputType === "insertFromPaste" || (query && !box.value)) && match(),
    onkeydown: (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && match(event),
  });
  const types = segments("Type", TYPES, place.get("type"), (type) => place.set({ type }));
  const past = place.isTravelling() && "Those of notes that were edited or forgotten since are not shown.";
  root.classList.add("listing-page");
  root.append(
    viewHead("Lessons", past || "What went wrong before and what fixed it; what was decided, and why.", types),
    h("form.lessons-paste", { onsubmit: match }, box, button("Match", null, { look: "primary", type: "submit" })),
  );
  const reload = listing(root, signal, {
    request: () => ({ kind: "lessons", query: query || undefined, type: place.get("type") ?? undefined, limit: PAGE }),
    items: "lessons",
    names: ["type"],
    row: lessonParts,
    none: () => none(query),
    concerns: (event) => event.lessons || event.noteId || event.undoneSession,
  });
  const follow = () => {
    if (isOwnChange) return;
    query = place.get("q") ?? "";
    box.value = query;
    reload();
  };
  place.watch(["q"], follow, signal);
  place.watch(["type"], () => types.choose(place.get("type")), signal);
  bind("e", "Paste an error", () => box.focus(), signal);
}
