// What stands in the meadow. The pen is at the foot of each, in metres, with y upward.

import { byId } from "./dom.js";
import { disc, hazy, MIST, polygon, puff, rgb, scatter } from "./palette.js";

const GREEN = { lit: [62, 132, 84], shaded: [30, 86, 66], trunk: [84, 58, 44] };
const CHARRED = { lit: [92, 56, 38], shaded: [48, 34, 32], trunk: [52, 34, 28] };
const TIERS = [
  { foot: 0.75, top: 2.2, half: 1.05 },
  { foot: 1.5, top: 2.9, half: 0.82 },
  { foot: 2.25, top: 3.6, half: 0.56 },
];
const FLAMES = [
  [0.02, 2.35, 1.4], [-0.3, 2.05, 0.9], [0.34, 1.8, 1.15], [-0.48, 1.35, 1.1], [0.6, 1.3, 0.75],
  [-0.04, 1.25, 1.6], [-0.8, 0.74, 0.6], [0.7, 0.72, 0.85], [-0.36, 0.72, 1.1], [0.22, 0.85, 1.05],
];
const FLAME_LAYERS = [[1, "#ee4b1e"], [0.76, "#ff9a2b"], [0.46, "#ffe58a"]];
const SMOKE = [40, 36, 44];
const SMOKE_PUFFS = 12;
const EMBERS = 12;
export const STEAM_S = 2.2;

const cycle = (value) => value - Math.floor(value);

export function drawTree(pen, depth, burning) {
  const { lit, shaded, trunk } = burning ? CHARRED : GREEN;
  polygon(pen, [[-0.17, 0], [0, -0.03], [0.17, 0], [0.1, 1], [-0.1, 1]], hazy(trunk, depth));
  for (const { foot, top, half } of TIERS) {
    const skirt = [-1, -0.62, -0.36, 0.08, 0.4, 0.66, 1].map((at, corner) => [
      at * half,
      foot + (corner % 2 ? 0.06 : -0.07) - 0.1 * (1 - at * at),
    ]);
    polygon(pen, [[0, top], ...skirt], hazy(shaded, depth));
    polygon(pen, [[0, top], ...skirt.slice(0, 4)], hazy(lit, depth));
  }
}

export function drawSmoke(pen, timeS, key) {
  for (let at = 0; at < SMOKE_PUFFS; at++) {
    const age = cycle(timeS / 6 + at / SMOKE_PUFFS + scatter(key));
    const drift = 1.8 * age * age + (scatter(at + key) - 0.5) * (0.4 + age);
    const alpha = 0.75 * (1 - age) * Math.min(1, 8 * age);
    puff(pen, drift, 2.9 + 5.5 * age, 0.6 + 1.3 * age, SMOKE, alpha);
  }
}

export function drawFire(pen, timeS, key) {
  // Each colour is laid over all the flames in turn, so that they merge into one blaze.
  for (const [share, colour] of FLAME_LAYERS) {
    pen.beginPath();
    FLAMES.forEach(([x, y, size], flame) => {
      const phase = 20 * scatter(flame + key);
      const flicker = 0.16 * Math.sin(7 * timeS + phase) + 0.08 * Math.sin(13 * timeS + phase);
      const lean = 0.25 * x + 0.16 * Math.sin(4.3 * timeS + 2 * phase);
      const [half, tall] = [0.36 * size * share, size * share * (1.1 + flicker)];
      pen.moveTo(x, y);
      pen.bezierCurveTo(x - 1.5 * half, y + 0.08 * tall, x - 0.4 * half, y + 0.62 * tall, x + lean * tall, y + tall);
      pen.bezierCurveTo(x + 0.2 * half, y + 0.6 * tall, x + 1.6 * half, y + 0.1 * tall, x, y);
    });
    pen.fillStyle = colour;
    pen.fill();
  }
  for (let ember = 0; ember < EMBERS; ember++) {
    const age = cycle(timeS / 2.3 + scatter(ember + key));
    const x = 2.4 * (scatter(ember + 0.5) - 0.5) + 0.15 * Math.sin(9 * age + ember);
    disc(pen, x, 1 + 3.4 * age, 0.028, rgb([255, 210, 120], 1 - age));
  }
}

/** What rises from a tree that was put out `ageS` ago. */
export function drawSteam(pen, ageS) {
  const age = ageS / STEAM_S;
  for (let at = 0; at < 8; at++) {
    const x = (scatter(at + 3) - 0.5) * (1.5 + age);
    const y = 0.8 + 0.25 * at + 1.8 * age;
    puff(pen, x, y, 0.55 + 0.5 * age, MIST, 0.6 * (1 - age));
  }
}

const icons = new Map();

/** The badge that floats above a zone. */
export function drawSign(pen, timeS, { icon, colour }) {
  if (!icons.has(icon)) icons.set(icon, new Path2D(byId(icon).getAttribute("d")));
  pen.translate(0, 2.1 + 0.06 * Math.sin(2 * timeS));
  disc(pen, 0, 0, 0.5, rgb(colour));
  disc(pen, 0, 0, 0.44, "#0f1b28");
  pen.scale(0.027, -0.027);
  pen.translate(-12, -12);
  pen.fillStyle = rgb(colour);
  pen.fill(icons.get(icon));
}
