// What is fixed to the camera: the robot's nose, its jet of water, and the glare of the heat.

import { disc, gradient, MIST, polygon, puff, rgb, scatter } from "./palette.js";

const SPLASH_S = 1.1;
const JET_S = 0.45;
const DROPS = 220;
const NOZZLE = 0.195;
const WATER = ["#6cc6ffcc", "#a9e0ffcc", "#f0faffdd"];

/** The pen is at the middle of the bottom edge, in picture heights, with y upward. */
export function drawRobot(pen, sinceShotS) {
  if (sinceShotS < SPLASH_S) drawSplash(pen, sinceShotS);
  const mirrored = (half) => [...half, ...half.map(([x, y]) => [-x, y]).reverse()];
  const paint = gradient(pen, 0.1, 0, [[0, "#e0483a"], [1, "#8f211d"]]);
  polygon(pen, mirrored([[0.42, 0], [0.3, 0.075], [0.12, 0.095]]), paint);
  polygon(pen, mirrored([[0.385, 0.022], [0.355, 0.04]]), "#f6e7c8");
  disc(pen, 0, 0.02, 0.1, "#1b2733", 0.075);

  pen.translate(0, -0.025 * Math.max(0, 1 - sinceShotS / JET_S));
  const steel = pen.createLinearGradient(-0.05, 0, 0.05, 0);
  ["#4b5d6e", "#d3dee7", "#7d90a1", "#394857"].forEach((shade, at) => steel.addColorStop(at / 3, shade));
  polygon(pen, mirrored([[0.052, 0], [0.024, NOZZLE - 0.015]]), steel);
  polygon(pen, mirrored([[0.033, NOZZLE - 0.045], [0.026, NOZZLE]]), "#e3b04b");
}

function drawSplash(pen, sinceShotS) {
  const mist = Math.sin((Math.PI * sinceShotS) / SPLASH_S);
  for (const side of [-1, 0, 1]) puff(pen, 0.22 * side * mist, 0.5, 0.12 + 0.14 * mist, MIST, 0.3 * mist);
  const place = (drop, flown) => [
    (scatter(drop) - 0.5) * 0.95 * flown ** 1.3,
    NOZZLE + (1 + 0.5 * scatter(drop + 0.3)) * flown - 0.95 * flown * flown,
  ];
  pen.lineCap = "round";
  WATER.forEach((colour, shade) => {
    pen.beginPath();
    for (let drop = shade; drop < DROPS; drop += WATER.length) {
      const flown = (sinceShotS - (JET_S * drop) / DROPS) / (SPLASH_S - JET_S);
      if (flown < 0 || flown > 0.95) continue;
      pen.moveTo(...place(drop, flown));
      pen.lineTo(...place(drop, flown + 0.07));
    }
    pen.lineWidth = 0.014 - 0.004 * shade;
    pen.strokeStyle = colour;
    pen.stroke();
  });
}

/** `heat` runs from 0, as cool as the robot gets, to 1, at which it is lost. */
export function drawHeat(pen, width, height, heat) {
  if (heat <= 0) return;
  pen.fillStyle = rgb([235, 40, 16], 0.7 * heat);
  pen.fillRect(0, 0, width, height);
}
