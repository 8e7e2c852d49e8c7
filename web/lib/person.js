// Who is looking, and what they may do. The sign-in itself is a cookie, which no script can read.

import * as place from "./place.js";

/** The server's answer to `whoami`. It is filled in before anything is drawn, and holds until the page is left. */
export const person = {};

export const isAdministrator = () => person.rights === "admin";
export const isReadOnly = () => person.rights === "read";
export const READ_ONLY = "Your token can read, but not make changes";

/** Null if they can. */
export function whyNotWrite() {
  if (isReadOnly()) return READ_ONLY;
  return place.isTravelling() ? "Return to now to make changes" : null;
}

/** Sets apart what a browser holds for one person in one workspace. */
export function owned(name) {
  return person.tokensRequired ? `${JSON.stringify([person.workspace, person.actor])}.${name}` : name;
}

/** For a command in a shell, where tokens are required. */
export const AUTHORIZATION = '"Authorization: Bearer $CAIRN_TOKEN"';
