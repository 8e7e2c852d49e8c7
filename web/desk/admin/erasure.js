// The requests for erasure, and a purge: first what it would erase, then what is left.

import { ask, write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, moment } from "../../lib/format.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import { age, button, field, notice, problemBox, recordLink, select, withCode } from "../../lib/parts.js";
import { person } from "../../lib/person.js";
import { empty } from "../../lib/states.js";
import { asking, lead, table, telling, typedAgain } from "./parts.js";

const TARGETS = [
  ["ids", "Facts or notes, by id"],
  ["actor", "All that somebody wrote"],
  ["ofProject", "A whole project"],
];
const HINTS = { ids: "n-0012 f-0345", actor: "A token's owner", ofProject: "github.com/acme/shop" };

const amount = ({ erased }) => `${count(erased.facts, "fact")} and ${count(erased.notes, "note")}`;

function points(title, texts) {
  const items = texts.map((text) => h("li.stored", withCode(text)));
  return texts.length > 0 && h("section", h("h3", title), h("ul.admin-points.soft.small", items));
}

function remains({ pending, stays, backups, notices }) {
  const copies = backups.map(({ at, path }) => `${path}, made on ${moment(at)}`);
  return [
    notices.map((text) => notice(text, "warn")),
    points("Still pending", pending),
    points("Backups", copies),
    points("What stays", stays),
  ];
}

async function purge(target) {
  const preview = await ask({ kind: "purge", ...target, dryRun: true });
  const { facts, notes, events } = preview.erased;
  if (!(facts + notes + events)) return telling("Nothing to erase", remains({ ...preview, stays: [], backups: [] }));
  const fields = [
    notice(`This erases ${amount(preview)}, with every version. There is no undo.`, "bad"),
    h("p.mono.soft", preview.ids.join(" "), facts + notes > preview.ids.length && " …"),
    remains(preview),
    typedAgain("erase"),
  ];
  const run = () => write({ kind: "purge", ...target });
  const { response } = await asking("Erase for good?", { fields, action: "Erase", look: "danger", run });
  telling(`Erased ${amount(response)}`, remains(response));
}

function chooser(begin) {
  const value = h("input.input", {
    required: true,
    autocomplete: "off",
    autocapitalize: "off",
    placeholder: HINTS.ids,
  });
  const what = select(TARGETS, "ids", { onchange: () => value.setAttribute("placeholder", HINTS[what.value]) });
  const onsubmit = (event) => {
    event.preventDefault();
    const text = value.value.trim();
    begin({ [what.value]: what.value === "ids" ? text.split(/[\s,]+/).filter(Boolean) : text });
  };
  const preview = button("Preview", null, { type: "submit" });
  return h("form.row.admin-ask", { onsubmit }, field("Erase", what), field("Which", value), preview);
}

export function erasure(signal) {
  const [region, problem] = [h("div.stack"), problemBox()];
  const begin = (target) => {
    problem.hidden = true;
    purge(target).catch(problem.show);
  };
  const cells = ({ noteId, reason, actor, requestedAt }) => [
    h("div", recordLink(noteId), h("p.stored", reason)),
    h("span.stored", actor),
    age(requestedAt),
    button("Erase…", () => begin({ ids: [noteId] }), { look: "quiet danger", "aria-label": `Erase ${noteId}` }),
  ];
  const draw = ({ requests, nextCursor }) => {
    if (!requests.length)
      return empty("check", "No requests", "When somebody asks for a note to be erased, it waits here.");
    const more = nextCursor && notice("More are waiting. They appear as these are erased.");
    return [table("Requests for erasure", ["Note and reason", "Asked by", "When"], requests.map(cells)), more];
  };
  const load = loader(region, { signal, fetch: (mine) => ask({ kind: "purges" }, mine), draw });
  const refresh = paced(load, signal);
  live.onEvents(
    (events) => events.some(({ kind }) => ["purge-requested", "undone"].includes(kind)) && refresh(),
    signal,
  );
  load();
  const about = `A purge removes text from the workspace ${person.workspace}, history and all. You see what would go first.`;
  return [lead(about), chooser(begin), problem, h("h2", "Requests"), region];
}
