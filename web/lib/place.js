// The page's state, which is its URL's query and nothing else.

// These hold in every view, and on the canvas.
export const EVERYWHERE = ["project", "validAt", "knownAt"];

const changes = new EventTarget();
let shown = new URLSearchParams(location.search);

export function get(name) {
  return shown.get(name) || null;
}

function address(path, start, values) {
  const query = new URLSearchParams(start);
  for (const [name, value] of Object.entries(values)) {
    if (value === null || value === undefined || value === "") query.delete(name);
    else query.set(name, value);
  }
  return query.size ? `${path}?${query}` : path;
}

/** This place, with some parameters changed. Null removes one. */
export function href(values) {
  return address(location.pathname, shown, values);
}

/** A view of the desk, or `canvas`, in the same project and time. */
export function hrefOf(view, values = {}) {
  const carried = Object.fromEntries(EVERYWHERE.map((name) => [name, get(name)]));
  if (view === "canvas") return address("/canvas", "", { ...carried, ...values });
  return address("/", "", { view: view === "beliefs" ? null : view, ...carried, ...values });
}

function announce() {
  const before = shown;
  shown = new URLSearchParams(location.search);
  const names = [...before.keys(), ...shown.keys()].filter((name) => before.get(name) !== shown.get(name));
  if (names.length) changes.dispatchEvent(new CustomEvent("change", { detail: new Set(names) }));
}

/** With `replace`, Back skips this step: for typing and panning. */
export function go(target, { replace = false } = {}) {
  if (new URL(target, location.href).pathname !== location.pathname) return location.assign(target);
  if (target !== location.pathname + location.search) history[replace ? "replaceState" : "pushState"](null, "", target);
  announce();
}

export function set(values, options) {
  go(href(values), options);
}

/** Calls back, until the signal, when any of these parameters changes. */
export function watch(names, callback, signal) {
  const heard = ({ detail }) => names.some((name) => detail.has(name)) && callback(detail);
  changes.addEventListener("change", heard, { signal });
}

export function times() {
  return Object.fromEntries(["validAt", "knownAt"].filter(get).map((name) => [name, get(name)]));
}

export function isTravelling() {
  return Boolean(get("validAt") || get("knownAt"));
}

addEventListener("popstate", announce);

// Links are real, so that they can be copied and opened in a tab, but a plain click loads nothing.
addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href]");
  const isPlain = !(event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (!link || !isPlain || event.defaultPrevented || link.target || link.hash) return;
  if (link.origin !== location.origin || link.pathname !== location.pathname) return;
  event.preventDefault();
  // It may have been drawn before a filter changed, which opening a record must not take back.
  if (link.dataset.open) set({ open: link.dataset.open });
  else go(link.pathname + link.search);
});
