// What never moves: the sky, the hills, the meadow and its fence.

import { disc, gradient, hazy, polygon, rgb, ring, scatter } from "./palette.js";

const TURN = 2 * Math.PI;
const SKY = [[0, "#1b2c52"], [0.5, "#5c5680"], [0.8, "#d08578"], [1, "#fbc182"]];
const GROUND = [[0, "#55705f"], [0.15, "#3f6847"], [1, "#27492f"]];
const SUN_DIRECTION = 2.75;
const CLOUDS = 16;
// Heights are in focal lengths.
const RIDGES = [
  { corners: 46, base: 0.05, rise: 0.15, colour: "#77658a" },
  { corners: 70, base: 0.04, rise: 0.07, colour: "#535674" },
  { corners: 620, base: 0.018, rise: 0.034, colour: "#34495a", jagged: true },
];
const PATCHES = 44;
const TUFTS = 900;
const TUFTS_SEEN_WITHIN = 12;
const TUFT = [[-0.4, 0], [-0.75, 0.8], [-0.12, 0.2], [0.08, 1.2], [0.16, 0.2], [0.8, 0.75], [0.42, 0]];
const GRASS = [108, 154, 88];
const FENCE = { beyondReach: 1.2, posts: 16, height: 0.95, colour: [128, 100, 76] };

/** The bare sky and ground. Without a graphics card, copying them is far faster than shading them. */
export function paintBackdrop({ width, height, horizon }) {
  const pen = new OffscreenCanvas(width, height).getContext("2d", { alpha: false });
  for (const [top, bottom, shades] of [[0, horizon, SKY], [horizon, height, GROUND]]) {
    pen.fillStyle = gradient(pen, top, bottom, shades);
    pen.fillRect(0, top, width, bottom - top);
  }
  return pen.canvas.transferToImageBitmap();
}

export function drawSkyline(pen, lens) {
  const { horizon, focal } = lens;
  const sun = lens.column(SUN_DIRECTION);
  if (sun !== null) {
    disc(pen, sun, horizon - 0.19 * focal, 0.085 * focal, "#ffe2ad33");
    disc(pen, sun, horizon - 0.19 * focal, 0.055 * focal, "#ffeccb");
  }
  for (let cloud = 0; cloud < CLOUDS; cloud++) {
    const x = lens.column((TURN * (cloud + scatter(cloud))) / CLOUDS);
    if (x === null) continue;
    const y = horizon - focal * (0.24 + 0.24 * scatter(cloud + 40));
    const length = focal * (0.08 + 0.1 * scatter(cloud + 80));
    disc(pen, x, y, length, "#ffd2c024", length * 0.09);
    disc(pen, x + length / 2, y + length * 0.1, length * 0.8, "#ffd2c01c", length * 0.07);
  }
  for (const ridge of RIDGES) drawRidge(pen, lens, ridge);
}

function drawRidge(pen, lens, { corners, base, rise, colour, jagged }) {
  const ahead = Math.round((lens.pose.heading / TURN) * corners);
  const inSight = Math.ceil(corners / 6);
  const points = [[lens.width, lens.horizon], [0, lens.horizon]];
  for (let at = ahead + inSight; at >= ahead - inSight; at--) {
    const corner = ((at % corners) + corners) % corners;
    const x = lens.column((TURN * corner) / corners);
    const peak = jagged ? (corner % 2) * (0.5 + scatter(corner) / 2) : scatter(corner + corners);
    if (x !== null) points.push([x, lens.horizon - lens.focal * (base + rise * peak)]);
  }
  polygon(pen, points, colour);
}

/** The ground inside the fence, sown once and drawn from anywhere. */
export class Meadow {
  constructor(reach) {
    this.edge = reach + FENCE.beyondReach;
    const somewhere = (key) => [scatter(key), scatter(key + 0.37)].map((at) => (2 * at - 1) * this.edge);
    this.tufts = Array.from({ length: TUFTS }, (_, tuft) => somewhere(tuft));
    this.patches = Array.from({ length: PATCHES }, (_, patch) => {
      const [x, y] = somewhere(patch + 2000);
      const corners = ring(x, y, 11, (corner) => 1 + scatter(patch) + 0.6 * scatter(patch * 11 + corner));
      return { corners, colour: patch % 2 ? "#b4d66e14" : "#0a20161c" };
    });
  }

  draw(pen, lens) {
    for (const { corners, colour } of this.patches) polygon(pen, lens.outline(corners), colour);
    drawFence(pen, lens, this.edge);
    this.tufts.forEach(([x, y], tuft) => {
      const spot = lens.spot(x, y, 0.2);
      if (!spot || spot.depth > TUFTS_SEEN_WITHIN) return;
      const size = spot.scale * (0.07 + 0.02 * (tuft % 5));
      const blades = TUFT.map(([across, up]) => [spot.left + size * across, spot.top - size * up]);
      polygon(pen, blades, rgb(GRASS, Math.min(1, (TUFTS_SEEN_WITHIN - spot.depth) / 5)));
    });
  }
}

function drawFence(pen, lens, edge) {
  const corners = [[-edge, -edge], [edge, -edge], [edge, edge], [-edge, edge]];
  corners.forEach((from, side) => {
    const to = corners[(side + 1) % 4];
    for (const low of [0.35, 0.7]) {
      const rail = [[...from, low], [...to, low], [...to, low + 0.09], [...from, low + 0.09]];
      polygon(pen, lens.outline(rail), hazy(FENCE.colour, 20));
    }
    for (let post = 0; post < FENCE.posts; post++) {
      const spot = lens.spot(...from.map((at, axis) => at + ((to[axis] - at) * post) / FENCE.posts), 0.1);
      if (!spot) continue;
      pen.fillStyle = hazy(FENCE.colour, spot.depth);
      pen.fillRect(spot.left - 0.06 * spot.scale, spot.top, 0.12 * spot.scale, -FENCE.height * spot.scale);
    }
  });
}
