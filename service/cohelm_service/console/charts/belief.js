// The belief and the evidence after each window, above a band for each setting that the game applied.

import { html, svg } from "../dom.js";
import { dot, label, plot, rule, trace } from "./plot.js";
import { band, timeAxis } from "./timeline.js";

/** With `onPick`, pointing at the chart picks the window there. */
export function beliefChart(task, decisions, { picked, onPick } = {}) {
  const x = (windows) => windows / task.horizon;
  function pick(event) {
    if (!onPick || !event.buttons) return;
    const { left, width } = event.currentTarget.firstChild.getBoundingClientRect();
    onPick(Math.round(((event.clientX - left) / width) * task.horizon) - 1);
  }
  const settings = Object.entries(Object.values(task.actions)[0]);
  const level = (belief) => [rule("grid", 0, 1 - belief, 1, 1 - belief), label(belief.toFixed(1), 0, 1 - belief, { anchor: "end", dx: -8 })];
  const cell = (name, first) => ({ window, applied }) => ({ window, shade: applied[name] === first ? "" : "other", title: applied[name] });
  const known = decisions.filter(({ applied }) => applied);
  return plot(
    "timeline",
    "The belief after each window",
    { id: "belief-chart", onpointerdown: pick, onpointermove: pick },
    svg("g", {}, [0, 0.5, 1].map(level), timeAxis(task, settings.length)),
    svg("g", {}, picked && rule("cursor", x(picked.window + 1), 0, x(picked.window + 1), 1)),
    settings.map(([name, first], row) => band(name, row, task, known.map(cell(name, first)))),
    beliefMarks(decisions, x),
  );
}

export function beliefLegend(task) {
  const key = (name, text) => html("li", {}, html("span", { class: `key ${name}` }), text);
  const dark = Object.entries(Object.values(task.actions).at(-1)).map((pair) => pair.join(" "));
  return html(
    "ul",
    { class: "legend" },
    key("measured", "belief"),
    key("predicted", "not measured"),
    html("li", {}, html("span", { class: "key evidence" }, "+"), "evidence"),
    key("other", dark.join(", ")),
  );
}

function beliefMarks(decisions, x) {
  const believed = decisions.filter(({ belief }) => belief !== null);
  if (!believed.length) {
    return label(decisions.length ? "Without a bundle there is no belief." : "No window has closed yet.", 0.5, 0.25);
  }
  const seen = decisions.filter(({ evidence }) => evidence !== null);
  return [
    svg("g", {}, seen.map(({ window, evidence }) => label("+", x(window + 1), 1 - evidence, { class: "evidence" }))),
    trace("line", believed.map(({ window, belief }) => [x(window + 1), 1 - belief])),
    svg("g", {}, believed.map((each) => dot(each.observation === null ? "predicted" : "measured", x(each.window + 1), 1 - each.belief, 4))),
  ];
}
