// Override and stop, at the foot of every screen while something runs.

import { post } from "../api.js";
import { html } from "../dom.js";
import { live, order } from "../live.js";
import { ask, reasonField } from "./dialog.js";
import { button } from "./widgets.js";

export function overrideBar() {
  const { phase, task, mission } = live.status;
  if (phase === "idle") return null;
  const held = mission?.override;
  const override = (action) =>
    button(action, () => order("override", { action }), { "aria-pressed": String(action === held) });
  const session = live.study?.session;
  const end = session ? () => abort(phase, session) : () => stop(phase);
  return [
    phase === "mission" && [
      html("h2", {}, "Override"),
      Object.keys(task.actions).map(override),
      button("Release to the policy", () => order("release"), { id: "release", disabled: !held }),
    ],
    button(`■ Stop the ${phase}…`, end, { id: "stop", class: "danger" }),
  ];
}

function stop(phase) {
  ask({
    title: `Stop the ${phase}?`,
    text: "All that was recorded is kept.",
    confirm: "Stop",
    danger: true,
    act: () => post("stop"),
  });
}

/** Nobody should have to type while a participant is unwell, so the reason may be left for a note. */
function abort(phase, { expect }) {
  ask({
    title: `Stop the ${phase}?`,
    text: "All that was recorded is kept and marked as aborted. You can then redo it.",
    fields: reasonField({ required: false }, "In a hurry, leave it empty and add a note afterwards."),
    confirm: "Stop",
    danger: true,
    act: (data) =>
      post("study/command", { expect, verb: "abort", reason: data.get("reason").trim() || "No reason was given." }),
  });
}
