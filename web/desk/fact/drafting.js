// A form that writes. Its draft is kept until the write is accepted, and a rejection is shown at its field.

import * as api from "../../lib/api.js";
import { fill, h, useStyle } from "../../lib/dom.js";
import { sentence } from "../../lib/format.js";
import { keep, kept, ownName } from "../../lib/kept.js";
import { dialog, toast } from "../../lib/overlays.js";
import { button, notice } from "../../lib/parts.js";

await useStyle(import.meta.resolve("./forms.css"));

const controls = (form) => [...form.querySelectorAll("input, select, textarea")];
const property = (control) => (control.type === "checkbox" ? "checked" : "value");
const draftOf = (form) => Object.fromEntries(controls(form).map((each) => [each.name, each[property(each)]]));

function showKinds(form) {
  for (const set of form.querySelectorAll("fieldset")) {
    set.hidden = set.disabled = !set.dataset.kinds.split(" ").includes(form.elements[set.dataset.of].value);
  }
}

function restore(form, draft) {
  for (const each of controls(form)) if (each.name in draft) each[property(each)] = draft[each.name];
  for (const each of form.querySelectorAll("details")) {
    each.open = controls(each).some((control) => control.value && control.name !== "project");
  }
  showKinds(form);
}

function clearRejection(form) {
  for (const each of form.querySelectorAll(".fact-rejection")) each.remove();
  for (const each of controls(form)) each.ariaInvalid = null;
}

/** Returns whether the rejection names a field of this form. */
function rejectAtField(form, error) {
  const [, named, cause] = error.message.match(/^([\w.[\]]+): (.*)$/s) ?? [];
  const path = (error.remedy.field ?? named ?? "").replace(/^draft\.|\[\d+\]/g, "");
  const control = controls(form).find((each) => each.name === path && each.matches(":enabled"));
  if (!control) return false;
  const said = cause ? sentence(cause) : error.message;
  control.closest("label").append(h("span.fact-rejection.stored", { role: "alert" }, said));
  control.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.focus();
  return true;
}

function announce(message, { response, session }) {
  const run = () => api.undo(session).then(() => toast("Undone."));
  const similar = (response.similar ?? []).map(({ field, name }) => `A similar ${field} exists: ${name}.`);
  toast([message, ...(response.notices ?? []), ...similar].join(" "), { action: { label: "Undo", run } });
}

/**
 * `request(draft)` makes the write, and `done(response)` returns what to say of it.
 * `explain(error, send)` may return `[message, ...buttons]`; `send(changes)` writes again with those fields changed.
 */
export function draftForm({ name, title, about, action, look, fields, initial, request, done, explain }) {
  const [key, start] = [`draft.${name}`, { "provenance.by": ownName(), ...initial }];
  const problem = h("div.stack.fact-problem", { tabindex: -1 });
  let isSending = false;
  const refused = (error) => {
    if (!error.code) reportError(error);
    // It stays in the form, but a credential must not be left in the browser's storage.
    if (error.code === "secret-detected") {
      form.dataset.holdsSecret = "";
      keep(key, null);
    }
    if (!shown.open) return toast(`${title}: ${error.message}`, { tone: "bad" });
    if (error.code && rejectAtField(form, error)) return;
    const unsure = error.code === "unavailable" && [
      "Cairn cannot be reached. Your draft is kept, and sending it again is safe.",
    ];
    const [message, ...remedies] = unsure || explain?.(error, send) || [error.message];
    fill(problem, notice(message, "bad"), remedies.length > 0 && h("div.row", remedies)).focus();
  };
  async function send(changes = {}) {
    if (isSending || !form.reportValidity()) return;
    isSending = true;
    submit.focus();
    clearRejection(form);
    fill(problem);
    form.ariaBusy = "true";
    try {
      const draft = draftOf(form);
      const written = await api.write({ ...request(draft), ...changes });
      if (draft["provenance.kind"] === "told") keep("name", draft["provenance.by"].trim());
      keep(key, null);
      shown.close();
      announce(done(written.response), written);
    } catch (error) {
      refused(error);
    }
    isSending = false;
    form.ariaBusy = null;
  }
  const discard = () => {
    keep(key, null);
    shown.close();
  };
  const submit = button(action, null, { look: look ?? "primary", type: "submit" });
  const ends = h(
    "div.row",
    h("span.grow.faint.small", kept(key) && "Your draft was kept."),
    button("Discard", discard, { look: "quiet" }),
    submit,
  );
  const form = h("form.stack.fact-form", h("p.soft.stored", about), fields, problem, ends);
  listen(form, key, send);
  restore(form, { ...start, ...kept(key) });
  const shown = dialog(title, form);
  const open = controls(form).filter((each) => each.matches(":enabled:not(select)") && each.checkVisibility());
  (open.find((each) => each.required && !each.value) ?? open[0]).focus();
  return shown;
}

function listen(form, key, send) {
  form.addEventListener("input", () => {
    showKinds(form);
    if (!("holdsSecret" in form.dataset)) keep(key, draftOf(form));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send();
  });
  form.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && send());
  // The browser cannot point at a field that is folded away.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
}
