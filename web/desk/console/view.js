// The console: send any request of the contract, as an agent would.

import { call, exchange, randomName } from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import { keep, kept } from "../../lib/kept.js";
import { bind, bindList } from "../../lib/keys.js";
import { loader, successive } from "../../lib/loading.js";
import { badge, button, codeBlock, viewHead, withCode } from "../../lib/parts.js";
import { whyNotWrite } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { empty, failed, loading } from "../../lib/states.js";
import { curl, exampleText, kindsOf, prepared } from "./requests.js";
import { responseOf } from "./response.js";

await useStyle(import.meta.resolve("./view.css"));

const OWN_TOKEN = /cairn_[0-9a-f]{20}/;
const UNLISTED = ["kind", "context", "idempotencyKey"];

/** A list where there is room, and a select where there is not. */
function chooser(kinds, signal) {
  const groups = [...Map.groupBy(kinds.values(), (kind) => kind.group)];
  const link = ({ name, isWrite, about }) =>
    h(
      "a",
      { href: place.hrefOf("console", { kind: name }), title: about, "data-kind": name },
      h("span.mono.grow", name),
      isWrite && h("span.faint", "write"),
    );
  const sections = groups.map(([group, members]) => [h("h3.faint", group), members.map(link)]);
  const list = h("nav.console-kinds", { "aria-label": "Request kinds" }, sections);
  const choice = h(
    "select.input.console-choice",
    { "aria-label": "Request kind", onchange: () => place.set({ kind: choice.value }) },
    groups.map(([label, members]) =>
      h(
        "optgroup",
        { label },
        members.map(({ name }) => h("option", name)),
      ),
    ),
  );
  bindList(list, "a", signal);
  const mark = (name) => {
    choice.value = name;
    for (const each of list.querySelectorAll("a")) each.ariaCurrent = each.dataset.kind === name ? "true" : null;
  };
  return { parts: [list, choice], mark };
}

function heading({ name, isWrite, about, fields, required }) {
  const listed = fields.filter((field) => !UNLISTED.includes(field));
  const own = listed.filter((field) => required.includes(field));
  const optional = listed.filter((field) => !required.includes(field)).map((field) => `${field}?`);
  return h(
    "header.console-about",
    h("div.row", h("h2", name), badge(isWrite ? "write" : "read", isWrite && "warn")),
    h("p.soft", withCode(about)),
    h("p.mono.faint", [...own, ...optional].join(", ")),
  );
}

/** Sends a body and shows what came of it. Resolves to the answer, or to null if the outcome is unknown. */
async function sendInto(region, body, signal) {
  fill(region, loading(4));
  const began = performance.now();
  try {
    const answer = await exchange("/api/cairn", { method: "POST", body, signal });
    fill(region, responseOf(answer, performance.now() - began));
    return answer.status === 503 ? null : answer.json;
  } catch (error) {
    if (!signal.aborted) fill(region, failed(error));
    return null;
  }
}

function workbench(kind, kinds, signal) {
  const [example, draftName] = [exampleText(kind), `console.${kind.name}`];
  let key = randomName("console", 6);
  let sent = null;
  let isSending = false;
  let holdsSecret = false;
  const send = async (body) => {
    if (isSending) return;
    isSending = true;
    const { body: next, isWrite } = prepared(body, kinds, key);
    sent = isWrite ? next : null;
    // While the outcome is unknown, sending again must use the same key.
    const answer = await sendInto(response, next, signal);
    if (answer) key = randomName("console", 6);
    // It stays in the editor, but a credential must not be left in the browser's storage.
    holdsSecret ||= answer?.error?.code === "secret-detected";
    isSending = false;
    if (!signal.aborted) refresh();
  };
  const submit = () => sender.disabled || send(editor.value);
  const refresh = () => {
    const { body, isWrite, problem } = prepared(editor.value, kinds, key);
    keep(draftName, holdsSecret || OWN_TOKEN.test(editor.value) || editor.value === example ? null : editor.value);
    sender.disabled = Boolean(isWrite && whyNotWrite());
    editor.setAttribute("aria-invalid", Boolean(problem));
    replay.hidden = !sent;
    reset.hidden = editor.value === example;
    const aboutKey = body === editor.value ? "It has a key of its own." : "Each send gets a new idempotencyKey.";
    const aboutWrite = sender.disabled ? `${whyNotWrite()}.` : `This writes to the store. ${aboutKey}`;
    fill(hint, problem ? `Not JSON: ${problem}` : isWrite && aboutWrite);
    fill(command, codeBlock(curl(body)));
  };
  const restore = () => {
    editor.value = example;
    holdsSecret = false;
    editor.focus();
    refresh();
  };
  const editor = h("textarea.input.mono.console-editor", {
    "aria-label": "Request",
    spellcheck: "false",
    autocapitalize: "off",
    value: kept(draftName) ?? example,
    oninput: refresh,
  });
  const sender = button(["Send", h("kbd", { "aria-hidden": true }, "Ctrl ↵")], submit, { look: "primary" });
  const replay = button("Replay", () => send(sent), { title: "Send the last write again, with the same key" });
  const reset = button("Back to the example", restore, { look: "quiet" });
  const [hint, command] = [h("p.small.soft.stored"), h("div.console-curl")];
  const waiting = empty("console", "Nothing sent yet", "The response appears here, exactly as an agent gets it.");
  const response = h("section.card.console-response", { "aria-label": "Response" }, waiting);
  bind("Mod+Enter", "Send the request", submit, signal);
  refresh();
  const request = h("div.stack.console-request", editor, h("div.row", sender, replay, reset), hint);
  return [heading(kind), request, response, h("div.stack.console-command", h("h3", "As a curl command"), command)];
}

export function mount(root, signal) {
  const region = h("div.console");
  fill(root, viewHead("Console", "Send any request that an agent can, and see what it gets."), region);
  const draw = (openapi) => {
    const kinds = kindsOf(openapi);
    const [{ parts, mark }, bench] = [chooser(kinds, signal), h("div.console-bench")];
    const nextSignal = successive(signal);
    const show = () => {
      if (signal.aborted) return;
      const kind = kinds.get(place.get("kind")) ?? kinds.get("recall");
      mark(kind.name);
      fill(bench, workbench(kind, kinds, nextSignal()));
    };
    place.watch(["kind"], show, signal);
    show();
    return [parts, bench];
  };
  loader(region, { signal, fetch: (mine) => call("/openapi.json", { signal: mine }), draw })();
}
