// "Undo this session": first what it would do, then the undo.

import * as api from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { loader } from "../../lib/loading.js";
import { dialog, sending, toast } from "../../lib/overlays.js";
import { badge, button, notice, problemBox, writeButton } from "../../lib/parts.js";
import { factText, noteText } from "./words.js";

const REASON = "Undone at the desk";
const AT_ONCE = 8;
const NOTE_BYTES = 1200;
const EFFECTS = [
  ["removed", "Removed", "bad", "Agents no longer get these."],
  ["restored", "Restored", "good", "These come back."],
  ["kept", "Kept", null, "Another session said the same."],
  ["derived", "Turn stale", "warn", "They were inferred from what is removed."],
];

async function line(id, signal) {
  const { fact, note } = await api.ask({ kind: "read", id, maxBytes: NOTE_BYTES }, signal);
  const text = fact ? factText(fact) : noteText(note);
  return h("li", h("span.id.faint", id), h("span.activity-text.stored", text));
}

async function section(ids, [, title, tone, about], signal) {
  const list = h("ul.activity-effects", { tabindex: -1 });
  const extend = async () => {
    const from = list.children.length;
    const lines = await Promise.all(ids.slice(from, from + (from ? 5 : 1) * AT_ONCE).map((id) => line(id, signal)));
    if (list.children.length === from) list.append(...lines);
    more.hidden = list.children.length === ids.length;
    if (from && more.hidden) list.focus();
  };
  const failed = (error) => signal.aborted || more.before(notice(error.message, "bad"));
  const more = button("Show more", () => extend().catch(failed), { look: "quiet" });
  await extend();
  const head = h("h3.row", badge(`${title} ${number(ids.length)}`, tone), h("span.activity-plain.soft", about));
  return h("section", { "aria-label": title }, head, list, more);
}

async function preview(session, signal) {
  const { response } = await api.write({ kind: "undo", session, reason: REASON, dryRun: true });
  const effects = EFFECTS.filter(([name]) => response[name].length);
  return [response, await Promise.all(effects.map((effect) => section(response[effect[0]], effect, signal)))];
}

function readers(sessions) {
  if (!sessions.length) return h("p.faint.small", "No other session is known to have read any of this.");
  const head = h("h3.row", badge(`Shown to ${count(sessions.length, "session")}`, "info"));
  head.append(h("span.activity-plain.soft", "They may have acted on it."));
  return h("section", { "aria-label": "Shown to" }, head, h("p.activity-effects.mono.stored", sessions.join(", ")));
}

export function offerUndo(session, viewSignal) {
  const closed = new AbortController();
  const region = h("div.stack");
  const problem = problemBox();
  const undo = sending(problem, async () => {
    const done = await api.write({ kind: "undo", session, reason: REASON });
    shown.close();
    const action = { label: "Undo", run: () => api.undo(done.session) };
    toast(`Undid ${count(done.response.voided, "write")} of ${session}.`, { action });
  });
  const confirm = writeButton("Undo the session", undo, { look: "danger", icon: "undo", disabled: true });
  const ends = h(
    "div.row.activity-ends",
    button("Cancel", () => shown.close(), { autofocus: true }),
    confirm,
  );
  const shown = dialog(`Undo ${session}?`, h("div.stack", region, problem, ends));
  const draw = ([answer, sections]) => {
    confirm.disabled = !answer.voided;
    const lead = h(
      "p",
      `This takes back ${count(answer.voided, "write")}. History keeps them, and the undo can be undone.`,
    );
    const notices = answer.notices.map((text) => notice(text, "warn"));
    return answer.voided ? [lead, sections, readers(answer.shownTo), notices] : notices;
  };
  shown.addEventListener("close", () => closed.abort());
  viewSignal.addEventListener("abort", () => shown.close(), { signal: closed.signal });
  loader(region, { signal: closed.signal, fetch: (signal) => preview(session, signal), draw })();
}
