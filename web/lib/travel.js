// The two time controls, and the banner that shows while either is set.

import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { icon } from "./icons.js";
import { button, field } from "./parts.js";
import * as place from "./place.js";

const HOUR_MS = 3_600_000;
const AXES = {
  validAt: ["True on", "What held in the world at that time."],
  knownAt: ["Known on", "What Cairn had been told by that time."],
};
const JUMPS = [
  ["An hour ago", 1],
  ["Yesterday", 24],
  ["Last week", 7 * 24],
  ["Last month", 30 * 24],
];

function control(name) {
  const [label, about] = AXES[name];
  const input = h("input.input", {
    type: "datetime-local",
    step: 1,
    required: true,
    autofocus: true,
    max: "9999-12-31T23:59",
  });
  const choose = (time) => {
    popover.hidePopover();
    place.set({ [name]: time && new Date(time).toISOString() });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    choose(input.value);
  };
  const jumps = JUMPS.map(([text, hours]) =>
    button(text, () => choose(Date.now() - hours * HOUR_MS), { look: "quiet" }),
  );
  const ends = [button("Go", null, { look: "primary", type: "submit" }), button("Now", () => choose(null))];
  const form = h("form.stack", { onsubmit }, field(label, input, about), h("div.row", ends), h("div.row", jumps));
  const onbeforetoggle = ({ newState }) => {
    if (newState !== "open") return;
    const { bottom, left } = opener.getBoundingClientRect();
    input.value = format.localTime(place.get(name) ?? Date.now());
    Object.assign(popover.style, {
      top: `${bottom + 6}px`,
      left: `${Math.max(8, Math.min(left, innerWidth - 298))}px`,
    });
  };
  const popover = h("div.popover", { popover: "auto", id: `travel-${name}`, onbeforetoggle }, form);
  const opener = h("button.button.time-control", { type: "button", popovertarget: popover.id });
  const show = () => {
    // With only `knownAt`, the contract looks at what was true then.
    const time = place.get(name) ?? (name === "validAt" ? place.get("knownAt") : null);
    opener.classList.toggle("past", Boolean(place.get(name)));
    fill(
      opener,
      icon(name === "validAt" ? "clock" : "history"),
      `${label} `,
      h("b.clip", time ? format.day(time) : "now"),
    );
  };
  place.watch(Object.keys(AXES), show);
  show();
  return [opener, popover];
}

export function timeControls() {
  return Object.keys(AXES).map(control);
}

function returnToNow() {
  place.set({ validAt: null, knownAt: null });
}

export function timeBanner() {
  const banner = h("div.banner.past", { role: "status" });
  const show = () => {
    banner.hidden = !place.isTravelling();
    if (banner.hidden) return fill(banner);
    const { knownAt, validAt = knownAt } = place.times();
    const lead = Date.parse(validAt) > Date.now() ? "You are looking ahead. " : "You are looking at the past. ";
    const known = knownAt ? `on ${format.moment(knownAt)}` : "now";
    const text = `This is what was true on ${format.moment(validAt)}, as known ${known}. Nothing can be changed from here.`;
    fill(banner, icon("history"), h("span.grow", h("b", lead), text), button("Return to now", returnToNow));
  };
  place.watch(Object.keys(AXES), show);
  show();
  return banner;
}
