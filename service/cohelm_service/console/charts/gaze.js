// Where the participant has just looked, over the task's areas of interest.

import { svg } from "../dom.js";
import { percent } from "../format.js";
import { box, dot, label, plot } from "./plot.js";

export function gazeChart({ areas, points }) {
  const onScreen = points.filter((point) => point.every((part) => part !== null && part >= 0 && part <= 1));
  const middle = ([from, to]) => (from + to) / 2;
  return plot(
    "gaze",
    "Gaze over the areas of the screen",
    { id: "gaze" },
    svg(
      "g",
      {},
      areas.map(({ x, y }) => box("area", x[0], y[0], x[1] - x[0], y[1] - y[0])),
    ),
    svg(
      "g",
      {},
      onScreen.map(([x, y]) => dot("look", x, y, 4)),
    ),
    svg(
      "g",
      {},
      areas.map(({ name, x, y, share }) => label(`${name} ${percent(share)}`, middle(x), middle(y))),
    ),
    onScreen.length > 0 && dot("latest", ...onScreen.at(-1), 10),
  );
}
