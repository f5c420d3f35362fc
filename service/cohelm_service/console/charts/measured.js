// A mission as a blinded operator may see it: its score, and the windows in which a sensor was lost.

import { trace } from "./plot.js";
import { timeline } from "./timeline.js";

export function measuredChart(task, decisions, picking = {}) {
  const top = 10 * Math.ceil(Math.max(1, ...decisions.map(({ score }) => score)) / 10);
  const y = (score) => 1 - Math.max(0, score) / top;
  const cell = (sensor, { window, missing }) =>
    missing.includes(sensor) ? { window, shade: "lost", title: "not measured" } : { window, title: "measured" };
  const frame = {
    id: "measured-chart",
    description: "The score after each window, and the windows that were not measured",
    levels: [0, top / 2, top].map((score) => [String(score), y(score)]),
    bands: task.sensors.map((sensor) => [sensor, decisions.map((each) => cell(sensor, each))]),
    ...picking,
  };
  const points = decisions.map(({ window, score }) => [(window + 1) / task.horizon, y(score)]);
  return timeline(task, frame, trace("line", [[0, 1], ...points]));
}
