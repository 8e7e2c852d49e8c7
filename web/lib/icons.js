import { s } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const dot = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0 ${r} ${r} 0 1 0 ${-2 * r} 0`;

// Strokes on a grid of 24.
const PATHS = {
  activity: "M3 12h4l3-8 4 16 3-8h4",
  admin: `${dot(8, 15, 4)}M11 12l8-8M16 7l3 3`,
  agent: "M5 9h14v10H5zM12 9V5M10 5h4M9.5 13.5v1M14.5 13.5v1",
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.4v.1",
  arrow: "M5 12h14M13 6l6 6-6 6",
  audit: "M8 4H5v17h14V4h-3M8 3h8v3H8zM9 11h6M9 15.5h6",
  beliefs: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  canvas: "M3.5 4h7v7h-7zM14 8h6.5v6H14zM6 15h6v5H6z",
  check: "m5 12.5 4.5 4.5L19 7.5",
  clock: `${RING}M12 7v5l3.5 2`,
  close: "M6 6l12 12M18 6 6 18",
  console: "M3 5h18v14H3zM7 10l3 2.5L7 15M12.5 15H17",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  down: "m6 9 6 6 6-6",
  eye: `M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12${dot(12, 12, 2.5)}`,
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  graph: `${dot(6, 12, 2.5)}${dot(18, 5.5, 2.5)}${dot(18, 18.5, 2.5)}M8.3 10.8l7.4-4.1M8.3 13.2l7.4 4.1`,
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4l3 2",
  inbox: "M3 13 6 5h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  inferred: "M6 4v6a4 4 0 0 0 4 4h9M15 10l4 4-4 4",
  keyboard: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  left: "m15 6-6 6 6 6",
  lessons: "M9 18h6M10 21h4M9 15c0-2-3-3-3-6a6 6 0 0 1 12 0c0 3-3 4-3 6z",
  minus: "M5 12h14",
  notes: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4",
  overview: "M4 4v16h16M8.5 16v-4M13 16V8M17.5 16v-6",
  person: `${dot(12, 8, 3.5)}M5 20c0-4 3-5.5 7-5.5s7 1.5 7 5.5`,
  plus: "M5 12h14M12 5v14",
  right: "m9 6 6 6-6 6",
  search: `${dot(10.5, 10.5, 6.5)}M15.5 15.5 20.5 20.5`,
  shield: "M12 3 5 6v6c0 4.5 3 7.5 7 9 4-1.5 7-4.5 7-9V6zM9 12l2.2 2.2L15 10",
  theme: `${RING}v18M12 8l5.5-2.5M12 13l8.5-3.5M12 18l8.5-3.5`,
  tidy: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  undo: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  up: "m6 15 6-6 6 6",
};

export function icon(name) {
  return s("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, s("path", { d: PATHS[name] }));
}
