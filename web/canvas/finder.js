// Finds a pod by its name or agent.

import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { bind } from "../lib/keys.js";
import { keycap } from "../lib/parts.js";
import { iconOf, nameOf, total } from "./pod.js";

const SHOWN_MAX = 8;

export function finder(board, onfound) {
  let matches = [];
  let at = 0;
  const list = h("div.found.card", { id: "found", role: "listbox", "aria-label": "Pods found", hidden: true });
  const pick = (pod) => {
    input.value = "";
    onfound(pod.key);
  };
  const option = (pod, index) =>
    h(
      "div",
      { id: `found-${index}`, role: "option", "aria-selected": index === at, onclick: () => pick(pod) },
      iconOf(pod.key),
      h("span.grow.clip.stored", nameOf(pod.key)),
      h("span.faint.small", format.count(total(pod), "fact")),
    );
  const show = () => {
    const words = document.activeElement === input ? input.value.trim().toLowerCase() : "";
    const pods = [...board.items.values()].map(({ pod }) => pod);
    matches = pods.filter(({ key, agent }) => `${key} ${agent ?? ""}`.toLowerCase().includes(words));
    matches = words ? matches.sort((one, other) => one.key.length - other.key.length).slice(0, SHOWN_MAX) : [];
    at = Math.max(0, Math.min(at, matches.length - 1));
    fill(list, matches.length ? matches.map(option) : h("p.faint", "No pod has that name.")).hidden = !words;
    input.ariaExpanded = Boolean(words);
    input.setAttribute("aria-activedescendant", matches.length ? `found-${at}` : "");
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) at += step;
    else if (matches[at]) pick(matches[at]);
    show();
  };
  const oninput = () => {
    at = 0;
    show();
  };
  const roles = { role: "combobox", "aria-label": "Find a pod", "aria-controls": "found", "aria-expanded": false };
  const input = h("input", { placeholder: "Find a pod", ...roles, oninput, onkeydown, onfocus: show, onblur: show });
  // The field keeps the focus, or the list would be gone before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  bind("/", "Find a pod", () => input.select() ?? input.focus());
  return h("div.finder", { role: "search" }, h("label.input", icon("search"), input, keycap("/")), list);
}
