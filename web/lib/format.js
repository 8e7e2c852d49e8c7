// Numbers, times and values as text.

import * as place from "./place.js";

const SPANS = [
  [365 * 86400, "y"],
  [30 * 86400, "mo"],
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function written(format, time) {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : format.format(date);
}

export const day = (time) => written(DAY, time);
export const moment = (time) => written(MOMENT, time);
export const number = (amount) => amount.toLocaleString();
export const percent = (share) => `${Math.round(share * 100)}%`;

export function count(amount, one, many = `${one}s`) {
  return `${number(amount)} ${amount === 1 ? one : many}`;
}

/** The contract's messages begin in lower case. */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function span(seconds) {
  const [size, unit] = SPANS.find(([least]) => seconds >= least) ?? SPANS.at(-1);
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** In milliseconds: the time that the page is looking at. */
export function now() {
  return Date.parse(place.get("validAt") ?? place.get("knownAt")) || Date.now();
}

export function ago(time) {
  const seconds = (now() - new Date(time)) / 1000;
  if (Math.abs(seconds) < 60) return place.isTravelling() ? "just then" : "just now";
  if (seconds < 0) return place.isTravelling() ? `${span(-seconds)} later` : `in ${span(-seconds)}`;
  return `${span(seconds)} ${place.isTravelling() ? "before" : "ago"}`;
}

/** For `<input type="datetime-local">`, which is in this browser's zone. */
export function localTime(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export function valueText(value) {
  if (value.kind === "instant") return moment(value.at);
  if (value.kind === "quantity") return `${value.amount} ${value.unit}`;
  if (value.kind === "flag") return value.flag ? "yes" : "no";
  return value.text ?? value.entity ?? JSON.stringify(value);
}

export function sourceText(provenance) {
  if (provenance.kind === "told") return provenance.by;
  return provenance.kind === "observed" ? provenance.command : (provenance.from ?? []).join(", ");
}

/** `DEPENDS_ON` as `depends on`. */
export const relationText = (type) => type.toLowerCase().replaceAll("_", " ");

/** `github.com/acme/shop` as `acme/shop`. */
export function projectText(project) {
  return project ? project.replace(/^[^/]+\.[^/]+\/(?=.)/, "") : "shared";
}
