// A plot over time, as lines or as bars, which the pointer and the arrow keys can read.

import { fill, h, s } from "../../lib/dom.js";
import * as format from "../../lib/format.js";

const HEIGHT = 190;
const [TOP, RIGHT, BOTTOM, LEFT] = [8, 6, 24, 40];
const DAY_S = 86_400;
const COMPACT = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });

/** Round whole numbers from zero to at least `most`. */
function levels(most) {
  const size = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const step = [1, 2, 5, 10].map((times) => times * size).find((each) => each * 4 >= most);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, at) => at * step);
}

function tickFormat(step, points) {
  const days = (step * points) / DAY_S;
  const clock = { hour: "2-digit", minute: "2-digit" };
  const choices = [
    [step < 60, { ...clock, second: "2-digit" }],
    [days <= 1.1, clock],
    [days <= 5, { weekday: "short", ...clock }],
    [days <= 400, { day: "numeric", month: "short" }],
    [true, { month: "short", year: "numeric" }],
  ];
  return new Intl.DateTimeFormat(undefined, choices.find(([fits]) => fits)[1]);
}

function when(point, step) {
  return step < 60 ? new Date(point.at).toLocaleTimeString() : format.moment(point.at);
}

function axes({ points, step }, { x, y, width, marks }) {
  const ticks = tickFormat(step, points.length);
  const every = Math.ceil(points.length / Math.max(2, Math.floor(width / 96)));
  const isTick = (at) => at % every === Math.floor(every / 2) && x(at) < width - 28;
  return [
    marks.map((level) => [
      s("line.overview-grid", { x1: LEFT, x2: width - RIGHT, y1: y(level), y2: y(level) }),
      s("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, COMPACT.format(level)),
    ]),
    points.map(
      (point, at) =>
        isTick(at) && s("text", { x: x(at), y: HEIGHT - 5, "text-anchor": "middle" }, ticks.format(new Date(point.at))),
    ),
  ];
}

function line(values, { x, y }) {
  const d = values.map((value, at) => `${at ? "L" : "M"}${x(at)} ${y(value)}`).join("");
  return [s("path.overview-area", { d: `${d}V${y(0)}H${x(0)}z` }), s("path.overview-line", { d })];
}

function bars(values, { x, y, band }, lane, lanes) {
  const width = Math.min(14, (band * 0.8) / lanes);
  return values.map((value, at) => {
    const height = Math.max(1.5, y(0) - y(value));
    return value > 0 && s("rect", { x: x(at) + (lane - lanes / 2) * width, y: y(0) - height, width, height, rx: 1 });
  });
}

function table(title, series, { points, step }) {
  const head = h(
    "tr",
    h("th", "Until"),
    series.map(({ label }) => h("th", label)),
  );
  const row = (point) =>
    h(
      "tr",
      h("th", when(point, step)),
      series.map(({ name }) => h("td", point[name])),
    );
  return h("table", h("caption", title), head, points.map(row));
}

/** `series` are `{ name, label, colour }`. Call `.show({ points, step })`, as often as they change. */
export function plot(title, series, { isBars = false, signal }) {
  let data = null;
  let scale = null;
  let chosen = null;
  const colour = (each) => ({ color: `var(--series-${each.colour})` });
  const cursor = s("line.overview-cursor", { y1: TOP, y2: HEIGHT - BOTTOM });
  const picture = s("svg", { height: HEIGHT, "aria-hidden": true });
  const [readout, text] = [h("div.row.small.overview-readout"), h("div.unseen")];
  const choose = (at) => {
    if (!scale) return;
    chosen = at === null ? null : Math.min(Math.max(at, 0), data.points.length - 1);
    const index = chosen ?? data.points.length - 1;
    const point = data.points[index];
    const sum = (name) => data.points.reduce((total, each) => total + each[name], 0);
    const amount = ({ name }) => format.number(isBars && chosen === null ? sum(name) : point[name]);
    const time = isBars ? `${format.span(data.step)} until ${when(point, data.step)}` : when(point, data.step);
    const keys = series.map((each) =>
      h("span", h("i.overview-dot", { style: colour(each) }), h("b.number", amount(each)), ` ${each.label}`),
    );
    fill(readout, keys, h("span.faint.grow.clip", chosen === null ? isBars && "in this range" : time));
    Object.assign(cursor.style, { display: chosen === null ? "none" : "", translate: `${scale.x(index)}px` });
    frame.ariaValueMax = data.points.length - 1;
    frame.ariaValueNow = index;
    frame.ariaValueText = `${time}: ${series.map(({ name, label }) => `${point[name]} ${label}`).join(", ")}`;
  };
  const draw = () => {
    const width = frame.clientWidth;
    if (!data || !width) return;
    const marks = levels(Math.max(1, ...data.points.flatMap((point) => series.map(({ name }) => point[name]))));
    const band = (width - LEFT - RIGHT) / data.points.length;
    const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / marks.at(-1);
    scale = { x: (at) => LEFT + band * (at + 0.5), y, band, width, marks };
    const drawn = series.map((each, lane) => {
      const values = data.points.map((point) => point[each.name]);
      return s("g", { style: colour(each) }, (isBars ? bars : line)(values, scale, lane, series.length));
    });
    fill(picture, axes(data, scale), drawn, cursor);
    choose(chosen);
  };
  const pointed = ({ clientX }) =>
    scale && choose(Math.floor((clientX - frame.getBoundingClientRect().left - LEFT) / scale.band));
  const onkeydown = (event) => {
    const at = chosen ?? data.points.length - 1;
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(next);
  };
  const handlers = {
    onkeydown,
    onpointermove: pointed,
    onpointerdown: pointed,
    onfocus: () => choose(chosen ?? Infinity),
  };
  const leaving = { onblur: () => choose(null), onmouseleave: () => choose(null) };
  const frame = h(
    "div.overview-plot",
    { tabindex: 0, role: "slider", "aria-label": title, ...handlers, ...leaving },
    picture,
  );
  const sizes = new ResizeObserver(() => requestAnimationFrame(draw));
  sizes.observe(frame);
  signal.addEventListener("abort", () => sizes.disconnect());
  const figure = h("figure.overview-figure", readout, frame, text);
  figure.show = (next) => {
    data = next;
    fill(text, table(title, series, data));
    draw();
  };
  return figure;
}
