// Sends decisions and their undos in the order of the keys, however fast those come.

import * as api from "../../lib/api.js";
import { count } from "../../lib/format.js";
import { toast } from "../../lib/overlays.js";

// Both outlive the view, so that `u` still works after a look elsewhere.
const made = [];
let queue = Promise.resolve();
let lastToast = null;

function tell(message, options) {
  lastToast?.remove();
  lastToast = toast(message, options);
}

function mark(rows, outcome) {
  for (const row of rows) {
    row.turn += 1;
    row.mark(outcome);
  }
}

/** Resolves once no decision waits for its answer. */
export async function settled() {
  const awaited = queue;
  await awaited;
  if (queue !== awaited) await settled();
}

/** One batch, and so one undo. The rows are marked at once, and wait again if it is refused. */
export function send(rows, choice, undo) {
  const requests = rows.flatMap((row) => choice.steps(row.item));
  const what = rows.length === 1 ? rows[0].item.id : count(rows.length, "item");
  mark(rows, { text: choice.done, tone: choice.tone });
  queue = queue.then(async () => {
    try {
      const { session } = await api.write({ kind: "batch", requests });
      made.push({ session, rows, what });
      tell(`${choice.done}: ${what}`, { action: { label: "Undo", key: "u", run: undo } });
    } catch (error) {
      mark(rows, null);
      toast(`Could not decide ${what}. ${error.message}`, { tone: "bad" });
    }
  });
  return queue;
}

/** Takes back the last decision, and resolves with the ids that wait again. */
export function takeBack() {
  queue = queue.then(async () => {
    const last = made.at(-1);
    if (!last) return tell("There is no decision to undo.");
    try {
      await api.undo(last.session, "Taken back in the inbox");
    } catch (error) {
      return void toast(`Could not undo that. ${error.message}`, { tone: "bad" });
    }
    made.pop();
    mark(last.rows, null);
    tell(`Undone: ${last.what}`);
    return last.rows.map((row) => row.item.id);
  });
  return queue;
}
