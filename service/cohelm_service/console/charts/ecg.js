// The last seconds of the ECG, with a mark above each beat that was found.

import { svg } from "../dom.js";
import { label, plot, rule, trace } from "./plot.js";

const TICK_S = 2;

export function ecgChart({ span_s, times_s, ecg, beats }) {
  const x = (time_s) => 1 + time_s / span_s;
  const values = ecg.filter((value) => value !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const y = (value) => (high > low ? 0.05 + (0.95 * (high - value)) / (high - low) : 0.5);
  const ticks = Array.from({ length: Math.floor(span_s / TICK_S) + 1 }, (_, index) => -index * TICK_S);
  const mark = ({ time_s, accepted }) =>
    label(accepted ? "▼" : "×", x(time_s), 0, { class: accepted ? "beat" : "beat rejected", dy: -4 });
  return plot(
    "ecg",
    "The ECG and its beats",
    { id: "ecg" },
    svg(
      "g",
      {},
      ticks.map((at_s) => [
        rule("grid", x(at_s), 0, x(at_s), 1),
        label(at_s ? `−${-at_s} s` : "now", x(at_s), 1, { dy: 12 }),
      ]),
    ),
    trace(
      "line",
      ecg.map((value, index) => (value === null ? null : [x(times_s[index]), y(value)])),
    ),
    svg("g", {}, beats.filter(({ time_s }) => time_s >= -span_s).map(mark)),
    !values.length && label("This sensor sends beats and no ECG.", 0.5, 0.5),
  );
}
