// Forgetting a note, and taking that back.

import { undo, write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { dialog, sending, toast } from "../../lib/overlays.js";
import { button, field, problemBox } from "../../lib/parts.js";

/** Calls back after the forget, and after its undo. */
export function askToForget(id, changed) {
  const reason = h("input.input", { required: true, autofocus: true, placeholder: "It is out of date" });
  const problem = problemBox();
  const onsubmit = sending(problem, async () => {
    const { session } = await write({ kind: "forget", noteId: id, reason: reason.value });
    shown.close();
    toast(`Forgot ${id}.`, { action: { label: "Undo", run: () => undo(session).then(changed) } });
    changed();
  });
  const ends = [button("Forget", null, { look: "primary", type: "submit" }), button("Cancel", () => shown.close())];
  const about = h("p.soft", "Agents will no longer find it. Its text stays in the history.");
  const form = h("form.stack", { onsubmit }, about, field("Reason", reason), problem, h("div.row", ends));
  const shown = dialog(`Forget ${id}`, form);
}
