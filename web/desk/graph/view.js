// The graph: a finder, or one entity and what is around it.

import { fill, h, useStyle } from "../../lib/dom.js";
import { successive } from "../../lib/loading.js";
import { viewHead } from "../../lib/parts.js";
import * as place from "../../lib/place.js";
import { explorer } from "./explorer.js";
import { finder } from "./finder.js";

await useStyle(import.meta.resolve("./view.css"));

export function mount(root, signal) {
  const nextSignal = successive(signal);
  let mode = null;
  let isExploring = null;
  const label = "Find an entity";
  const oninput = () => place.set({ q: input.value, entity: null }, { replace: !isExploring });
  const input = h("input.input", { type: "search", "aria-label": label, placeholder: label, maxlength: 512, oninput });
  const onsubmit = async (event) => {
    event.preventDefault();
    (await mode.first?.())?.click();
  };
  const [controls, body] = [h("div.graph-part"), h("div.graph-part")];
  const head = viewHead(
    "Graph",
    "What depends on what, and who is involved.",
    controls,
    h("form.graph-find", { onsubmit }, input),
  );
  const show = () => {
    if (input.value !== (place.get("q") ?? "")) input.value = place.get("q") ?? "";
    if (signal.aborted || isExploring === Boolean(place.get("entity"))) return;
    const hadFocus = body.contains(document.activeElement);
    isExploring = Boolean(place.get("entity"));
    mode = (isExploring ? explorer : finder)(nextSignal());
    fill(controls, mode.controls);
    fill(body, mode.parts);
    if (hadFocus || (isExploring && document.activeElement === input)) root.closest("main").focus();
  };
  fill(root, head, body);
  // Before a mode's own listener, so that one on its way out never reacts to the change.
  place.watch(["entity", "q"], show, signal);
  show();
}
