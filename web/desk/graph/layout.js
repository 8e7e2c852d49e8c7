// Where each node goes. What points at the centre is to its left, what it points at is to its right, a column a hop.
// Every node has a row of its column to itself, so names cannot collide.

const NODE = { width: 168, height: 40 };
export const GAP = 132;
const ROW = 50;
// How many neighbours by one relation are drawn before "more": of the centre, and of any other node.
const SHOWN = [8, 3];
export const MORE_STEP = 24;

/** From `related` with `each: "relation"`. `nodes` is by id, and each of `edges` has its two ends. */
export function graphOf({ start, neighbours }) {
  const centre = { ...start, column: 0, groups: new Map() };
  const nodes = new Map([[start.id, centre]]);
  const reached = new Map();
  const edges = neighbours.map(({ path, hops, ...found }) => {
    const relation = path.at(-1);
    const near = hops > 1 ? reached.get(path.at(-2).id) : centre;
    const isOut = [found.name, found.id].includes(relation.to);
    if (!nodes.has(found.id)) {
      const side = Math.sign(near.column) || (isOut ? 1 : -1);
      const key = `${near.id} ${relation.type} ${isOut}`;
      nodes.set(found.id, { ...found, column: side * hops, parent: near, groups: new Map() });
      if (!near.groups.has(key)) near.groups.set(key, { relation, isOut, members: [] });
      near.groups.get(key).members.push(nodes.get(found.id));
    }
    const far = nodes.get(found.id);
    reached.set(relation.id, far);
    return { relation, hops, from: isOut ? near : far, to: isOut ? far : near };
  });
  return { centre, nodes, edges };
}

/** Sets `children` to those that are drawn, with one that stands for the rest of a group. Returns all, parents first. */
function prune(node, places, opened) {
  node.children = [...node.groups].flatMap(([key, { members, ...group }]) => {
    const most = SHOWN[node.parent ? 1 : 0] + (opened.get(key) ?? 0);
    let room = (members.length === most + 1 ? most + 1 : most) - members.filter(({ id }) => places.has(id)).length;
    const shown = members.filter(({ id }) => places.has(id) || room-- > 0);
    const rest = members.filter((member) => !shown.includes(member));
    if (!rest.length) return shown;
    return [...shown, { id: key, rest, ...group, column: rest[0].column, parent: node, groups: new Map() }];
  });
  return [node, ...node.children.flatMap((child) => prune(child, places, opened))];
}

/** Leaves take one row after another, and a parent is level with the middle of its children. */
function spread(centre, places) {
  for (const side of [-1, 1]) {
    const rows = new Map();
    let next = 0;
    const visit = (node) => {
      const below = node.children.map(visit);
      rows.set(node, below.length ? (below[0] + below.at(-1)) / 2 : next++);
      return rows.get(node);
    };
    const first = centre.children.filter(({ column }) => Math.sign(column) === side).map(visit);
    const middle = (first[0] + first.at(-1)) / 2;
    // A few nodes have room for more air.
    const pitch = next > 8 ? 1 : 1.4;
    for (const [{ id, column }, row] of rows) places.set(id, { column, row: (row - middle) * pitch });
  }
  places.set(centre.id, { column: 0, row: 0 });
}

function freeRow(places, column, wanted) {
  const taken = [...places.values()].filter((place) => place.column === column).map(({ row }) => row);
  const choices = [wanted, ...taken.flatMap((row) => [row + 1, row - 1])];
  const free = choices.filter((choice) => taken.every((row) => Math.abs(row - choice) > 0.99));
  return free.sort((one, other) => Math.abs(one - wanted) - Math.abs(other - wanted))[0];
}

/** The nodes to draw, each with its box. One that has an entry in `places` stays there, and others are given one. */
export function arrange({ centre }, places, opened) {
  const shown = prune(centre, places, opened);
  const ids = new Set(shown.map(({ id }) => id));
  for (const id of places.keys()) if (!ids.has(id)) places.delete(id);
  if (!places.size) spread(centre, places);
  for (const node of shown) {
    if (!places.has(node.id)) {
      places.set(node.id, { column: node.column, row: freeRow(places, node.column, places.get(node.parent.id).row) });
    }
    const { column, row } = places.get(node.id);
    Object.assign(node, { column, x: column * (NODE.width + GAP), y: row * ROW, ...NODE });
  }
  return shown;
}
