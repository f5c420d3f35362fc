// Asking before something is done. A refusal shows in the dialog, so what was typed is not lost.

import { Refusal } from "../api.js";
import { html, show } from "../dom.js";
import { refresh } from "../live.js";
import { button, field, form, message } from "./widgets.js";

/** Opens a dialog around what `build(close)` gives. */
export function openDialog(title, build, attributes = {}) {
  const dialog = html("dialog", { "aria-label": title, ...attributes });
  dialog.append(build(() => dialog.close()));
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

/** `act` gets the form's data. With no field, the focus starts on Cancel. */
export function ask({ title, text, fields, confirm, danger, act }) {
  openDialog(title, (close) => {
    const refusal = html("p", { class: "refusal", role: "alert" });
    const accept = html("button", { class: danger ? "primary danger" : "primary" }, confirm);
    async function submit(data) {
      accept.disabled = true;
      try {
        await act(data);
        await refresh();
        close();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        show(refusal, message(error.message));
      } finally {
        accept.disabled = false;
      }
    }
    const buttons = html("div", { class: "buttons" }, button("Cancel", close), accept);
    return form(null, submit, html("h1", {}, title), html("p", {}, text), fields, refusal, buttons);
  });
}

export function reasonField(attributes = {}, hint = "It goes in the list of deviations. Write no names.") {
  return field("Reason", html("input", { name: "reason", required: true, maxlength: 2000, ...attributes }), hint);
}
