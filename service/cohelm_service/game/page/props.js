// What stands in the meadow. The pen is at the foot of each, in metres, with y upward.

import { byId } from "./dom.js";
import { disc, hazy, polygon, rgb, scatter } from "./palette.js";

const GREEN = { lit: [62, 132, 84], shaded: [30, 86, 66], trunk: [84, 58, 44] };
const CHARRED = { lit: [92, 56, 38], shaded: [48, 34, 32], trunk: [52, 34, 28] };
const TIERS = [
  { foot: 0.75, top: 2.2, half: 1.05 },
  { foot: 1.5, top: 2.9, half: 0.82 },
  { foot: 2.25, top: 3.6, half: 0.56 },
];
const FLAMES = [
  [0, 2.5, 1.35], [-0.36, 2.15, 0.95], [0.38, 2.1, 1], [-0.55, 1.4, 1.05], [0.56, 1.35, 1.1],
  [0, 1.45, 1.3], [-0.74, 0.7, 0.85], [0.76, 0.7, 0.8], [-0.2, 0.66, 1.1], [0.28, 0.64, 0.9],
];
const FLAME_LAYERS = [[1, "#ee4b1e"], [0.72, "#ff9a2b"], [0.42, "#ffe58a"]];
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
  for (let puff = 0; puff < SMOKE_PUFFS; puff++) {
    const age = cycle(timeS / 6 + puff / SMOKE_PUFFS + scatter(key));
    const drift = 1.8 * age * age + (scatter(puff + key) - 0.5) * (0.4 + age);
    const alpha = 0.42 * (1 - age) * Math.min(1, 8 * age);
    disc(pen, drift, 2.9 + 5.5 * age, 0.4 + 1.05 * age, rgb([44, 40, 50], alpha));
  }
}

export function drawFire(pen, timeS, key) {
  FLAMES.forEach(([x, y, size], flame) => {
    const phase = 20 * scatter(flame + key);
    const height = size * (1 + 0.13 * Math.sin(7 * timeS + phase) + 0.07 * Math.sin(13 * timeS + phase));
    const lean = 0.16 * Math.sin(4.3 * timeS + 2 * phase);
    for (const [share, colour] of FLAME_LAYERS) {
      const [half, tall] = [0.34 * size * share, height * share];
      pen.beginPath();
      pen.moveTo(x, y);
      pen.bezierCurveTo(x - 1.5 * half, y + 0.08 * tall, x - 0.4 * half, y + 0.62 * tall, x + lean * tall, y + tall);
      pen.bezierCurveTo(x + 0.2 * half, y + 0.6 * tall, x + 1.6 * half, y + 0.1 * tall, x, y);
      pen.fillStyle = colour;
      pen.fill();
    }
  });
  for (let ember = 0; ember < EMBERS; ember++) {
    const age = cycle(timeS / 2.3 + scatter(ember + key));
    const x = 2.4 * (scatter(ember + 0.5) - 0.5) + 0.15 * Math.sin(9 * age + ember);
    disc(pen, x, 1 + 3.4 * age, 0.028, rgb([255, 210, 120], 1 - age));
  }
}

/** What rises from a tree that was put out `ageS` ago. */
export function drawSteam(pen, ageS) {
  const age = ageS / STEAM_S;
  for (let puff = 0; puff < 11; puff++) {
    const x = (scatter(puff) - 0.5) * (1.5 + age);
    const y = 0.8 + 2 * scatter(puff + 20) + 1.8 * age;
    disc(pen, x, y, 0.3 + 0.45 * age, rgb([235, 242, 248], 0.45 * (1 - age)));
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
