// An example of every request kind, by group. The kind, the project, the times and a write's key are added to it.
// No example may change what a team has stored, so those that need an id name one that is never given out.

const ENTITY = "service:example";
const FACT = "f-0000";
const NOTE = "n-0000";
const WORKSPACE = "console-example";
const provenance = { kind: "told", by: "console" };
const feed = { source: "example", place: "console" };
const link = { from: ENTITY, type: "DEPENDS_ON", to: "service:example-db" };
const draft = {
  entity: ENTITY,
  attribute: "test.command",
  value: { kind: "text", text: "make test" },
  provenance,
  validity: { kind: "until-superseded" },
};

export const EXAMPLES = {
  Facts: {
    recall: { query: { kind: "all" }, limit: 3 },
    assert: { onConflict: "supersede", draft },
    confirm: { factId: FACT, provenance },
    end: { factId: FACT, reason: "The service was shut down" },
    retract: { factId: FACT, reason: "It was never true" },
    history: { entity: ENTITY },
    record: { verdicts: [{ factId: FACT, index: 0, status: "holds" }] },
  },
  Notes: {
    search: { query: "how do we run the tests", limit: 3 },
    read: { id: "n-0001" },
    recent: { limit: 3 },
    remember: { note: { title: "An example", text: "Run the migrations before the tests.", tags: ["example"] } },
    revise: { noteId: NOTE, note: { text: "The tests run the migrations themselves." } },
    forget: { noteId: NOTE, reason: "It no longer applies" },
    demote: { id: NOTE, reason: "It misled an agent" },
    lessons: { query: "connection refused", limit: 3 },
    brief: { budget: 500 },
    why: { path: "README.md" },
  },
  Graph: {
    entities: { limit: 5 },
    related: { id: ENTITY, hops: 2 },
    define: { name: ENTITY, class: "Service", description: "An example from the console" },
    link: { ...link, provenance },
    unlink: { ...link, reason: "It has its own store now" },
    merge: { from: "service:example-old", into: ENTITY },
    proposals: { status: "open", limit: 3 },
    review: { id: "p-0000", decision: "reject", reason: "The note does not say so" },
    feedback: { error: "false-positive", name: "example-mistake" },
    schema: {},
    // A class that is there already, because an extension cannot be undone.
    extend: { classes: [{ name: "Service", parent: "Application" }] },
  },
  Sources: {
    sources: {},
    cursors: feed,
    ingest: { ...feed, notes: [{ note: { source: "example/setup.md", text: "Install with make." } }] },
  },
  Desk: {
    beliefs: { limit: 3 },
    lineage: { id: "f-0001" },
    inbox: { limit: 3 },
    sessions: { limit: 3 },
    overview: { days: 7 },
    pods: { limit: 3 },
    projects: {},
  },
  Store: {
    batch: {
      requests: [
        { kind: "define", name: link.from, class: "Service" },
        { kind: "define", name: link.to, class: "Service" },
        { kind: "link", ...link, provenance },
      ],
    },
    undo: { session: "console", reason: "They were only examples", dryRun: true },
    changes: { since: 0, limit: 3 },
    tidy: { days: 90, limit: 5 },
    sweep: { items: [{ id: NOTE, why: "unused", version: 1 }] },
    purges: {},
    stats: { detail: true },
    health: {},
  },
  // Those that give access give it to an empty workspace of their own, which the last one deletes.
  Team: {
    whoami: {},
    accesses: { limit: 3 },
    push: { offer: ["0123456789abcdef"], dryRun: true },
    purge: { ofProject: "example.com/console", dryRun: true },
    offboard: { owner: "example", dryRun: true },
    workspaces: {},
    tokens: {},
    "create-workspace": { workspace: WORKSPACE },
    "create-token": { owner: "example", rights: "read", workspace: WORKSPACE },
    "create-sign-in": { owner: "example", rights: "read", workspace: WORKSPACE },
    "revoke-token": { tokenId: "t-0000" },
    "delete-workspace": { workspace: WORKSPACE },
  },
};
