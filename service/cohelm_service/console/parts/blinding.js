// Lifting the blind, and putting it back.

import { post } from "../api.js";
import { live, order } from "../live.js";
import { ask, reasonField } from "./dialog.js";
import { button, empty } from "./widgets.js";

function unblind() {
  ask({
    title: "Unblind the study?",
    text: "Every participant's conditions, beliefs and actions will show, here and in the API, until you blind it again. This is logged.",
    fields: reasonField(),
    confirm: "Unblind",
    danger: true,
    act: (data) => post("study/unblind", { reason: data.get("reason") }),
  });
}

export function blindingButton() {
  if (!live.study?.designed_blind) return null;
  return live.study.blinded ? button("Unblind…", unblind) : button("Blind again", () => order("study/blind"));
}

export const hiddenByBlinding = (what) =>
  empty("The study is blinded", `${what} would reveal the conditions.`, blindingButton());
