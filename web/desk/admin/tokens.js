// Tokens: the list, a new one, and revoking.

import { ask, write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { loader } from "../../lib/loading.js";
import { toast } from "../../lib/overlays.js";
import { badge, button, codeBlock, field, notice, select } from "../../lib/parts.js";
import { person } from "../../lib/person.js";
import { empty } from "../../lib/states.js";
import { asking, focusPage, lead, table, telling } from "./parts.js";

const DAY_MS = 86_400_000;
const RIGHTS = [
  ["read", "Read"],
  ["write", "Read and write"],
  ["admin", "Administer"],
];
const LIVES = [
  ["", "Never"],
  ["7", "In a week"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
];
const HOLDERS = [
  ["", "A person"],
  ["service", "A service, such as CI"],
];

function showSecret({ token, secret }) {
  if (!secret)
    return toast(`The secret of ${token.id} was lost on the way. Revoke it, and make another.`, { tone: "bad" });
  telling(
    `Token for ${token.owner}`,
    notice("Copy it now, and pass it on privately. Cairn keeps only its hash, so it cannot be shown again.", "warn"),
    h("div.admin-secret", codeBlock(secret)),
    h("p.soft", "It signs in to this desk. For agents, run this in a repository, and paste the token when asked:"),
    codeBlock(`cairn join ${location.origin}`),
  );
}

async function create(names) {
  const owner = h("input.input", { required: true, autofocus: true, autocomplete: "off", autocapitalize: "off" });
  const label = h("input.input", { placeholder: "Optional, such as laptop" });
  const [rights, life, holder] = [select(RIGHTS, "write"), select(LIVES), select(HOLDERS)];
  const workspace = select(
    names.map((name) => [name, name]),
    person.workspace,
  );
  const controls = {
    Owner: owner,
    "Used by": holder,
    Rights: rights,
    Workspace: workspace,
    Expires: life,
    Label: label,
  };
  const about = h("p.soft", "Whatever is written with it is recorded under its owner's name.");
  const fields = [
    about,
    h(
      "div.admin-fields",
      Object.entries(controls).map((pair) => field(...pair)),
    ),
  ];
  const opened = Date.now();
  const run = () =>
    write({
      kind: "create-token",
      owner: owner.value.trim(),
      rights: rights.value,
      workspace: workspace.value,
      service: Boolean(holder.value),
      label: label.value.trim() || undefined,
      expiresAt: life.value ? new Date(opened + life.value * DAY_MS).toISOString() : undefined,
    });
  showSecret((await asking("New token", { fields, action: "Create", run })).response);
}

async function revoke({ id, owner }) {
  const fields = [
    h(
      "p.soft.stored",
      `It stops working, and so does every browser that ${owner} signed in with it. There is no undo.`,
    ),
    id === person.tokenId && notice("You are signed in with this token.", "warn"),
  ];
  const run = () => write({ kind: "revoke-token", tokenId: id });
  await asking(`Revoke ${id}?`, { fields, action: "Revoke", look: "danger", run });
  toast(`Revoked ${id}.`);
  focusPage();
}

const when = (time, otherwise) =>
  time ? h("time", { title: format.moment(time) }, format.day(time)) : h("span.faint", otherwise);

function cells(token, load) {
  const { id, owner, state } = token;
  const marks = [token.service && badge("service"), id === person.tokenId && badge("this sign-in", "info")];
  const end = () => revoke(token).then(load);
  return [
    h(
      "div",
      h("div.row", h("b.stored", owner), marks),
      h("span.faint.small.stored", h("span.id", id), token.label && ` · ${token.label}`),
    ),
    badge(token.rights, token.rights === "admin" && "warn"),
    token.workspace,
    when(token.lastUsedAt, "Not yet"),
    when(token.revokedAt ?? token.expiresAt, "Never"),
    state === "active" ? button("Revoke", end, { look: "quiet danger", "aria-label": `Revoke ${id}` }) : badge(state),
  ];
}

export function tokens(signal) {
  const region = h("div");
  let names = [person.workspace];
  const fetch = (mine) => Promise.all(["tokens", "workspaces"].map((kind) => ask({ kind }, mine)));
  const draw = ([{ tokens: all }, { workspaces }]) => {
    names = workspaces.map(({ name }) => name);
    if (!all.length) return empty("admin", "No tokens yet", "Make one for each person and each service.");
    const sorted = all.toSorted((one, other) => (other.state === "active") - (one.state === "active"));
    return table(
      "Tokens",
      ["Owner", "Rights", "Workspace", "Last used", "Ends"],
      sorted.map((token) => cells(token, load)),
    );
  };
  const load = loader(region, { signal, fetch, draw });
  const add = button("New token", () => create(names).then(load), { look: "primary", icon: "plus", disabled: true });
  load().then(() => add.removeAttribute("disabled"));
  return [
    lead("A token belongs to one person or service, and opens one workspace.", add),
    !person.tokensRequired && notice("This server is on this machine only, so it asks for no token."),
    region,
  ];
}
