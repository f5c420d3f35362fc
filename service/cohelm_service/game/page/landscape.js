// What never moves: the sky, the hills, the meadow and its fence.

import { disc, gradient, hazy, polygon, scatter } from "./palette.js";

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
const PATCHES = 70;
const TUFTS = 900;
const TUFTS_SEEN_WITHIN = 15;
const FENCE = { beyondReach: 1.2, posts: 16, height: 0.95, colour: [128, 100, 76] };

export function drawSky(pen, lens) {
  const { width, horizon, focal } = lens;
  pen.fillStyle = gradient(pen, 0, horizon, SKY);
  pen.fillRect(0, 0, width, horizon);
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

export function drawGround(pen, lens, reach) {
  const { width, height, horizon } = lens;
  const edge = reach + FENCE.beyondReach;
  const somewhere = (key) => [scatter(key), scatter(key + 0.37)].map((at) => (2 * at - 1) * edge);
  pen.fillStyle = gradient(pen, horizon, height, GROUND);
  pen.fillRect(0, horizon, width, height - horizon);

  for (let patch = 0; patch < PATCHES; patch++) {
    const [x, y] = somewhere(patch + 2000);
    const corners = Array.from({ length: 9 }, (_, corner) => {
      const radius = 1 + 1.3 * scatter(patch) + 0.7 * scatter(patch * 9 + corner);
      return [x + radius * Math.cos((TURN * corner) / 9), y + radius * Math.sin((TURN * corner) / 9)];
    });
    polygon(pen, lens.outline(corners), patch % 2 ? "#b4d66e14" : "#0a20161c");
  }
  drawFence(pen, lens, edge);

  pen.beginPath();
  for (let tuft = 0; tuft < TUFTS; tuft++) {
    const spot = lens.spot(...somewhere(tuft), 0.2);
    if (!spot || spot.depth > TUFTS_SEEN_WITHIN) continue;
    const size = spot.scale * (0.07 + 0.08 * scatter(tuft + 0.71));
    for (const lean of [-0.7, 0.1, 0.8]) {
      pen.moveTo(spot.left + size * (lean / 3 - 0.14), spot.top);
      pen.lineTo(spot.left + size * lean, spot.top - size * (1.2 - Math.abs(lean) / 2));
      pen.lineTo(spot.left + size * (lean / 3 + 0.14), spot.top);
    }
  }
  pen.fillStyle = "#6c9a58";
  pen.fill();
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
