// The belief and the evidence after each window, above a band for each setting that the game applied.

import { html, svg } from "../dom.js";
import { dot, label, trace } from "./plot.js";
import { timeline } from "./timeline.js";

export function beliefChart(task, decisions, picking = {}, happenings = []) {
  const known = decisions.filter(({ applied }) => applied);
  const cell = (name, first, { window, applied }) => ({
    window,
    shade: applied[name] === first ? "" : "other",
    title: applied[name],
  });
  const settings = Object.entries(Object.values(task.actions)[0]);
  const frame = {
    id: "belief-chart",
    description: "The belief after each window",
    levels: [0, 0.5, 1].map((belief) => [belief.toFixed(1), 1 - belief]),
    bands: settings.map(([name, first]) => [name, known.map((each) => cell(name, first, each))]),
    ...picking,
  };
  return timeline(
    task,
    frame,
    beliefMarks(known, (windows) => windows / task.horizon),
    questionMarks(happenings, task.horizon),
  );
}

/** Each stands over the window in which its question was open. */
function questionMarks(happenings, horizon) {
  const signs = { answer: "? ✓", expiry: "?" };
  const mark = ({ kind, window }) =>
    signs[kind] && label(signs[kind], Math.min(1, (window + 0.5) / horizon), 0, { class: "question", dy: 10 });
  return svg("g", {}, happenings.map(mark));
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
    svg(
      "g",
      {},
      seen.map(({ window, evidence }) => label("+", x(window + 1), 1 - evidence, { class: "evidence" })),
    ),
    trace(
      "line",
      believed.map(({ window, belief }) => [x(window + 1), 1 - belief]),
    ),
    svg(
      "g",
      {},
      believed.map((each) =>
        dot(each.observation === null ? "predicted" : "measured", x(each.window + 1), 1 - each.belief, 4),
      ),
    ),
  ];
}
