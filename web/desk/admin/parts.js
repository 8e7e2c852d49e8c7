// What the administrator's tabs share.

import { h } from "../../lib/dom.js";
import { dialog, sending } from "../../lib/overlays.js";
import { button, problemBox } from "../../lib/parts.js";
import { person } from "../../lib/person.js";

/** An administrator of any other workspace has only their own. */
export const runsServer = () => person.workspace === "default";

export function lead(about, ...actions) {
  return h("div.row.admin-lead", h("p.soft", about), actions);
}

/** On a phone each cell is shown with its heading. The last column, which has none, is for buttons. */
export function table(label, headings, rows) {
  const head = [...headings, h("span.unseen", "Actions")].map((heading) => h("th", { scope: "col" }, heading));
  const row = (cells) =>
    h(
      "tr",
      cells.map((cell, at) => h("td", { "data-heading": headings[at] }, cell)),
    );
  return h(
    "div.card.admin-table",
    h("table", { "aria-label": label }, h("thead", h("tr", head)), h("tbody", rows.map(row))),
  );
}

/** A dialog that stays open, and says why, if `run()` throws. Resolves with what that returned, or never. */
export function asking(title, { fields, action, look = "primary", run }) {
  return new Promise((resolve) => {
    const problem = problemBox();
    const onsubmit = sending(problem, async () => {
      const outcome = await run();
      shown.close();
      resolve(outcome);
    });
    const cancel = button("Cancel", () => shown.close(), { autofocus: true });
    const ends = h("div.row.admin-ends", cancel, button(action, null, { look, type: "submit" }));
    const shown = dialog(title, h("form.stack", { onsubmit }, fields, problem, ends));
  });
}

/** A field that is valid only when it holds `word`. */
export function typedAgain(word) {
  const check = () => input.setCustomValidity(input.value === word ? "" : `Type ${word} exactly.`);
  const input = h("input.input", { autofocus: true, autocomplete: "off", autocapitalize: "off", oninput: check });
  check();
  return h("label.field", h("span.stored", "Type ", h("code", word), " to confirm"), input);
}

/** A dialog with something that cannot be shown again, so it outlasts a reload of the view. */
export function telling(title, ...content) {
  const done = button("Done", () => shown.close(), { look: "primary", autofocus: true });
  const shown = dialog(title, h("div.stack", content, h("div.row.admin-ends", done)));
  shown.classList.add("lasting");
  shown.addEventListener("close", () => document.activeElement === document.body && focusPage());
}

/** For when the button that had the focus has gone. */
export function focusPage() {
  document.querySelector("main").focus({ preventScroll: true });
}
