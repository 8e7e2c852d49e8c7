// A slot's history on both time axes: across, when it was true; down, when that was known.
// Each change is one step, however long it took, so a correction after a millisecond shows beside one after a year.

import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { recordLink } from "../../lib/parts.js";
import * as place from "../../lib/place.js";

const FACTS_DRAWN = 8;
const COLOURS = 6;
const MINUTE = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const SECOND = { ...MINUTE, second: "2-digit" };

// The contract's times all have one length, so they sort as text.
const steps = (rectangles, ...edges) =>
  [...new Set(rectangles.flatMap((each) => edges.map((edge) => each[edge])))].filter(Boolean).sort();

/** Writes a time as briefly as tells these apart. */
function labeller(times) {
  const isApart = (size) => new Set(times.map((time) => Math.floor(Date.parse(time) / size))).size === times.length;
  const clock = isApart(60_000) ? MINUTE : isApart(1000) ? SECOND : { ...SECOND, fractionalSecondDigits: 3 };
  return (time) => [h("b", format.day(time)), h("span", new Date(time).toLocaleTimeString(undefined, clock))];
}

/** The steps of one axis as buttons that travel there, and which of them holds the page's time. */
function axis(name, label, times, chosen) {
  const written = labeller(times);
  const here = times.findLastIndex((time) => time <= chosen);
  const buttons = times.map((time, at) => {
    const said = `${label} ${format.moment(time)}`;
    const onclick = () => place.set({ [name]: time });
    const own = { type: "button", name: `${name}-${time}`, title: `Travel to: ${said}`, onclick };
    return h(
      "button.fact-step",
      { ...own, "aria-current": at === here ? "time" : null },
      h("span.unseen", label),
      written(time),
    );
  });
  return { times, here, buttons };
}

function nearest({ slot, fact }) {
  const own = slot.items.findIndex((each) => each.id === fact.id);
  const first = Math.max(0, Math.min(own - FACTS_DRAWN / 2, slot.items.length - FACTS_DRAWN));
  return slot.items.slice(first, first + FACTS_DRAWN);
}

function bar(rectangle, facts, across, openId) {
  const at = facts.findIndex((each) => each.id === rectangle.factId);
  const { id, value } = facts[at].fact;
  const line = (time) => (time ? across.indexOf(time) + 1 : -1);
  const link = recordLink(id, h("span.clip.stored", format.valueText(value).slice(0, 200)));
  link.className = `fact-bar${rectangle.validTo ? "" : " fact-endless"}`;
  link.title = `${id}: ${link.textContent}`;
  link.ariaCurrent = id === openId ? "true" : null;
  link.style.setProperty("--series", `var(--series-${(at % COLOURS) + 1})`);
  link.style.gridColumn = `${line(rectangle.validFrom)} / ${line(rectangle.validTo)}`;
  return link;
}

export function historyPlot(traced) {
  const facts = nearest(traced);
  const rectangles = traced.rectangles.filter((each) => facts.some(({ id }) => id === each.factId));
  if (!rectangles.length) return h("p.faint", "It was never visible.");
  const across = axis("validAt", "True on", steps(rectangles, "validFrom", "validTo"), traced.validAt);
  const down = axis("knownAt", "Known on", steps(rectangles, "knownFrom", "knownTo"), traced.knownAt);
  const bands = down.times.map((time, at) => {
    const held = rectangles.filter((each) => each.knownFrom <= time && !(each.knownTo && each.knownTo <= time));
    const bars = held.map((each) => bar(each, facts, across.times, traced.fact.id));
    const mark = at === down.here && across.here >= 0 && h("i.fact-here");
    const nothing = !bars.length && h("span.fact-nothing.faint", "nothing believed");
    return [down.buttons[at], h("div.fact-band", { class: at > down.here && "fact-later" }, bars, nothing, mark)];
  });
  const corner = h("div.fact-corner", { "aria-hidden": true }, h("span", "True →"), h("span", "Known ↓"));
  const style = { "--steps": across.times.length, "--here": across.here };
  const grid = h("div.fact-plot", { style }, corner, h("div.fact-across", across.buttons), bands);
  const isMarked = across.here >= 0 && down.here >= 0;
  const caption = [
    isMarked ? "The frame is where you are looking." : "You are looking at a time before all this.",
    "Choose a time to travel to it.",
    facts.length < traced.slot.total &&
      `These are the nearest ${facts.length} of ${format.number(traced.slot.total)} facts.`,
  ];
  return h(
    "figure",
    { "aria-label": "History on both time axes", class: place.isTravelling() && "past" },
    h("div.fact-scroll", grid),
    h("figcaption.faint.small", caption.filter(Boolean).join(" ")),
  );
}
