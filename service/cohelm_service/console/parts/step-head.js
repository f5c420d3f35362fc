// The current step, its countdown, and the one next action.

import { post } from "../api.js";
import { html } from "../dom.js";
import { minutes } from "../format.js";
import { order } from "../live.js";
import { ask, reasonField } from "./dialog.js";
import { sensorsInUse } from "./sensor-check.js";
import { button, tick, warnings } from "./widgets.js";

const UNDER_WAY = { rest: "Resting", mission: "Playing", form: "Being answered" };

/** A command quotes the state that was on screen, so a stale page cannot skip a step. */
export function take(session, offer, more = {}) {
  const command = { expect: session.expect, verb: offer.verb, ...more };
  if (!offer.needs_reason && !offer.blockers.length) return order("study/command", command);
  const sensors = session.step.kind === "mission" && offer.verb === "start" ? sensorsInUse() : [];
  return ask({
    title: offer.blockers.length ? "Go on in spite of this?" : `${offer.label}?`,
    text: !offer.blockers.length && "All that was recorded is kept.",
    fields: [
      warnings(offer.blockers),
      reasonField(),
      sensors.map((name) => tick("without", `Do without the ${name} sensor`, { value: name })),
    ],
    confirm: offer.blockers.length ? "Go on anyway" : offer.label,
    act: (data) => post("study/command", { ...command, reason: data.get("reason"), without: data.getAll("without") }),
  });
}

const labelOf = ({ label, needs_reason, blockers }) => (needs_reason || blockers.length ? `${label}…` : label);

/** The button stays while there is nothing to press, so the keyboard's focus is there for the next step. */
function nextButton(session) {
  const { next, step } = session;
  if (!next)
    return button(UNDER_WAY[step.kind] ?? "Under way", () => {}, {
      id: "next",
      class: "large",
      "aria-disabled": "true",
    });
  const text = next.blockers.length ? "▲ Go on anyway…" : labelOf(next);
  return button(text, () => take(session, next), {
    id: "next",
    class: next.blockers.length ? "large blocked" : "large primary",
  });
}

export function stepHead(session) {
  const { step, next, remaining_s } = session;
  const title = step.block ? `Block ${step.block}: ${step.title}` : step.title;
  const left_s = remaining_s ?? (session.stage === "ready" ? step.duration_s : null);
  const countdown = left_s !== null && [
    html("strong", { id: "countdown", role: "timer" }, minutes(Math.ceil(Math.max(0, left_s)))),
    html("small", {}, remaining_s === null ? "long" : "left"),
  ];
  // Stopping is at the foot of every screen.
  const others = session.others.filter(({ verb }) => verb !== "abort");
  const words = html(
    "div",
    { class: "grow", "aria-live": "polite" },
    html("h1", { id: "step" }, title),
    html("p", { id: "instruction" }, session.instruction),
  );
  const actions = html(
    "div",
    { class: "actions" },
    nextButton(session),
    others.length > 0 &&
      html(
        "div",
        { id: "others", class: "buttons" },
        others.map((offer) => button(labelOf(offer), () => take(session, offer))),
      ),
  );
  return html(
    "section",
    { id: "step-head", class: "panel", "data-step": step.id, "data-stage": session.stage },
    html("div", { class: "now" }, words, html("p", { class: "countdown" }, countdown), actions),
    step.kind !== "sensors" && warnings(next?.blockers ?? []),
  );
}
