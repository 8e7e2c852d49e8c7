import { h } from "./dom.js";
import { icon } from "./icons.js";
import { button, codeBlock } from "./parts.js";
import { AUTHORIZATION, person } from "./person.js";

export function loading(lines = 6) {
  const bars = Array.from({ length: lines }, () => h("i"));
  return h("div.skeleton", { role: "status" }, h("span.unseen", "Loading"), bars);
}

export const UNSEEN_CODE =
  "The desk cannot see your code, so a fact that cites it shows as fresh until “cairn check --record” finds otherwise.";

export function empty(iconName, title, explanation, ...actions) {
  return h("div.state", icon(iconName), h("h2", title), h("p.stored", explanation), actions);
}

export function failed(error, retry) {
  if (error.code === "purged")
    return empty("shield", "This was erased", "An administrator purged it, with every version.");
  const title = error.code === "unavailable" ? "Cairn cannot be reached" : "This could not be shown";
  const message = error.remedy?.cause ? `${error.remedy.cause}.` : error.message;
  const again = retry && button("Try again", retry);
  return h("div.state.bad", { role: "alert" }, icon("alert"), h("h2", title), h("p.stored", message), again);
}

/** For a store with nothing in it. */
export function welcome() {
  const [header, join] = person.tokensRequired
    ? [` --header ${AUTHORIZATION}`, `cairn join ${location.origin}\n`]
    : ["", ""];
  const steps = [
    ["Connect an agent", `claude mcp add --transport http cairn ${location.origin}/mcp${header}`],
    ["Or wire every agent in a repository, with hooks", `${join}cairn init`],
    ["Or store a first fact yourself", 'cairn assert repo:acme/shop test.command "make test"'],
  ];
  const items = steps.map(([title, command]) => h("li", h("h3", title), codeBlock(command)));
  return empty(
    "agent",
    "Nothing is remembered yet",
    "What your agents learn appears here at once.",
    h("ol.steps", items),
  );
}
