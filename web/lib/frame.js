// What surrounds both pages: the mark, the connection's state, the theme, the person and the project.

import { ask } from "./api.js";
import { fill, h } from "./dom.js";
import { signOut } from "./entrance.js";
import { projectText } from "./format.js";
import { dropStartingWith, keep } from "./kept.js";
import { showShortcuts } from "./keys.js";
import * as live from "./live.js";
import { paced } from "./loading.js";
import { clearOverlays } from "./overlays.js";
import { button } from "./parts.js";
import { person } from "./person.js";
import * as place from "./place.js";

const STATES = { connecting: "Connecting", live: "Live", away: "Reconnecting" };

const RIGHTS = { read: "read only", admin: "admin" };

live.onReset((events) => {
  if (!events.length) return;
  clearOverlays();
  // These drafts start as a copy of a stored value.
  dropStartingWith("draft.supersede.");
});

/** Nothing where no token is required. */
export function signedIn() {
  if (!person.tokensRequired) return null;
  const where = [person.workspace, RIGHTS[person.rights]].filter(Boolean).join(" · ");
  const title = `${person.actor}, with ${person.rights} rights in the workspace ${person.workspace}`;
  return h(
    "div.signed-in",
    { role: "group", "aria-label": "Signed in" },
    h("span.initial", { "aria-hidden": true }, [...person.actor][0]),
    h("div.grow", { title }, h("b.clip", person.actor), h("span.clip.faint", where)),
    button("Sign out", signOut, { look: "quiet", icon: "leave", iconOnly: true }),
  );
}

export function brand() {
  const mark = h("img", { src: import.meta.resolve("../mark.svg"), alt: "", width: 24, height: 24 });
  const link = h("a.brand", { href: place.hrefOf("beliefs") }, mark, "Cairn");
  place.watch(place.EVERYWHERE, () => link.setAttribute("href", place.hrefOf("beliefs")));
  return link;
}

export function connectionState() {
  const shown = h("span.connection", { role: "status" });
  const show = (state) => {
    fill(shown, STATES[state]).dataset.state = state;
  };
  live.onState(show);
  show(live.state());
  return shown;
}

/** Switching to the system's own theme follows the system again. */
export function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (next === system) delete dataset.theme;
  else dataset.theme = next;
  keep("theme", dataset.theme ?? null);
}

export function themeButton() {
  return button("Switch theme", switchTheme, { look: "quiet", icon: "theme", iconOnly: true });
}

export function shortcutsButton() {
  return button("Keyboard shortcuts", showShortcuts, { look: "quiet", icon: "keyboard", iconOnly: true, key: "?" });
}

export function projectChoice() {
  const known = new Set();
  const choice = h("select.input", { "aria-label": "Project", onchange: () => place.set({ project: choice.value }) });
  const show = () => {
    const names = [...new Set([...known, place.get("project")])].filter(Boolean).sort();
    const isClear = new Set(names.map(projectText)).size === names.length;
    const options = names.map((name) => h("option", { value: name }, isClear ? projectText(name) : name));
    fill(choice, h("option", { value: "" }, "All projects"), options).value = place.get("project") ?? "";
  };
  const learn = (names) => {
    const before = known.size;
    for (const name of names.filter(Boolean)) known.add(name);
    if (known.size > before) show();
  };
  const load = paced(async () => learn((await ask({ kind: "projects" })).projects), new AbortController().signal, 3000);
  live.onEvents((events) => learn(events.map((event) => event.project)));
  live.onReset(() => {
    known.clear();
    show();
    load();
  });
  place.watch(["project"], show);
  show();
  load();
  return choice;
}
