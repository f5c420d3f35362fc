// A mission as a blinded operator may see it: its score, and the windows in which a sensor was lost.

import { svg } from "../dom.js";
import { band, timeAxis } from "./timeline.js";
import { label, plot, rule, trace } from "./plot.js";

export function measuredChart(task, decisions) {
  const top = 10 * Math.ceil(Math.max(1, ...decisions.map(({ score }) => score)) / 10);
  const y = (score) => 1 - Math.max(0, score) / top;
  const level = (score) => [rule("grid", 0, y(score), 1, y(score)), label(String(score), 0, y(score), { anchor: "end", dx: -8 })];
  const cell = (sensor) => ({ window, missing }) =>
    missing.includes(sensor) ? { window, shade: "lost", title: "not measured" } : { window, title: "measured" };
  return plot(
    "timeline",
    "The score after each window, and the windows that were not measured",
    { id: "measured-chart" },
    svg("g", {}, [0, top / 2, top].map(level), timeAxis(task, task.sensors.length)),
    task.sensors.map((sensor, row) => band(sensor, row, task, decisions.map(cell(sensor)))),
    trace("line", [[0, 1], ...decisions.map(({ window, score }) => [(window + 1) / task.horizon, y(score)])]),
  );
}
