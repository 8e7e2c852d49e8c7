// What a pod shows.

import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { age, FRESHNESS_TONES, recordLink } from "../lib/parts.js";

const SESSION = "session:";

export const total = ({ freshness }) => freshness.fresh + freshness.stale + freshness.expired;
export const nameOf = (key) => (key.startsWith(SESSION) && key.slice(SESSION.length)) || key;
export const iconOf = (key) => icon(key.startsWith(SESSION) ? "agent" : "person");

const states = ({ freshness }) => Object.keys(FRESHNESS_TONES).filter((state) => freshness[state]);

function meter(pod) {
  const parts = states(pod).map((state) =>
    h("i", { class: FRESHNESS_TONES[state], style: { flex: pod.freshness[state] } }),
  );
  return h("div.pod-meter", parts);
}

function factRow({ id, entity, attribute, value, freshness }) {
  const link = recordLink(
    id,
    h("span.clip.faint.stored", `${entity} · ${attribute}`),
    h("span.clip.stored", value),
    freshness !== "fresh" &&
      h("i", { class: FRESHNESS_TONES[freshness], role: "img", "aria-label": freshness, title: freshness }),
  );
  // Tab goes from pod to pod. Enter lists the facts.
  Object.assign(link, { tabIndex: -1, title: `${entity} ${attribute}: ${value}` });
  return h("li", link);
}

/** From afar, only what can still be read. */
export function outline(pod) {
  return [h("h2.clip.stored", nameOf(pod.key)), h("p.soft", format.number(total(pod))), meter(pod)];
}

export function details(pod, onopen) {
  const counts = states(pod).map((state) => `${format.number(pod.freshness[state])} ${state}`);
  const about = h("p.faint.clip", pod.agent && `${pod.agent} · `, age(pod.lastAt));
  const open = h("button", { type: "button", tabindex: -1, onclick: onopen }, "Open", icon("right"));
  return [
    h("header", iconOf(pod.key), h("div.grow", h("h2.clip.stored", { title: pod.key }, nameOf(pod.key)), about)),
    total(pod) ? h("ul", pod.facts.map(factRow)) : h("p.pod-spent.faint", "None of its facts holds any more."),
    h("footer", h("span.grow.clip.soft", counts.join(" · ")), open),
    meter(pod),
  ];
}
