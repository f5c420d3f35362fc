// The belief after each window, above a band for each setting that the game applied.

import { minutes, svg } from "./dom.js";

const MARGIN = { left: 56, right: 18, top: 8, bottom: 22 };
const BAND_HEIGHT = 16;

export function drawChart(chart, task, decisions) {
  const { width, height } = chart.getBoundingClientRect();
  const startSettings = Object.values(task.actions)[0];
  const settings = Object.keys(startSettings);
  const bandsTop = height - MARGIN.bottom - settings.length * BAND_HEIGHT;
  const x = (windows) => MARGIN.left + (windows / task.horizon) * (width - MARGIN.left - MARGIN.right);
  const y = (belief) => MARGIN.top + (1 - belief) * (bandsTop - 12 - MARGIN.top);

  chart.replaceChildren(
    ...axes(task, x, y, height),
    ...settings.flatMap((name, row) => [
      ...band(name, startSettings[name], decisions, x, bandsTop + row * BAND_HEIGHT),
    ]),
    ...beliefLine(decisions, x, y, task),
  );
}

export function legend(task) {
  const dark = Object.entries(Object.values(task.actions).at(-1)).map((pair) => pair.join(" "));
  return `■ ${dark.join(", ")}  ○ not measured`;
}

function label(text, x, y, anchor) {
  return svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "central" }, text);
}

function* axes(task, x, y, height) {
  for (const belief of [0, 0.25, 0.5, 0.75, 1]) {
    yield svg("line", { class: "grid", x1: x(0), x2: x(task.horizon), y1: y(belief), y2: y(belief) });
    yield label(belief.toFixed(2), x(0) - 8, y(belief), "end");
  }
  for (let windows = 0; windows <= task.horizon; windows += Math.ceil(task.horizon / 10)) {
    yield label(minutes(windows * task.window_s), x(windows), height - 9, "middle");
  }
}

function* band(name, startValue, decisions, x, top) {
  yield label(name, x(0) - 8, top + BAND_HEIGHT / 2 - 1, "end");
  for (const { window, applied } of decisions) {
    const shade = applied[name] === startValue ? "band" : "band other";
    const box = { class: shade, x: x(window), y: top, width: x(1) - x(0), height: BAND_HEIGHT - 2 };
    yield svg("rect", box, svg("title", {}, applied[name]));
  }
}

function* beliefLine(decisions, x, y, task) {
  const points = decisions.filter(({ belief }) => belief !== null);
  if (!points.length) {
    const reason = decisions.length ? "Without a bundle there is no belief." : "No window has closed yet.";
    yield label(reason, x(task.horizon / 2), y(0.625), "middle");
  }
  const path = points.map(({ window, belief }) => `${x(window + 1)},${y(belief)}`).join(" ");
  yield svg("polyline", { class: "belief", points: path });
  for (const { window, belief, observation } of points) {
    const kind = observation === null ? "predicted" : "measured";
    yield svg("circle", { class: kind, cx: x(window + 1), cy: y(belief), r: 3.5 }, svg("title", {}, kind));
  }
}
