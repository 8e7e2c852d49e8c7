// Activity: the sessions that wrote to the store, and one session's events.

import { fill, h, useStyle } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { bind } from "../../lib/keys.js";
import { isInProject } from "../../lib/live.js";
import { successive } from "../../lib/loading.js";
import { age, badge, select, viewHead, writeButton } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { empty, welcome } from "../../lib/states.js";
import { feed } from "./feed.js";
import { offerUndo } from "./undoing.js";
import { countsText, subject, subjectText, verb } from "./words.js";

await useStyle(import.meta.resolve("./view.css"));

const PEOPLE = new Set(["desk", "cli"]);
const SERIES = 6;

const agentName = (session) => session.agent ?? "unnamed agent";
const undoneBadge = (isUndone) => isUndone && badge([icon("undo"), "undone"], "past");

function avatar({ agent }) {
  const series = ([...(agent ?? "")].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % SERIES) + 1;
  const style = { "--tone": agent ? `var(--series-${series})` : "var(--text-faint)" };
  return h("span.activity-avatar", { style }, icon(PEOPLE.has(agent) ? "person" : "agent"));
}

function sessionRow(session) {
  const { id, latest, undone, project } = session;
  const who = h("div.row", h("b.clip", agentName(session)), h("span.id.faint.clip", id), undoneBadge(undone));
  return h(
    "a.activity-session",
    { href: place.href({ session: id }), class: undone && "undone" },
    avatar(session),
    h("div", who, h("p.activity-latest.soft.clip", `${verb(latest)} ${subjectText(latest)}`)),
    h("div.small", h("p.soft.clip", countsText(session.counts)), h("p.faint.clip", format.projectText(project))),
    h("span.faint.small", age(session.lastAt)),
  );
}

function allSessions(signal) {
  const agent = place.get("agent");
  const onchange = () => place.set({ agent: choice.value });
  const choice = select([["", "All agents"]], "", { "aria-label": "Agent", onchange });
  const offer = (names) => {
    const offered = new Set([...choice.options].map((option) => option.value));
    choice.append(...names.filter((name) => !offered.has(name)).map((name) => h("option", { value: name }, name)));
    choice.value = agent ?? "";
  };
  offer(agent ? [agent] : []);
  const isNarrowed = agent || place.get("project") || place.isTravelling();
  const list = feed({
    request: { kind: "sessions", agent, limit: 30 },
    itemsOf: (answer) => answer.sessions.map((session) => [session.id, session]),
    draw: sessionRow,
    onAnswer: (answer) => offer(answer.agents),
    concerns: isInProject,
    nothing: () =>
      isNarrowed ? empty("activity", "No sessions", "None wrote here. Try another agent, project or time.") : welcome(),
    signal,
  });
  return [viewHead("Activity", "Who wrote what, by session, the latest first.", choice), list];
}

function eventRow(event) {
  const reason = event.reason && h("p.faint.small.stored", event.reason);
  return h(
    "div.activity-event",
    { class: event.undone && "undone" },
    h("b", verb(event)),
    h("div", h("p.activity-text.stored", subject(event)), reason),
    h("span.faint.small", event.undone && h("span.unseen", "undone, "), age(event.recordedAt)),
  );
}

function sessionFacts(session) {
  const [first, last] = [session.firstAt, session.lastAt].map(format.moment);
  const facts = [
    `${agentName(session)}, as ${session.actor}`,
    format.projectText(session.project),
    countsText(session.counts),
  ];
  return [...facts, first === last ? first : `${first} to ${last}`].join(" · ");
}

function oneSession(id, signal) {
  const about = h("span.stored");
  const state = h("span");
  const undo = writeButton("Undo this session", () => offerUndo(id, signal), { icon: "undo", key: "u", hidden: true });
  const onAnswer = ({ sessions: [session] }) => {
    fill(about, session && sessionFacts(session));
    fill(state, undoneBadge(session?.undone));
    if (session?.undone && document.activeElement === undo) back.focus();
    undo.hidden = !session || session.undone;
  };
  const list = feed({
    request: { kind: "sessions", id, limit: 50 },
    itemsOf: (answer) => answer.events.map((event) => [event.position, event]),
    draw: eventRow,
    onAnswer,
    concerns: (event) => event.session === id || event.kind === "undone",
    nothing: () =>
      empty("activity", "Nothing from this session", "It has written nothing in this project by this time."),
    signal,
  });
  const back = h("a.row.small.activity-back", { href: place.href({ session: null }) }, icon("left"), "All sessions");
  bind("u", "Undo this session", () => (undo.hidden ? false : undo.click()), signal);
  bind("h", "All sessions", () => back.click(), signal);
  return [back, viewHead(h("span.row", h("span.stored", id), state), about, undo), list];
}

export function mount(root, signal) {
  const nextSignal = successive(signal);
  const show = (names) => {
    const [id, mine] = [place.get("session"), nextSignal()];
    const hadFocus = root.contains(document.activeElement);
    fill(root, id ? oneSession(id, mine) : allSessions(mine));
    if (hadFocus) (names.has("session") ? root.closest("main") : root.querySelector("select")).focus();
    root.closest("main").scrollTop = 0;
  };
  place.watch(["session", "agent"], show, signal);
  show();
}
