// Ctrl-K: every command by name, a record by its id, or a search.

import { fill, h } from "../lib/dom.js";
import { switchTheme } from "../lib/frame.js";
import { bindings, keycaps } from "../lib/keys.js";
import { dialog } from "../lib/overlays.js";
import * as place from "../lib/place.js";

function commands(text) {
  const wanted = text.trim().toLowerCase();
  const all = [
    ...bindings()
      .filter(({ label }) => label.startsWith("Go to "))
      .reverse(),
    { label: "Switch theme", run: switchTheme },
  ];
  return [
    /^[fn]-\d+$/.test(wanted) && { label: `Open ${wanted}`, run: () => place.set({ open: wanted }) },
    ...all.filter(({ label }) => label.toLowerCase().includes(wanted)),
    wanted && { label: `Search for “${text.trim()}”`, run: () => place.go(place.hrefOf("search", { q: text.trim() })) },
  ].filter(Boolean);
}

export function showPalette() {
  const list = h("div.palette", { role: "listbox", id: "palette", "aria-label": "Commands" });
  let offered = [];
  let at = 0;
  const run = (command) => {
    shown.close();
    command.run();
  };
  const option = (command, index) =>
    h(
      "div",
      { role: "option", id: `palette-${index}`, "aria-selected": index === at, onclick: () => run(command) },
      h("span.grow.clip", command.label),
      keycaps(command.keys ?? []),
    );
  const draw = (next) => {
    offered = commands(input.value);
    at = (next + offered.length) % offered.length;
    fill(list, offered.map(option)).children[at].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `palette-${at}`);
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) draw(at + step);
    else run(offered[at]);
  };
  const input = h("input.input", {
    role: "combobox",
    "aria-label": "Command",
    "aria-controls": "palette",
    "aria-expanded": true,
    placeholder: "A view, an id, or words to search for",
    autofocus: true,
    oninput: () => draw(0),
    onkeydown,
  });
  const shown = dialog("Go to", h("div.field", input), list);
  draw(0);
}
