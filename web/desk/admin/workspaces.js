// Workspaces: the list, a new one, export and deletion.

import { ask, write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { loader } from "../../lib/loading.js";
import { toast } from "../../lib/overlays.js";
import { badge, button, field, notice } from "../../lib/parts.js";
import { person } from "../../lib/person.js";
import { asking, focusPage, lead, runsServer, table, typedAgain } from "./parts.js";

const MEGABYTES = new Intl.NumberFormat(undefined, { style: "unit", unit: "megabyte", maximumFractionDigits: 1 });

async function create() {
  const name = h("input.input", { required: true, autofocus: true, autocomplete: "off", autocapitalize: "off" });
  const fields = field("Name", name, "Lower-case letters, digits, - and _. It cannot be changed.");
  const run = () => write({ kind: "create-workspace", workspace: name.value.trim() });
  const { response } = await asking("New workspace", { fields, action: "Create", run });
  toast(`Created ${response.workspace}. It needs a token before anybody can use it.`);
}

async function remove({ name, tokens }) {
  const about = `This deletes all that it holds, and revokes ${count(tokens, "token")}. There is no undo, so export it first.`;
  const fields = [notice(about, "bad"), typedAgain(name)];
  const run = () => write({ kind: "delete-workspace", workspace: name });
  await asking(`Delete ${name}?`, { fields, action: "Delete", look: "danger", run });
  toast(`Deleted ${name}. Backups that were made earlier still hold it.`);
  focusPage();
}

function cells(workspace, load) {
  const { name, events, problem } = workspace;
  const href = `/api/export?${new URLSearchParams({ workspace: name })}`;
  const end = () => remove(workspace).then(load);
  return [
    h("div.row", h("b", name), name === person.workspace && badge("you are here", "info")),
    problem ? notice(problem, "bad") : number(events),
    MEGABYTES.format(workspace.bytes / 1e6),
    number(workspace.tokens),
    [
      name !== "default" && button("Delete", end, { look: "quiet danger", "aria-label": `Delete ${name}` }),
      h("a.button.quiet", { href, download: true, target: "_blank", "aria-label": `Export ${name}` }, "Export"),
    ],
  ];
}

export function workspaces(signal) {
  const region = h("div");
  const draw = (answer) =>
    table(
      "Workspaces",
      ["Name", "Events", "Size", "Tokens"],
      answer.workspaces.map((each) => cells(each, load)),
    );
  const load = loader(region, { signal, fetch: (mine) => ask({ kind: "workspaces" }, mine), draw });
  const add = runsServer() && button("New workspace", () => create().then(load), { look: "primary", icon: "plus" });
  load();
  return [lead("Each workspace is a memory of its own, which no other can see.", add), region];
}
