// Dialogs and toasts.

import { h } from "./dom.js";
import { button } from "./parts.js";

const TOAST_MS = 7000;
const TOASTS_MAX = 3;
const toasts = h("div.toasts", { role: "status" });
document.body.append(toasts);

/** A modal dialog. The browser keeps the focus inside, and gives it back on `.close()`. */
export function dialog(title, ...content) {
  const close = button("Close", () => shown.close(), { look: "quiet", icon: "close", iconOnly: true });
  const head = h("header", h("h2.grow.stored", title), close);
  const shown = h("dialog.dialog", { "aria-label": title, onclose: () => shown.remove() }, head, content);
  document.body.append(shown);
  shown.showModal();
  return shown;
}

/** For when stored text may have been erased. A dialog of class `lasting` holds none. */
export function clearOverlays() {
  for (const each of document.querySelectorAll("dialog:not(.lasting)")) each.close();
  toasts.replaceChildren();
}

/** `action` is `{ label, run, key? }`. One of tone `bad` stays until it is dismissed. */
export function toast(message, { tone, action } = {}) {
  const dismiss = () => shown.remove();
  const act = async () => {
    dismiss();
    try {
      await action.run();
    } catch (error) {
      toast(error.message, { tone: "bad" });
    }
  };
  const shown = h(
    "div.toast",
    { class: tone },
    h("span.grow.stored", message),
    action && button(action.label, act, { key: action.key }),
    button("Dismiss", dismiss, { look: "quiet", icon: "close", iconOnly: true }),
  );
  toasts.append(shown);
  while (toasts.children.length > TOASTS_MAX) toasts.firstChild.remove();
  if (tone !== "bad") setTimeout(dismiss, TOAST_MS);
  return shown;
}

/** A handler for a dialog that writes, one `run()` at a time. A failure goes to its `problemBox`, or else to a toast. */
export function sending(problem, run) {
  let isSending = false;
  return async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    try {
      await run();
    } catch (error) {
      problem.show(error);
      const { open, ariaLabel } = problem.closest("dialog");
      if (!open) toast(`${ariaLabel.replace(/\?$/, "")}: ${error.message}`, { tone: "bad" });
    }
    isSending = false;
  };
}
