// The desk: its menu and top bar, and the view that the URL names.

import { h } from "../lib/dom.js";
import { enter } from "../lib/entrance.js";
import { brand, connectionState, projectChoice, shortcutsButton, signedIn, themeButton } from "../lib/frame.js";
import { icon } from "../lib/icons.js";
import { bind, showShortcuts } from "../lib/keys.js";
import * as live from "../lib/live.js";
import { button, keycap } from "../lib/parts.js";
import { isAdministrator } from "../lib/person.js";
import * as place from "../lib/place.js";
import { timeBanner, timeControls } from "../lib/travel.js";
import { inboxCount } from "./inbox/count.js";
import { mounter } from "./mounting.js";
import { showPalette } from "./palette.js";
import { sidePanel } from "./panel.js";
import { ADMINISTRATORS_VIEWS, VIEWS } from "./views.js";

const { following } = await enter();
const restricted = isAdministrator() ? ADMINISTRATORS_VIEWS : {};
const views = { ...VIEWS, ...restricted };
const currentView = () => (Object.hasOwn(views, place.get("view")) ? place.get("view") : "beliefs");

function menu() {
  const links = Object.entries({ ...VIEWS, canvas: "Canvas", ...restricted }).map(([name, label], index) => {
    bind(index < 10 ? String((index + 1) % 10) : [], `Go to ${label}`, () => place.go(place.hrefOf(name)));
    return h("a", { "data-view": name }, icon(name), h("span.grow", label), name === "inbox" && inboxCount());
  });
  const show = () => {
    for (const link of links) {
      link.href = place.hrefOf(link.dataset.view);
      link.ariaCurrent = link.dataset.view === currentView() ? "page" : null;
      if (link.ariaCurrent) requestAnimationFrame(() => link.scrollIntoView({ block: "nearest", inline: "center" }));
    }
  };
  place.watch(["view", ...place.EVERYWHERE], show);
  show();
  const [own, [canvas, ...rest]] = [links.slice(0, Object.keys(VIEWS).length), links.slice(Object.keys(VIEWS).length)];
  return h("nav", { "aria-label": "Views" }, own, h("hr"), canvas, rest.length > 0 && h("hr"), rest);
}

function searchBox() {
  const input = h("input", { type: "search", "aria-label": "Search memory", placeholder: "Search memory" });
  const onsubmit = (event) => {
    event.preventDefault();
    const q = input.value.trim();
    if (currentView() === "search") place.set({ q });
    else place.go(place.hrefOf("search", { q }));
    // So that j and k go to the results, and not into the query.
    main.focus();
  };
  const show = () => {
    input.value = (currentView() === "search" && place.get("q")) || "";
  };
  place.watch(["view", "q"], show);
  show();
  bind("/", "Search", () => {
    input.focus();
    input.select();
  });
  return h("form", { role: "search", onsubmit }, h("label.input", icon("search"), input, keycap("/")));
}

const main = h("main", { tabindex: -1 });
const mount = mounter(main, "view");

function showView() {
  document.title = `${views[currentView()]} · Cairn`;
  main.scrollTop = 0;
  mount(import.meta.resolve(`./${currentView()}/view.js`));
}

bind("?", "Show these shortcuts", showShortcuts);
bind("Mod+k", "Commands", showPalette);
bind("Escape", "Leave a field", ({ target }) => target.matches("input, select, textarea") && main.focus());
const details = sidePanel(main);
document.body.prepend(
  button("Skip to the content", () => main.focus(), { look: "skip" }),
  h(
    "div.desk",
    h(
      "div.side",
      brand(),
      menu(),
      signedIn(),
      h("footer", h("span.grow", connectionState()), shortcutsButton(), themeButton()),
    ),
    h("header.top", searchBox(), projectChoice(), timeControls()),
    h("div.banners", timeBanner()),
    main,
    details.panel,
  ),
);
// Before any view's own listener, so that a view on its way out never reacts to the change.
place.watch(["view", ...place.EVERYWHERE], showView);
live.onReset(showView);
await following;
showView();
details.show();
