// Typing in a form that was answered on paper, with the renderer that the participant's page uses.

import { renderForm } from "/participant/form.js";
import { get, post } from "../api.js";
import { html } from "../dom.js";
import { attempt, refresh } from "../live.js";
import { openDialog, reasonField } from "./dialog.js";
import { button, heading } from "./widgets.js";

export function paperButton(person, slot) {
  return button(slot.answered ? "Correct…" : "Type in from paper…", () => attempt(() => typeIn(person, slot)));
}

async function typeIn({ code, language }, { step, form, block, attempt: about, answered }) {
  const shown = await get(`study/forms/${form}?language=${language}`);
  const title = answered ? `Correct the answers of ${code}` : `Paper form of ${code}`;
  const reason = answered && reasonField({}, "The earlier answers are kept, and no longer count.");
  const sheet = html("div");
  function build(close) {
    async function save(answers) {
      const why = reason ? reason.querySelector("input").value.trim() : null;
      if (why === "") throw new Error("Give the reason for the correction, at the top.");
      await post(`study/participants/${code}/answers`, { ...answers, step, attempt: about, reason: why });
      await refresh();
      close();
    }
    renderForm(sheet, shown, save, { paper: true });
    return html(
      "div",
      { class: "stack" },
      heading(title, block ? `Block ${block}` : step, button("Cancel", close)),
      reason,
      sheet,
    );
  }
  openDialog(title, build, { class: "sheet" });
}
