// What this browser keeps between visits. Where storage is blocked or full, it lasts until the page is closed.

const held = new Map();

export function kept(name) {
  if (held.has(name)) return held.get(name);
  try {
    return JSON.parse(localStorage.getItem(`cairn.${name}`));
  } catch {
    return null;
  }
}

/** Null forgets it. */
export function keep(name, value) {
  try {
    if (value === null) localStorage.removeItem(`cairn.${name}`);
    else localStorage.setItem(`cairn.${name}`, JSON.stringify(value));
    held.delete(name);
  } catch {
    held.set(name, value);
  }
}
