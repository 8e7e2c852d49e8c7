// The administrator's page.

import { fill, h, useStyle } from "../../lib/dom.js";
import { successive } from "../../lib/loading.js";
import { segments, viewHead } from "../../lib/parts.js";
import { person } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { erasure } from "./erasure.js";
import { offboarding } from "./offboarding.js";
import { runsServer } from "./parts.js";
import { tokens } from "./tokens.js";
import { workspaces } from "./workspaces.js";

await useStyle(import.meta.resolve("./view.css"));

const TABS = { tokens, workspaces, offboarding, erasure };
const LABELS = [
  ["tokens", "Tokens"],
  ["workspaces", "Workspaces"],
  ["offboarding", "Offboarding"],
  ["erasure", "Erasure"],
];

export function mount(root, signal) {
  const region = h("section.stack.admin-tab");
  const tabs = segments("Section", LABELS, null, (tab) => place.set({ tab }));
  const nextSignal = successive(signal);
  const show = () => {
    if (signal.aborted) return;
    const tab = Object.hasOwn(TABS, place.get("tab")) ? place.get("tab") : "tokens";
    tabs.choose(tab);
    fill(region, TABS[tab](nextSignal()));
  };
  const reach = runsServer() ? "this server" : `the workspace ${person.workspace}`;
  fill(root, viewHead("Administration", `Who can reach ${reach}, and what it must forget.`), h("div", tabs), region);
  place.watch(["tab"], show, signal);
  show();
}
