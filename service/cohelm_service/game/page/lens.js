// Perspective: where a point of the world falls on the picture.

const FIELD_OF_VIEW = (84 * Math.PI) / 180;
const EYE_HEIGHT = 1.15;
const HORIZON = 0.56;
const NEAREST = 0.25;

export class Lens {
  constructor(pose, width, height) {
    Object.assign(this, { pose, width, height });
    this.focal = width / 2 / Math.tan(FIELD_OF_VIEW / 2);
    this.horizon = Math.round(height * HORIZON);
    this.cos = Math.cos(pose.heading);
    this.sin = Math.sin(pose.heading);
  }

  /** Where something `radius` metres wide stands, and its pixels a metre; null if out of sight. */
  spot(x, y, radius) {
    const [right, depth] = this.#relative([x, y]);
    if (depth < NEAREST) return null;
    const scale = this.focal / depth;
    if ((Math.abs(right) - radius) * scale > this.width / 2) return null;
    const [left, top] = this.#pixel([right, depth], 0);
    return { left, top, depth, scale };
  }

  /** A polygon of [x, y, height] points in pixels, less the part behind the camera; empty if out of sight. */
  outline(points) {
    const corners = points.map((point) => [...this.#relative(point), point[2] ?? 0]);
    const seen = [];
    corners.forEach((corner, at) => {
      const next = corners[(at + 1) % corners.length];
      if (corner[1] >= NEAREST) seen.push(corner);
      if (corner[1] >= NEAREST !== next[1] >= NEAREST) {
        const share = (NEAREST - corner[1]) / (next[1] - corner[1]);
        seen.push(corner.map((part, axis) => part + share * (next[axis] - part)));
      }
    });
    const pixels = seen.map((corner) => this.#pixel(corner, corner[2]));
    return pixels.every(([x]) => x < 0) || pixels.every(([x]) => x > this.width) ? [] : pixels;
  }

  /** The column at which something infinitely far lies, or null if it is well out of sight. */
  column(direction) {
    const turn = this.pose.heading - direction;
    return Math.cos(turn) > 0.45 ? this.width / 2 + this.focal * Math.tan(turn) : null;
  }

  #relative([x, y]) {
    const [east, north] = [x - this.pose.x, y - this.pose.y];
    return [east * this.sin - north * this.cos, east * this.cos + north * this.sin];
  }

  #pixel([right, depth], height) {
    const scale = this.focal / depth;
    return [this.width / 2 + right * scale, this.horizon + (EYE_HEIGHT - height) * scale];
  }
}
