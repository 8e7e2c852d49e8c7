// The lists beside the drawing. Rows that came or went are offered, so that none moves under the pointer.

import { fill, h } from "../../lib/dom.js";
import { newsButton } from "../../lib/parts.js";
import { aboutName, aboutNode } from "./about.js";

function refill(region, content) {
  const focused = region.contains(document.activeElement) && document.activeElement;
  const { scrollTop } = region;
  fill(region, content).scrollTop = scrollTop;
  const twin = [...region.querySelectorAll("a")].find((link) => link.textContent === focused.textContent);
  if (focused) (twin ?? region).focus({ preventScroll: true });
}

const rowsOf = (parts) =>
  [parts]
    .flat(Infinity)
    .flatMap((part) => (part ? [...part.querySelectorAll("li > a")] : []))
    .map((link) => link.dataset.open ?? link.textContent)
    .join("\n");

export function sideLists() {
  const element = h("aside.card.padded.graph-about.graph-lists", { tabindex: -1, "aria-label": "About this entity" });
  const unfolded = new Set();
  let latest = null;
  const parts = () => (latest.related ? aboutNode : aboutName)(latest, unfolded);
  const redraw = () => {
    refill(element, [news, parts()]);
    news.offer(null);
  };
  const news = newsButton(redraw);
  const show = (found, { afresh, isAnother }) => {
    latest = found;
    if (isAnother) {
      unfolded.clear();
      element.scrollTop = 0;
    }
    const shown = rowsOf(element);
    if (afresh || !shown || shown === rowsOf(parts())) redraw();
    else news.offer("Show what has changed");
  };
  return { element, show };
}
