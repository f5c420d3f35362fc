// The colours of the forest at dusk, and the few strokes that everything in it is made of.

export const ZONES = {
  water: { icon: "drop", colour: [76, 188, 255] },
  battery: { icon: "bolt", colour: [182, 227, 90] },
};
export const MIST = [232, 244, 252];
const HAZE = [104, 118, 128];
const HAZE_DISTANCE = 70;

export const rgb = (colour, alpha = 1) => `rgb(${colour.map(Math.round).join(" ")} / ${alpha})`;

/** A colour as it looks from `depth` metres away. */
export function hazy(colour, depth) {
  const share = Math.min(0.7, depth / HAZE_DISTANCE);
  return rgb(colour.map((part, at) => part + (HAZE[at] - part) * share));
}

/** From 0 to 1, and always the same for the same `key`: scenery without stored state. */
export function scatter(key) {
  const wild = Math.sin(key * 127.1 + 311.7) * 43758.5453;
  return wild - Math.floor(wild);
}

/** Corners all round (x, y), each as far out as `radiusOf` its number. */
export function ring(x, y, corners, radiusOf) {
  return Array.from({ length: corners }, (_, corner) => {
    const [angle, radius] = [(2 * Math.PI * corner) / corners, radiusOf(corner)];
    return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
  });
}

export function polygon(pen, points, fill) {
  if (!points.length) return;
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
  pen.fillStyle = fill;
  pen.fill();
}

export function disc(pen, x, y, radius, fill, height = radius) {
  pen.beginPath();
  pen.ellipse(x, y, radius, height, 0, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

const puffs = new Map();

/** A soft ball of smoke, steam or light. */
export function puff(pen, x, y, radius, colour, alpha) {
  if (!puffs.has(colour)) {
    const brush = new OffscreenCanvas(64, 64).getContext("2d");
    brush.fillStyle = brush.createRadialGradient(32, 32, 0, 32, 32, 32);
    [1, 0.85, 0.35, 0].forEach((share, at) => brush.fillStyle.addColorStop(at / 3, rgb(colour, share)));
    brush.fillRect(0, 0, 64, 64);
    puffs.set(colour, brush.canvas.transferToImageBitmap());
  }
  pen.globalAlpha = alpha;
  pen.drawImage(puffs.get(colour), x - radius, y - radius, 2 * radius, 2 * radius);
  pen.globalAlpha = 1;
}

export function gradient(pen, fromY, toY, stops) {
  const shades = pen.createLinearGradient(0, fromY, 0, toY);
  for (const [at, colour] of stops) shades.addColorStop(at, colour);
  return shades;
}
