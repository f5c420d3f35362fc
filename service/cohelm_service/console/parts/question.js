// What a supervised controller asks, above the foot of every screen, and the steering that follows.

import { shareBar } from "../charts/plot.js";
import { html } from "../dom.js";
import { counted } from "../format.js";
import { live, order } from "../live.js";
import { button } from "./widgets.js";

/** A press this soon after a change was meant for what stood there before. */
const REACTION_MS = 400;

let shown = null;
let replaced = null;
let replacedAt = -Infinity;

function follow(question) {
  if (question?.mission !== shown?.mission || question?.window !== shown?.window) {
    [replaced, replacedAt] = [shown, performance.now()];
  }
  shown = question;
}

function answer(index) {
  const meant = (performance.now() - replacedAt < REACTION_MS && replaced) || shown;
  if (!meant?.options[index]) return;
  order("answer", { mission: meant.mission, window: meant.window, answer: meant.options[index] });
}

export function questionBar() {
  const { mission, task } = live.status;
  follow(mission?.question && !live.offline ? { ...mission.question, mission: mission.id } : null);
  if (shown) return asking(shown, task.window_s);
  return mission?.steering_left_s != null && !live.offline && steering(mission);
}

function asking({ kind, setting, options, leaning, windows, window, left_s }, window_s) {
  const span = counted(windows, "window");
  const [title, detail] =
    kind === "steer"
      ? [`Will you steer the ${setting} for ${span}?`, "Your choice is sent at once, and lets go by itself."]
      : [`Which ${setting} is right?`, "Your answer is obeyed for the next window."];
  const option = (value, index) =>
    button([index < 9 && html("kbd", {}, index + 1), value], () => answer(index), {
      class: "large",
      "aria-keyshortcuts": index < 9 && index + 1,
    });
  return html(
    "div",
    { id: `question-${window}`, class: "asking" },
    words(title, `${detail} The controller leans to ${leaning}.`),
    html("div", { class: "buttons" }, options.map(option)),
    timer(left_s, shareBar(left_s / window_s)),
  );
}

function steering({ override, steering_left_s }) {
  const detail = "Change it with the buttons below. The policy takes over again when the time is up.";
  return html("div", { id: "steering" }, words(`You are steering: ${override}`, detail), timer(steering_left_s));
}

const words = (title, detail) =>
  html("div", { class: "grow" }, html("p", { class: "lead" }, title), html("p", {}, detail));

/** A screen reader would otherwise read out every second. */
const timer = (left_s, bar) => html("p", { role: "timer", "aria-live": "off" }, `${Math.ceil(left_s)} s`, bar);

// The focus is never taken, or an Enter that was meant for something else would answer.
addEventListener("keydown", ({ code, repeat, ctrlKey, altKey, metaKey, target }) => {
  // By its place, since a French keyboard needs Shift for digits.
  const [, digit] = code?.match(/^(?:Digit|Numpad)([1-9])$/) ?? [];
  const isTyping = target.closest?.("input:not([type=range], [type=checkbox]), textarea, select, dialog");
  if (digit && !(repeat || ctrlKey || altKey || metaKey || isTyping)) answer(digit - 1);
});
