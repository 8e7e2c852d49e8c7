// The only module that sends requests, all of the public contract.

import * as place from "./place.js";
import { isOver } from "./visit.js";

const WRITE_TRIES = 4;

/** A rejection of the contract. A server that does not answer is `unavailable`, too. */
class Refusal extends Error {
  constructor({ code, message, remedy }) {
    super(message);
    Object.assign(this, { code, remedy: remedy ?? {} });
  }
}

/** Whether the same request may succeed later. */
export function isPassing(error) {
  return ["unavailable", "rate-limited"].includes(error.code);
}

/** Not `randomUUID`, which a page on plain HTTP lacks. */
export function randomName(prefix, bytes = 12) {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (b) => b.toString(16).padStart(2, "0"));
  return `${prefix}-${digits.join("")}`;
}

const doubts = new EventTarget();
export const onUnauthorized = (callback) => doubts.addEventListener("unauthorized", callback);

/** `fetch`, for as long as the sign-in that this page began with lasts. */
export async function send(path, options) {
  if (isOver()) return new Promise(() => {});
  const response = await fetch(path, options);
  if (response.status === 401) doubts.dispatchEvent(new Event("unauthorized"));
  return response;
}

/** Any route: `{ status, headers, json }`, whether or not it is a rejection. A string is sent as it is. */
export async function exchange(path, { method = "GET", body, signal } = {}) {
  const text = body === undefined || typeof body === "string" ? body : JSON.stringify(body);
  try {
    const response = await send(path, { method, body: text, signal, headers: { "Content-Type": "application/json" } });
    return { status: response.status, headers: response.headers, json: await response.json() };
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Refusal({ code: "unavailable", message: "The server did not answer." });
  }
}

/** Any route's JSON. Throws a Refusal. */
export async function call(path, options) {
  const { json } = await exchange(path, options);
  if (json.kind === "rejected") throw new Refusal(json.error);
  return json;
}

/** A read, as written. Browsing is no use of a note, so it earns none a tier. */
export function ask(request, signal) {
  return call("/api/cairn", { method: "POST", body: { ...request, context: { unasked: true } }, signal });
}

/** A read in the chosen project, at the chosen times. */
export function read(request, signal) {
  return ask({ project: place.get("project"), ...place.times(), ...request }, signal);
}

/** Whether nothing was ever written, in any project. */
export async function isBlank(signal) {
  return !(await ask({ kind: "changes", limit: 1 }, signal)).events.length;
}

// By request, while its outcome is unknown: sending it again must use the same key.
const unsettled = new Map();

/** Returns `{ response, session }`. Each write is a session of its own, so that `undo` takes back just that. */
export async function write(request) {
  const text = JSON.stringify(request);
  const sent = unsettled.get(text) ?? { key: randomName("desk"), session: randomName("desk", 5) };
  unsettled.set(text, sent);
  const body = { idempotencyKey: sent.key, ...request, context: { session: sent.session, agent: "desk" } };
  for (let tries = 1; ; tries += 1) {
    try {
      const response = await call("/api/cairn", { method: "POST", body });
      unsettled.delete(text);
      return { response, session: sent.session };
    } catch (error) {
      if (!isPassing(error)) unsettled.delete(text);
      if (!isPassing(error) || tries === WRITE_TRIES) throw error;
      await new Promise((resolve) => setTimeout(resolve, 250 * 2 ** tries));
    }
  }
}

export async function undo(session, reason = "Undone at the desk") {
  return (await write({ kind: "undo", session, reason })).response;
}
