// What the table and the panel share in order to follow the log.

const UNRELATED = new Set(["remembered", "ingested", "mined", "extracted", "extended"]);

/** In any project, since a premise may be in another. */
export function mayChangeFacts(event) {
  return !UNRELATED.has(event.kind);
}

/** Redraws, and gives the focus back to the control of the same name or link, or else to the surrounding region. */
export function keepingFocus(root, redraw) {
  const before = document.activeElement;
  const wasInside = root.contains(before);
  redraw();
  if (!wasInside || (before.checkVisibility() && !before.disabled)) return;
  const keyOf = (control) => control.name || control.dataset.open;
  const controls = [...root.querySelectorAll("button:enabled, a")];
  const twin = keyOf(before) && controls.find((each) => keyOf(each) === keyOf(before) && each.checkVisibility());
  (twin || root.closest("[tabindex]")).focus({ preventScroll: true });
}
