// Where pods go that nobody has placed, and where tidying puts them. Every pod has the same size.

import { boundsOf } from "../lib/boxes.js";

export const POD = { width: 280, height: 196 };
const CELL = { width: POD.width + 72, height: POD.height + 64 };

/** The grid grows from its corner, so that a cell's number does not depend on how many there are. */
function cell(number) {
  const ring = Math.floor(Math.sqrt(number));
  const along = number - ring * ring;
  const [column, row] = along < ring ? [ring, along] : [along - ring, ring];
  return { x: column * CELL.width, y: row * CELL.height };
}

const isFree = (spot, taken) =>
  !taken.some(({ x, y }) => Math.abs(x - spot.x) < POD.width + 8 && Math.abs(y - spot.y) < POD.height + 8);

export const boundsOfPods = (spots) => boundsOf(spots.map((spot) => ({ ...spot, ...POD })));

/** The cell of a pod's rank, or the next that is free: everybody sees the same, and moving one pod shifts no other. */
export function freeSpot(rank, taken) {
  let number = rank;
  while (!isFree(cell(number), taken)) number += 1;
  return cell(number);
}

function freeCells(count, obstacles, aspect) {
  const columns = Math.max(1, Math.round(Math.sqrt((count * aspect * CELL.height) / CELL.width)));
  const cells = [];
  for (let number = 0; cells.length < count || number % columns; number += 1) {
    const spot = { x: (number % columns) * CELL.width, y: Math.floor(number / columns) * CELL.height };
    if (isFree(spot, obstacles)) cells.push(spot);
  }
  return cells;
}

function best(items, score) {
  let [found, highest] = [null, -Infinity];
  for (const item of items) {
    const points = score(item);
    if (points > highest) [found, highest] = [item, points];
  }
  return found;
}

/** A place for each key, on a grid of this aspect. The pod most tied to those placed goes next, as near them as it can. */
export function tidied(keys, links, obstacles, aspect) {
  const waiting = new Map(keys.map((key) => [key, { key, ties: [], pull: 0, x: 0, y: 0 }]));
  for (const { from, to, count } of links) {
    waiting.get(from).ties.push([to, count]);
    waiting.get(to).ties.push([from, count]);
  }
  const free = new Set(freeCells(keys.length, obstacles, aspect));
  const whole = boundsOfPods([...free]);
  const middle = { x: whole.x + (whole.width - POD.width) / 2, y: whole.y + (whole.height - POD.height) / 2 };
  const places = new Map();
  while (waiting.size) {
    const pod = best(waiting.values(), ({ pull, ties }) => pull * keys.length + ties.length);
    const aim = pod.pull ? { x: pod.x / pod.pull, y: pod.y / pod.pull } : middle;
    const spot = best(free, ({ x, y }) => -((x - aim.x) ** 2 + (y - aim.y) ** 2));
    free.delete(spot);
    waiting.delete(pod.key);
    places.set(pod.key, spot);
    for (const [key, count] of pod.ties) {
      const other = waiting.get(key);
      if (!other) continue;
      Object.assign(other, { pull: other.pull + count, x: other.x + spot.x * count, y: other.y + spot.y * count });
    }
  }
  return places;
}
