// The desk's views, in the order of its menu. Each is desk/<name>/view.js, which exports `mount(root, signal)`.

export const VIEWS = {
  beliefs: "Beliefs",
  inbox: "Inbox",
  search: "Search",
  notes: "Notes",
  lessons: "Lessons",
  graph: "Graph",
  activity: "Activity",
  overview: "Overview",
  console: "Console",
};

export const ADMINISTRATORS_VIEWS = { admin: "Administration", audit: "Audit" };
