// What this browser keeps between visits. Where storage is blocked or full, it lasts until the page is closed.

import { owned, person } from "./person.js";

// These are the browser's. All else belongs to one person in one workspace.
const COMMON = ["theme", "visit"];
const held = new Map();
let isSealed = false;

const keyOf = (name) => `cairn.${COMMON.includes(name) ? name : owned(name)}`;

export function kept(name) {
  if (held.has(name)) return held.get(name);
  try {
    return JSON.parse(localStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

/** Null forgets it. */
export function keep(name, value) {
  if (isSealed) return;
  try {
    if (value === null) localStorage.removeItem(keyOf(name));
    else localStorage.setItem(keyOf(name), JSON.stringify(value));
    held.delete(name);
  } catch {
    held.set(name, value);
  }
}

function drop(isDropped) {
  const common = COMMON.map(keyOf);
  held.clear();
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith("cairn.") && !common.includes(key));
    for (const key of keys.filter(isDropped)) localStorage.removeItem(key);
  } catch {
    // Storage is blocked, so it holds nothing.
  }
}

export const dropAll = () => drop(() => true);
export const dropOthers = () => drop((key) => !key.startsWith(keyOf("")));
export const dropStartingWith = (prefix) => drop((key) => key.startsWith(keyOf(prefix)));

/** For a page on its way out, which must not put back what a sign-out has cleared. */
export function seal() {
  isSealed = true;
}

/** The name that a told fact starts with. */
export function ownName() {
  return kept("name") || (person.tokensRequired ? person.actor : "");
}
