// Follows the log over server-sent events, and resumes where it stopped.
// Not EventSource, which gives up for good at the first 503 and hides the position that a stream starts at.

import { send } from "./api.js";
import * as place from "./place.js";

const RETRY_MS = [300, 1000, 2000, 4000];
// An ingest is thousands of events, and each gathering makes views ask again.
const GATHER_MS = 250;
// The server pings every 15 s. A silent stream is a dead one, as after a laptop's sleep.
const SILENCE_MS = 40_000;

const VOIDING = ["purged", "restored"];

const listeners = new EventTarget();
let position = null;
let gathered = [];
let connection = null;
let current = "connecting";
let isStopped = false;

function tell(type, detail) {
  listeners.dispatchEvent(new CustomEvent(type, { detail }));
}

function listen(type) {
  return (callback, signal) => listeners.addEventListener(type, ({ detail }) => callback(detail), { signal });
}

/** With the new events of `changes`, of every project, a few times a second at most. */
export const onEvents = listen("events");
/** With `connecting`, `live` or `away`. */
export const onState = listen("state");
/** With the events that made what is shown void, or with none if some were missed: read everything again. */
export const onReset = listen("reset");

/** Whether an event is of the chosen project, or shared by all. */
export const isInProject = ({ project }) => !project || !place.get("project") || project === place.get("project");

export function state() {
  return current;
}

function become(next) {
  if (next === current) return;
  current = next;
  tell("state", next);
}

function gather(event) {
  if (gathered.push(event) > 1) return;
  setTimeout(() => {
    const events = gathered;
    gathered = [];
    const voiding = events.filter(({ kind }) => VOIDING.includes(kind));
    if (voiding.length) tell("reset", voiding);
    else tell("events", events);
  }, GATHER_MS);
}

function take(message) {
  const fields = Object.fromEntries(message.split("\n").map((line) => line.split(/: ?(.*)/s, 2)));
  if (fields.event === "rejected") throw JSON.parse(fields.data).error;
  if (fields.data) gather(JSON.parse(fields.data));
  if (fields.id) position = fields.id;
}

async function follow(opened) {
  const mine = new AbortController();
  connection = mine;
  let watchdog = setTimeout(() => mine.abort(), SILENCE_MS);
  try {
    const headers = position === null ? {} : { "Last-Event-ID": position };
    const response = await send("/api/events", { headers, signal: mine.signal });
    if (!response.ok) throw (await response.json()).error;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => mine.abort(), SILENCE_MS);
      const messages = (rest + chunk.value).split("\n\n");
      rest = messages.pop();
      messages.forEach(take);
      if (position !== null) opened();
    }
  } finally {
    clearTimeout(watchdog);
    mine.abort();
  }
}

function visible() {
  return new Promise((resolve) => {
    if (document.hidden) document.addEventListener("visibilitychange", resolve, { once: true });
    else resolve();
  });
}

async function keepFollowing(settled) {
  let failures = 0;
  let hasGap = false;
  const opened = () => {
    failures = 0;
    become("live");
    if (hasGap) tell("reset", []);
    hasGap = false;
    settled();
  };
  while (!isStopped) {
    if (document.hidden) {
      hasGap ||= position === null;
      settled();
    }
    await visible();
    await follow(opened).catch((error) => {
      if (error?.code === "resync") position = null;
    });
    hasGap ||= position === null;
    settled();
    if (document.hidden) continue;
    become("away");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)]));
  }
}

export function stop() {
  isStopped = true;
  connection?.abort();
}

/** Resolves when the stream is open or has failed. Read only then, so that no event falls between the two. */
export function start() {
  // A browser has six connections to a server, and tabs in the background would use them up.
  document.addEventListener("visibilitychange", () => document.hidden && connection?.abort());
  return new Promise(keepFollowing);
}
