// What stands under a chart of a mission: a band of windows for each row, then the mission's time.

import { svg } from "../dom.js";
import { minutes } from "../format.js";
import { at, label } from "./plot.js";

const BAND_PX = 19;
const BANDS_FROM_PX = 12;
const MOST_TICKS = 10;

/** A cell is {window, shade, title}. A lost one is crossed, as well as coloured. */
export function band(name, row, { horizon }, cells) {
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

export function timeAxis({ horizon, window_s }, bands) {
  const every = Math.ceil(horizon / MOST_TICKS);
  const ticks = Array.from({ length: Math.floor(horizon / every) + 1 }, (_, index) => index * every);
  const dy = BANDS_FROM_PX + bands * BAND_PX + 10;
  return ticks.map((windows) => label(minutes(windows * window_s), windows / horizon, 1, { dy }));
}
