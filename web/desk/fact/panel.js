// The side panel for one fact.

import * as api from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import { bind } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced } from "../../lib/loading.js";
import { writeButton } from "../../lib/parts.js";
import { empty } from "../../lib/states.js";
import { keepingFocus, mayChangeFacts } from "./following.js";
import * as forms from "./forms.js";
import { historyPlot } from "./plot.js";
import { details, evidence, headline, isReserved, record, relatives, section, warnings } from "./sections.js";

await useStyle(import.meta.resolve("./panel.css"));

const STANDING = ["live", "scheduled"];
const ACTIONS = [
  { label: "Confirm", key: "c", form: forms.confirmForm, statuses: STANDING },
  { label: "Supersede", key: "s", form: forms.supersedeForm, statuses: ["live"] },
  { label: "End", key: "e", form: forms.endForm, statuses: STANDING },
  { label: "Retract", key: "r", form: forms.retractForm, statuses: [...STANDING, "superseded", "ended"] },
];

function actions({ fact, status }) {
  const isOffered = ({ form, statuses }) =>
    statuses.includes(status) && !(form === forms.supersedeForm && isReserved(fact));
  const buttons = ACTIONS.filter(isOffered).map(({ label, key, form }) =>
    writeButton(label, () => form(fact), { key, name: label, look: label === "Retract" && "danger" }),
  );
  return buttons.length > 0 && h("div.row", buttons);
}

function content(traced) {
  return [
    h("div.stack", headline(traced), warnings(traced), actions(traced)),
    relatives("Disputed by", traced.disputes),
    section("History", historyPlot(traced)),
    details(traced),
    evidence(traced.evidence),
    relatives("Rests on", traced.premises),
    relatives("What rests on it", traced.dependents),
    record(traced),
  ];
}

export function mount(root, id, signal) {
  let drawn = null;
  const fetch = (mine) =>
    api.read({ kind: "lineage", id }, mine).catch((error) => {
      drawn = null;
      if (error.code === "unknown-fact") return null;
      throw error;
    });
  const draw = (traced) => {
    if (!traced)
      return empty("search", "There is no such fact", `This store has no ${id}. The link may be for another.`);
    // The two times move on with every read.
    const next = JSON.stringify({ ...traced, validAt: null, knownAt: null });
    if (next === drawn) return;
    drawn = next;
    keepingFocus(root, () => fill(root, content(traced)));
    const [scroller, here] = [root.querySelector(".fact-scroll"), root.querySelector(".fact-here")];
    if (here) scroller.scrollLeft = here.getBoundingClientRect().right - scroller.getBoundingClientRect().right + 4;
  };
  const load = loader(root, { signal, fetch, draw });
  const follow = paced(load, signal);
  live.onEvents((events) => events.some(mayChangeFacts) && follow(), signal);
  for (const { label, key } of ACTIONS) {
    // Only from inside the panel: the view beside it may have its own use for the key.
    const press = ({ target }) => {
      const control = root.querySelector(`button[name=${label}]`);
      return Boolean(control && target.closest("aside")) && control.click();
    };
    bind(key, `${label} the open fact`, press, signal);
  }
  load();
}
