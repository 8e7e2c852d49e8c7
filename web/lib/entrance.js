// Signing in and out. A token passes through here once, and is exchanged for a cookie.

import { ask, call, onUnauthorized } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { dropAll, dropOthers } from "./kept.js";
import * as live from "./live.js";
import { toast } from "./overlays.js";
import { button, field, notice } from "./parts.js";
import { person } from "./person.js";
import { failed } from "./states.js";
import { changeVisit, leave } from "./visit.js";

const LINK = /^#sign-in=(.*)/;
const RETRY_MS = 2000;

function takeCode() {
  const code = LINK.exec(location.hash)?.[1];
  if (code !== undefined) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

async function signIn(body) {
  await call("/api/session", { method: "POST", body });
  changeVisit();
}

export async function signOut() {
  try {
    await call("/api/session", { method: "DELETE" });
  } catch (error) {
    if (error.code !== "unauthorized") return toast(`You are still signed in. ${error.message}`, { tone: "bad" });
  }
  dropAll();
  changeVisit();
  // The address may name what was searched for.
  history.replaceState(null, "", location.pathname);
  leave("You are signed out.");
}

function showSignIn(said) {
  const token = h("input.input.mono", { type: "password", required: true, autocomplete: "off", spellcheck: "false" });
  const problem = h("div", { hidden: !said }, said);
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await signIn({ token: token.value.trim() });
      leave();
    } catch (error) {
      fill(problem, notice(sentence(error.message), "bad")).hidden = false;
      token.select();
    }
  };
  const mark = h("img", { src: import.meta.resolve("../mark.svg"), alt: "", width: 40, height: 40 });
  const head = h("header", mark, h("h1", "Sign in to Cairn"), h("p.soft.stored", location.host));
  const submit = button("Sign in", null, { look: "primary", type: "submit" });
  const help = [
    "No token? An administrator can make you one, at the desk or with ",
    h("code", "cairn token create"),
    ".",
  ];
  const form = h("form.card.stack", { onsubmit }, problem, field("Token", token), submit);
  document.title = "Sign in · Cairn";
  fill(document.body, h("main.sign-in", head, form, h("p.faint.small", help)));
  token.focus();
}

/** Null for a stranger. */
function whoami() {
  return ask({ kind: "whoami" }).catch((error) => (error.code === "unauthorized" ? null : Promise.reject(error)));
}

async function whoamiAtLast() {
  const problem = h("div");
  for (;;) {
    try {
      const identity = await whoami();
      problem.remove();
      return identity;
    } catch (error) {
      document.body.prepend(fill(problem, failed(error)));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

let isChecking = false;
async function check() {
  if (isChecking) return;
  isChecking = true;
  // If the server is away, this is asked again when the stream is back.
  const now = await whoami().catch(() => person);
  if (!now) leave("Your sign-in has ended. Sign in again to carry on.");
  else if (["workspace", "actor", "rights", "tokensRequired"].some((name) => now[name] !== person[name])) leave();
  isChecking = false;
}

/** Resolves once `person` is known, with the promise of `live.start()`. A stranger gets the sign-in screen instead. */
export async function enter() {
  const [code, left] = [takeCode(), history.state?.notice];
  if (left) history.replaceState(null, "");
  // A link that is pasted into an open tab loads nothing by itself.
  addEventListener("hashchange", () => LINK.test(location.hash) && location.reload());
  const refusal = code && (await signIn({ code }).catch((error) => sentence(error.message)));
  // Side by side, so that the first rows wait for one round trip.
  const following = live.start();
  const identity = await whoamiAtLast();
  if (!identity) {
    live.stop();
    showSignIn(refusal ? notice(refusal, "bad") : left && notice(left));
    return new Promise(() => {});
  }
  Object.assign(person, identity);
  if (person.tokensRequired) dropOthers();
  if (refusal) toast(refusal, { tone: "bad" });
  onUnauthorized(check);
  live.onState((state) => state === "live" && person.tokensRequired && check());
  return { following };
}
