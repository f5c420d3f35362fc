// The first-person view, painted from the far to the near.

import { drawHeat, drawRobot } from "./cockpit.js";
import { drawSkyline, Meadow, paintBackdrop } from "./landscape.js";
import { Lens } from "./lens.js";
import { polygon, rgb, ring, ZONES } from "./palette.js";
import { drawFire, drawSign, drawSmoke, drawSteam, drawTree, STEAM_S } from "./props.js";

// Beyond this a larger picture costs frames and shows nothing more.
const WIDEST_PX = 1400;
const PROP_RADIUS = 3.5;
const ZONE_WALL = 0.3;

export class Camera {
  #shotAtS = -Infinity;
  #dousedAtS = new Map();
  #backdrop = null;

  constructor(canvas, setup) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d", { alpha: false });
    this.setup = setup;
    this.meadow = new Meadow(setup.reach);
  }

  /** Starts the effects of whatever happened between two scenes. */
  notice(before, scene, timeS) {
    if (scene.shots > before.shots) this.#shotAtS = timeS;
    before.burning.forEach((was, tree) => was && !scene.burning[tree] && this.#dousedAtS.set(tree, timeS));
  }

  draw(pose, scene, timeS) {
    const { pen, canvas } = this;
    const { coolest, fatal } = this.setup.temperature;
    this.drawWorld(pose, scene.burning, timeS, canvas.clientWidth, canvas.clientHeight);
    this.#drawAt(canvas.width / 2, canvas.height, canvas.height, () => drawRobot(pen, timeS - this.#shotAtS));
    drawHeat(pen, canvas.width, canvas.height, (scene.temperature - coolest) / (fatal - coolest));
  }

  drawWorld(pose, burning, timeS, cssWidth, cssHeight) {
    const { pen, canvas } = this;
    const density = Math.min(devicePixelRatio, WIDEST_PX / cssWidth);
    const [width, height] = [cssWidth, cssHeight].map((length) => Math.max(1, Math.round(length * density)));
    const lens = new Lens(pose, width, height);
    if (this.#backdrop?.width !== width || this.#backdrop.height !== height) {
      Object.assign(canvas, { width, height });
      this.#backdrop = paintBackdrop(lens);
    }

    pen.drawImage(this.#backdrop, 0, 0);
    drawSkyline(pen, lens);
    this.meadow.draw(pen, lens);
    this.#drawMarkings(lens, burning, timeS);
    const props = this.#props(burning, timeS)
      .map(([[x, y], draw]) => ({ ...lens.spot(x, y, PROP_RADIUS), draw }))
      .filter(({ depth }) => depth)
      .sort((one, other) => other.depth - one.depth);
    for (const { left, top, scale, depth, draw } of props) this.#drawAt(left, top, scale, () => draw(depth));
  }

  #drawAt(left, top, scale, draw) {
    this.pen.setTransform(scale, 0, 0, -scale, left, top);
    draw();
    this.pen.resetTransform();
  }

  /** What lies flat: shadows, firelight and the two zones. */
  #drawMarkings(lens, burning, timeS) {
    const { pen } = this;
    const { trees, zones, zone_half_width: half } = this.setup;
    trees.forEach(([x, y], tree) => {
      const flicker = 0.07 * Math.sin(6 * timeS + tree);
      const rings = burning[tree] ? [2.6 + flicker, 1.9 - flicker, 1.2 + flicker] : [1];
      const colour = burning[tree] ? "#ff8c3226" : "#08181250";
      for (const radius of rings) polygon(pen, lens.outline(ring(x, y, 28, () => radius)), colour);
    });
    for (const [name, [x, y]] of Object.entries(zones)) {
      const { colour } = ZONES[name];
      const corners = [[x - half, y - half], [x + half, y - half], [x + half, y + half], [x - half, y + half]];
      polygon(pen, lens.outline(corners), rgb(colour, 0.5));
      corners.forEach((from, side) => {
        const to = corners[(side + 1) % 4];
        for (const [height, alpha] of [[ZONE_WALL, 0.2], [0.04, 0.9]]) {
          polygon(pen, lens.outline([from, to, [...to, height], [...from, height]]), rgb(colour, alpha));
        }
      });
    }
  }

  /** What stands upright, as pairs of a place and the way to draw it. */
  #props(burning, timeS) {
    const { pen } = this;
    const trees = this.setup.trees.map((place, tree) => [
      place,
      (depth) => {
        const dousedS = timeS - (this.#dousedAtS.get(tree) ?? -Infinity);
        if (burning[tree]) drawSmoke(pen, timeS, tree);
        drawTree(pen, depth, burning[tree]);
        if (burning[tree]) drawFire(pen, timeS, tree);
        else if (dousedS < STEAM_S) drawSteam(pen, dousedS);
      },
    ]);
    const signs = Object.entries(this.setup.zones).map(([name, place]) => [
      place,
      () => drawSign(pen, timeS, ZONES[name]),
    ]);
    return [...trees, ...signs];
  }
}
