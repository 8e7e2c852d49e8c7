// The side panel, which shows the fact or note that the URL's `open` names.

import { fill, h } from "../lib/dom.js";
import { bind } from "../lib/keys.js";
import * as live from "../lib/live.js";
import { button } from "../lib/parts.js";
import * as place from "../lib/place.js";
import { mounter } from "./mounting.js";

export function sidePanel(main) {
  const close = () => place.set({ open: null, version: null, against: null, as: null });
  const title = h("span.grow.faint.small");
  const body = h("div");
  const head = h(
    "header",
    title,
    button("Close", close, { look: "quiet", icon: "close", iconOnly: true, key: "Escape" }),
  );
  const panel = h("aside.panel", { tabindex: -1, "aria-label": "Details", hidden: true }, head, body);
  const mount = mounter(body, "panel-body");
  let opener = null;

  function show() {
    const id = place.get("open");
    const isFact = id?.startsWith("f-");
    panel.hidden = !id;
    fill(title, id && [isFact ? "Fact " : "Note ", h("span.id", id)]);
    mount(id && import.meta.resolve(isFact ? "./fact/panel.js" : "./note/panel.js"), id);
  }

  function moveFocus() {
    if (!panel.contains(document.activeElement) && !panel.hidden) opener = document.activeElement;
    panel.scrollTop = 0;
    if (panel.hidden) (opener?.isConnected ? opener : main).focus();
    else panel.focus();
  }

  place.watch(["open", "validAt", "knownAt"], (names) => {
    // Noted first: hiding or emptying the panel drops the focus.
    const wasInside = panel.contains(document.activeElement);
    const before = opener;
    show();
    if (names.has("open")) moveFocus();
    if (wasInside) opener = before;
  });
  live.onReset(show);
  bind("Escape", "Close the side panel", () => !panel.hidden && close());
  return { panel, show };
}
