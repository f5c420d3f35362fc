// A chart over a mission's time, with a band of windows under it for each of a few rows.

import { svg } from "../dom.js";
import { minutes } from "../format.js";
import { at, label, plot, rule } from "./plot.js";

const BAND_PX = 19;
const BANDS_FROM_PX = 12;
const MOST_TICKS = 10;

/**
 * `levels` are the [label, y] of the grid, and `bands` are [name, cells of {window, shade, title}].
 * With `onPick`, pointing at the chart picks the window that ends there.
 */
export function timeline(task, { id, description, levels, bands, picked, onPick }, ...marks) {
  function pick(event) {
    if (!onPick || !event.buttons) return;
    const { left, width } = event.currentTarget.firstChild.getBoundingClientRect();
    onPick(Math.round(((event.clientX - left) / width) * task.horizon) - 1);
  }
  const level = ([text, y]) => [rule("grid", 0, y, 1, y), label(text, 0, y, { anchor: "end", dx: -8 })];
  const cursor = picked && (picked.window + 1) / task.horizon;
  return plot(
    "timeline",
    description,
    { id, onpointerdown: pick, onpointermove: pick },
    svg("g", {}, levels.map(level), timeAxis(task, bands.length), cursor && rule("cursor", cursor, 0, cursor, 1)),
    bands.map(([name, cells], row) => band(name, row, task, cells)),
    marks,
  );
}

/** A lost window is crossed, as well as coloured. */
function band(name, row, { horizon }, cells) {
  const marks = cells.map(({ window, shade = "", title }) => [
    svg(
      "rect",
      { class: `band ${shade}`, x: at(window / horizon), y: "100%", width: at(1.02 / horizon), height: BAND_PX - 3 },
      svg("title", {}, title),
    ),
    shade === "lost" && label("×", (window + 0.5) / horizon, 1, { dy: 8, class: "cross" }),
  ]);
  const title = label(name, 0, 1, { anchor: "end", dx: -8, dy: 8 });
  return svg("g", { transform: `translate(0 ${BANDS_FROM_PX + row * BAND_PX})` }, title, marks);
}

function timeAxis({ horizon, window_s }, bands) {
  const every = Math.ceil(horizon / MOST_TICKS);
  const ticks = Array.from({ length: Math.floor(horizon / every) + 1 }, (_, index) => index * every);
  const dy = BANDS_FROM_PX + bands * BAND_PX + 10;
  return ticks.map((windows) => label(minutes(windows * window_s), windows / horizon, 1, { dy }));
}
