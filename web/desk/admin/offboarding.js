// When somebody leaves: their tokens, and what rests on their word alone.

import { ask, write } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { count, number, projectText } from "../../lib/format.js";
import { loader } from "../../lib/loading.js";
import { toast } from "../../lib/overlays.js";
import { button, field, notice, recordLink } from "../../lib/parts.js";
import { person } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { asking, focusPage, lead, table } from "./parts.js";

const REASONS = {
  stored: "They stored it",
  told: "They told it",
  inferred: "Inferred from theirs",
  note: "Their note",
};

const access = ({ tokens, signIns }) => `${count(tokens.length, "token")} and ${count(signIns, "sign-in")}`;

async function offboard(preview) {
  const { owner } = preview;
  const fields = [
    h("p.soft", `This revokes ${access(preview)}. What they stored stays.`),
    owner === person.actor && notice("This is you. You will be signed out.", "warn"),
  ];
  const run = () => write({ kind: "offboard", owner, limit: 1 });
  const { response } = await asking(`Offboard ${owner}?`, { fields, action: "Offboard", look: "danger", run });
  toast(`Revoked ${access(response)} of ${owner}.`);
  focusPage();
}

function cells({ id, workspace, project, reason, summary }) {
  // The same id is another record in another workspace.
  const link = workspace === person.workspace ? recordLink(id) : h("span.id", id);
  return [
    h("span.stored", summary),
    REASONS[reason] ?? reason,
    h("span.stored", `${workspace} · ${projectText(project)}`),
    link,
  ];
}

function report(preview, load) {
  const { owner, resting, total } = preview;
  const hasAccess = preview.tokens.length + preview.signIns > 0;
  const end = button("Offboard", () => offboard(preview).then(load), { look: "danger" });
  const standing = hasAccess ? ` has ${access(preview)}.` : " has no token or sign-in that works.";
  return [
    h("div.card.padded.row", h("p.grow.stored", h("b", owner), standing), hasAccess && end),
    h("h2", total ? `On their word alone: ${number(total)}` : "Nothing rests on their word alone"),
    total > 0 && table("On their word alone", ["What", "Why", "Where"], resting.map(cells)),
    total > resting.length && notice(`These are the first ${number(resting.length)}.`),
    preview.notices.map((text) => notice(text)),
  ];
}

export function offboarding(signal) {
  const region = h("div.stack");
  const name = h("input.input", { required: true, autocomplete: "off", autocapitalize: "off" });
  const fetch = (mine) => ask({ kind: "offboard", owner: place.get("owner"), dryRun: true }, mine);
  const load = loader(region, { signal, fetch, draw: (preview) => report(preview, load) });
  const show = () => {
    name.value = place.get("owner") ?? "";
    if (name.value) load();
    else fill(region);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    place.set({ owner: name.value.trim() });
  };
  place.watch(["owner"], show, signal);
  show();
  return [
    lead("End a person's access, and see what somebody else should now confirm."),
    h("form.row.admin-ask", { onsubmit }, field("Who is leaving", name), button("Preview", null, { type: "submit" })),
    region,
  ];
}
