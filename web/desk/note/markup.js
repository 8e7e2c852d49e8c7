// Turns the tree that `read` renders into elements. Nothing here parses, and nothing is loaded.

import { h } from "../../lib/dom.js";
import { codeBlock } from "../../lib/parts.js";

const SAFE = /^(https?:\/\/|mailto:)/i;
const TAGS = { paragraph: "p", quote: "blockquote", row: "tr", emphasis: "em", strong: "strong", struck: "s" };

function link({ href }, children) {
  if (!SAFE.test(href)) return h("span", children);
  return h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, children);
}

function item({ checked }, children) {
  if (checked === undefined) return h("li", children);
  const box = h("input", { type: "checkbox", checked, disabled: true, "aria-label": checked ? "Done" : "To do" });
  return h("li.note-task", box, children);
}

const cell = (tag) => (node, children) => h(tag, { style: { "text-align": node.align ?? "start" } }, children);

const BUILDERS = {
  // Below the panel's own title.
  heading: ({ level }, children) => h(`h${Math.min(level + 2, 6)}`, children),
  list: ({ start }, children) => h(start === undefined ? "ul" : "ol", { start }, children),
  item,
  codeBlock: (_, children) => codeBlock(children.join("").replace(/\n$/, "")),
  code: (_, children) => h("code", children),
  table: (_, children) => h("div.note-table", { tabindex: 0 }, h("table", h("tbody", children))),
  headCell: cell("th"),
  cell: cell("td"),
  rule: () => h("hr"),
  break: () => h("br"),
  link,
  image: (node, children) => link(node, ["[Image", children.length > 0 && ": ", children, "]"]),
};

export function elements(tree) {
  return tree.map((node) => {
    if (typeof node === "string") return node;
    const children = elements(node.children);
    return BUILDERS[node.kind]?.(node, children) ?? h(TAGS[node.kind] ?? "span", children);
  });
}
