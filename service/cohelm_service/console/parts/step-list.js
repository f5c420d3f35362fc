// The protocol's steps. Only the part that the session is in is unfolded.

import { html } from "../dom.js";

const SIGNS = { done: "✓", skipped: "↷", current: "▶", pending: "○" };

function parts(steps) {
  const found = [];
  for (const step of steps) {
    if (!found.length || found.at(-1).block !== step.block) {
      const outside = found.length ? "Closing" : "Opening";
      found.push({ block: step.block, title: step.block ? `Block ${step.block}` : outside, steps: [] });
    }
    found.at(-1).steps.push(step);
  }
  return found;
}

function line(state, title, detail, ...more) {
  const sign = html("span", { class: "sign", role: "img", "aria-label": state }, SIGNS[state]);
  const words = html("div", {}, sign, html("span", { class: "grow" }, title), html("small", {}, detail));
  return html("li", { class: state, "aria-current": state === "current" && "step" }, words, more);
}

function stepLine({ state, title, tries }) {
  return line(state, title, state === "skipped" ? "skipped" : tries > 1 && `try ${tries}`);
}

function partLine({ title, steps }) {
  const count = (state) => steps.filter((step) => step.state === state).length;
  if (count("current"))
    return html("li", { class: "open" }, html("h2", {}, title), html("ol", {}, steps.map(stepLine)));
  return line(count("pending") ? "pending" : "done", title, count("skipped") > 0 && `${count("skipped")} skipped`);
}

export const stepList = (steps) => html("ol", { id: "steps", "aria-label": "Steps" }, parts(steps).map(partLine));
