// What the charts share. Positions are fractions of the plot, so a chart fits any box unmeasured.

import { html, svg } from "../dom.js";

export const at = (fraction) => `${(100 * fraction).toFixed(2)}%`;

/** Labels stand outside the plot, in the padding that the style sheet gives its box. */
export function plot(name, description, attributes, ...marks) {
  const drawing = svg("svg", { role: "img", "aria-label": description }, marks);
  return html("div", { class: `plot ${name}`, ...attributes }, drawing);
}

export function label(text, x, y, { anchor = "middle", ...attributes } = {}) {
  return svg("text", { x: at(x), y: at(y), "text-anchor": anchor, ...attributes }, text);
}

export const rule = (name, x1, y1, x2, y2) =>
  svg("line", { class: name, x1: at(x1), y1: at(y1), x2: at(x2), y2: at(y2) });

export const dot = (name, x, y, r) => svg("circle", { class: name, cx: at(x), cy: at(y), r });

export function box(name, x, y, width, height, ...children) {
  return svg("rect", { class: name, x: at(x), y: at(y), width: at(width), height: at(height) }, children);
}

/** A line through [x, y] points, broken at each null. */
export function trace(name, points) {
  const moves = points.map((point, index) =>
    point ? `${points[index - 1] ? "L" : "M"}${point[0].toFixed(4)} ${point[1].toFixed(4)}` : "",
  );
  return svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    svg("path", { class: name, d: moves.join("") }),
  );
}

/** A share from 0 to 1, for a cell whose text gives the figure. */
export function shareBar(share) {
  return svg(
    "svg",
    { class: "bar", "aria-hidden": "true" },
    box("track", 0, 0, 1, 1),
    box("fill", 0, 0, share ?? 0, 1),
  );
}

/** A value from -1 to 1, drawn to the left or the right of the middle. */
export function signedBar(value) {
  const half = Math.min(Math.abs(value), 1) / 2;
  const bar = value < 0 ? box("fill against", 0.5 - half, 0.1, half, 0.8) : box("fill", 0.5, 0.1, half, 0.8);
  return svg("svg", { class: "bar", "aria-hidden": "true" }, bar, rule("axis", 0.5, -0.3, 0.5, 1.3));
}
