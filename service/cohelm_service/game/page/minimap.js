// The map, in metres. North is up, so y changes sign on its way to the screen.

import { add, addIcon, byId, set } from "./dom.js";
import { ZONES } from "./palette.js";

const MARGIN = 1.6;
const GRID = 6;
const ICON = 2.7;

export class Minimap {
  constructor({ reach, trees, zones, zone_half_width: half, shot }) {
    const edge = reach + MARGIN;
    const map = set(byId("map"), { viewBox: [-edge, -edge, 2 * edge, 2 * edge].join(" ") });
    map.replaceChildren();
    add(map, "rect", { class: "field", x: -edge, y: -edge, width: 2 * edge, height: 2 * edge, rx: 1 });
    for (let at = -reach; at <= reach; at += GRID) {
      add(map, "path", { class: "grid", d: `M${at} ${-edge}V${edge}M${-edge} ${at}H${edge}` });
    }
    const place = ([x, y]) => add(map, "g", { transform: `translate(${x} ${-y})` });

    for (const [name, centre] of Object.entries(zones)) {
      const zone = set(place(centre), { class: name });
      add(zone, "rect", { class: "zone", x: -half, y: -half, width: 2 * half, height: 2 * half });
      addIcon(zone, ZONES[name].icon, ICON, -half - ICON / 2);
    }
    this.trees = trees.map((position) => {
      const tree = place(position);
      add(tree, "circle", { class: "halo", r: ICON * 0.85 });
      return { tree, icon: addIcon(tree, "tree", ICON) };
    });

    this.robot = add(map, "g", { id: "map-robot" });
    const [ahead, aside] = [Math.cos, Math.sin].map((part) => shot.range * part(shot.half_angle));
    const arc = `A${shot.range} ${shot.range} 0 0 1 ${ahead} ${aside}`;
    add(this.robot, "path", { class: "reach", d: `M0 0L${ahead} ${-aside}${arc}z` });
    add(this.robot, "path", { class: "body", d: "M1.5 0L-1.1 1.1L-.5 0L-1.1-1.1z" });
  }

  show({ burning }) {
    this.trees.forEach(({ tree, icon }, at) => {
      set(tree, { class: burning[at] ? "fire" : "tree" });
      set(icon, { href: burning[at] ? "#flame" : "#tree" });
    });
  }

  draw({ x, y, heading }) {
    const degrees = ((-heading * 180) / Math.PI).toFixed(1);
    set(this.robot, { transform: `translate(${x.toFixed(2)} ${(-y).toFixed(2)}) rotate(${degrees})` });
  }
}
