// Beliefs: every visible fact, filtered, sorted and paged by the server.

import * as api from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { bind, bindList } from "../../lib/keys.js";
import * as live from "../../lib/live.js";
import { loader, paced, poll, successive } from "../../lib/loading.js";
import { toast } from "../../lib/overlays.js";
import { button, newsButton, viewHead, writeButton } from "../../lib/parts.js";
import { whyNotWrite } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { empty, UNSEEN_CODE, welcome } from "../../lib/states.js";
import { keepingFocus, mayChangeFacts } from "../fact/following.js";
import { chosenFilter, clearFilters, FILTERS, filterBar } from "./filters.js";
import { beliefTable, chosenOrder, orderChoice } from "./table.js";

await useStyle(import.meta.resolve("./view.css"));

const ROWS = 50;
// Facts go stale with no event to say so.
const AGEING_MS = 60_000;

const pageNumber = () => Math.min(Math.max(Number.parseInt(place.get("page"), 10) || 1, 1), 1e9);
const offset = () => (pageNumber() - 1) * ROWS;
const asked = () => ({ kind: "beliefs", filter: chosenFilter(), ...chosenOrder(), limit: ROWS, offset: offset() });

function newFact() {
  if (whyNotWrite()) return false;
  import("../fact/forms.js").then(
    (forms) => forms.assertForm(),
    () => toast("The form could not be loaded. Reload the page.", { tone: "bad" }),
  );
}

function nothing(isBlank) {
  if (pageNumber() > 1) {
    const back = button("Go to the first page", () => place.set({ page: null }));
    return empty("beliefs", "The list ends before this page", "There are fewer beliefs than that.", back);
  }
  if (FILTERS.some(place.get)) {
    return empty("search", "No belief matches", "Try fewer words or filters.", button("Clear filters", clearFilters));
  }
  if (isBlank) return welcome();
  if (place.isTravelling()) return empty("history", "Nothing was believed then", "Choose another time.");
  const notes = h("a.button", { href: place.hrefOf("notes") }, "See the notes");
  return empty("beliefs", "No facts here yet", "Facts appear as soon as an agent or a person states one.", notes);
}

function pager(signal) {
  const range = h("span.grow.faint.small.number", { role: "status" });
  const turn = (by) => () => place.set({ page: pageNumber() + by > 1 ? pageNumber() + by : null });
  const previous = button("Previous", turn(-1), { icon: "left", name: "previous", key: "[" });
  const next = button("Next", turn(1), { icon: "right", name: "next", key: "]" });
  bind("[", "Previous page", () => previous.click(), signal);
  bind("]", "Next page", () => next.click(), signal);
  const footer = h("nav.row", { "aria-label": "Pages", hidden: true }, range, previous, next);
  let rows = "";
  footer.show = ({ beliefs, nextCursor }) => {
    rows = `${format.number(offset() + 1)}–${format.number(offset() + beliefs.length)}`;
    fill(range, rows);
    footer.hidden = !beliefs.length;
    previous.disabled = pageNumber() === 1;
    next.disabled = !nextCursor;
    previous.hidden = next.hidden = previous.disabled && next.disabled;
  };
  footer.count = ({ matching }) => fill(range, `${rows} of ${format.count(matching, "belief")}`);
  return footer;
}

async function fetchPage(signal) {
  const page = await api.read(asked(), signal);
  const isBlank = !page.beliefs.length && (await api.isBlank(signal));
  return { ...page, isBlank };
}

/** Changes the rows that are shown, and returns what to say of those that belong among them. */
async function refresh(table, signal) {
  const [own, { beliefs }] = await Promise.all([
    api.read({ kind: "beliefs", filter: { ids: table.ids }, limit: ROWS }, signal),
    api.read(asked(), signal),
  ]);
  table.update(own.beliefs);
  const arrived = beliefs.filter(({ current }) => !table.ids.includes(current.id)).length;
  if (!arrived) return null;
  return pageNumber() > 1 ? "The list has changed" : `${arrived}${arrived === ROWS ? "+" : ""} new`;
}

/** Apart from the rows, which must not wait for a count of the whole store. A later count cancels an earlier one. */
function counter(displays, signal) {
  const nextSignal = successive(signal);
  return async () => {
    const mine = nextSignal();
    try {
      const { counts } = await api.read({ kind: "beliefs", filter: chosenFilter(), counts: true, limit: 1 }, mine);
      for (const display of displays) display.count(counts);
    } catch (error) {
      // The rows ask the same, and show the refusal.
      if (!error.code && !mine.aborted) reportError(error);
    }
  };
}

export function mount(root, signal) {
  let table = null;
  const [region, footer, bar] = [h("div"), pager(signal), filterBar(signal, orderChoice(signal))];
  const caveat = h("p.faint.small", { hidden: true }, UNSEEN_CODE);
  const count = counter([bar, footer], signal);
  const draw = (page) => {
    table = page.beliefs.length ? beliefTable(page.beliefs) : null;
    keepingFocus(root, () => {
      fill(region, table ?? nothing(page.isBlank));
      bar.hidden = page.isBlank && !FILTERS.some(place.get);
      footer.show(page);
      caveat.hidden = !page.toCheck.length;
      news.offer(null);
    });
    count();
  };
  const load = loader(region, { signal, fetch: fetchPage, draw });
  const reload = () => load().then(() => signal.aborted || root.parentElement.scrollTo(0, 0));
  const news = newsButton(reload);
  const follow = paced(async () => {
    const shown = table;
    if (!shown?.isConnected) return load();
    const said = await refresh(shown, signal);
    if (shown === table) news.offer(said);
    await count();
  }, signal);
  const add = writeButton("New fact", newFact, { look: "primary", icon: "plus", key: "n" });
  const about = place.isTravelling()
    ? "What your agents believed then, and why."
    : "What your agents believe, and why.";
  fill(root, viewHead("Beliefs", about, add), bar, h("div", news, region), footer, caveat);
  bind("n", "New fact", newFact, signal);
  bindList(region, "tbody a", signal);
  place.watch([...FILTERS, "sort", "descending", "page"], reload, signal);
  place.watch(["open"], () => table?.markOpen(), signal);
  live.onEvents((events) => (!table || events.some(mayChangeFacts)) && follow(), signal);
  poll(() => table && follow(), signal, AGEING_MS);
  load();
}
