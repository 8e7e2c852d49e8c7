// A response, with its status and its JSON in colour.

import { h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { badge, button, notice, recordLink } from "../../lib/parts.js";

const SHOWN_MAX = 60_000;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

function token(text) {
  if (!text.startsWith('"')) return h("span.console-literal", text);
  if (text.endsWith(":")) return h("span.console-name", text);
  const id = /^"([fn]-\d{4,})"$/.exec(text)?.[1];
  return h("span.console-string", id ? recordLink(id, text) : text);
}

function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: "response.json" }).click();
  URL.revokeObjectURL(href);
}

export function responseOf({ status, headers, json }, milliseconds) {
  const text = JSON.stringify(json, null, 2);
  const isCut = text.length > SHOWN_MAX;
  const parts = text.slice(0, SHOWN_MAX).split(TOKEN);
  const { error } = json.kind === "rejected" ? json : {};
  const facts = h(
    "div.row.console-status",
    { role: "status" },
    badge(`${status} ${error?.code ?? json.kind}`, error ? "bad" : "good"),
    headers.get("Idempotent-Replayed") && badge("Idempotent-Replayed", "info", { title: "Nothing was written again" }),
    h("span.faint.small.number.grow", `${number(Math.round(milliseconds))} ms`),
    button("Download", () => download(text), { look: "quiet" }),
  );
  const coloured = parts.map((part, at) => (at % 2 ? token(part) : part));
  return [
    facts,
    error && notice(error.message, "bad"),
    isCut && notice(`This is the first ${number(SHOWN_MAX)} of ${number(text.length)} characters. Download has all.`),
    h("pre.console-json", { tabindex: 0, role: "group", "aria-label": "Response body" }, coloured),
  ];
}
