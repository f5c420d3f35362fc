// The ground tank: the tap on its hill, the wheel that pushes it, the water and the leaks.

import { add, addIcon, byId, set, write } from "./dom.js";
import { Glide } from "./glide.js";

// In the units of the drawing in index.html.
const RAIL = { left: 74, width: 300, top: 54, drop: 58 };
const TANK = { left: 54, right: 394, roof: 174, top: 184, floor: 438 };
const FUNNEL_TOP = 146;
const SPOUT = 33;
const LEAK_GRID = { columns: 3, left: 118, top: 236, across: 106, down: 80 };

const button = (token) => document.querySelector(`#tools [data-click="${token}"]`);

export class Tank {
  #scene = null;
  #aligned = false;

  constructor({ tank, full }) {
    this.rules = tank;
    this.full = full;
    this.tap = new Glide(tank.period_s);
    this.level = new Glide(tank.period_s);
    for (const id of ["tank-scale", "wheel", "leaks"]) byId(id).replaceChildren();
    this.#buildRail();
    this.#buildScale();
    this.notches = this.#buildWheel();
    this.leaks = Array.from({ length: tank.leaks }, (_, site) => this.#buildLeak(site));
  }

  show(scene, nowMs) {
    this.#scene = scene;
    this.#aligned = Math.abs(scene.tap - this.rules.opening) < this.rules.opening_half_width;
    this.tap.aim(scene.tap, nowMs);
    this.level.aim(scene.ground_tank, nowMs);
    byId("tank").classList.toggle("aligned", this.#aligned);
    byId("mission").classList.toggle("wrench-held", scene.wrench);
    write(byId("tap-state"), this.#aligned ? "✓ Tap above the funnel" : "✕ Tap off the funnel");
    write(byId("tank-level"), `${Math.round(scene.ground_tank)} %`);
    set(button("wrench"), { "aria-pressed": scene.wrench });
    set(button("push"), { "aria-pressed": scene.pouring });
    this.leaks.forEach((leak, site) => leak.classList.toggle("open", scene.leaks[site]));
    for (const [notch, mark] of this.notches) mark.classList.toggle("on", scene.wheel / notch >= 1);
  }

  draw(nowMs) {
    const position = this.tap.at(nowMs);
    const [x, y] = this.#onRail(position);
    const surface = this.#heightOf(this.level.at(nowMs));
    set(byId("tap"), { transform: `translate(${x} ${y})` });
    set(byId("tap-wheel"), { transform: `rotate(${(14 * position).toFixed(0)})` });
    set(byId("tank-water"), { y: surface, height: TANK.floor - surface });

    const edge = position < this.rules.opening ? TANK.left - 7 : TANK.right + 7;
    const fall = this.#aligned ? `V${surface}` : `V${TANK.roof - 5}H${edge}V${TANK.floor}`;
    const { pouring } = this.#scene;
    set(byId("pour"), { d: pouring ? `M${x} ${y + SPOUT}${fall}` : "" });
    if (pouring) set(byId("ripples"), { "stroke-dashoffset": -Math.round(nowMs / 5) % 1000 });
  }

  #onRail(position) {
    const { rail_length, opening } = this.rules;
    const fallen = (1 - Math.cos((Math.PI * (position - opening)) / opening)) / 2;
    const point = [RAIL.left + (RAIL.width * position) / rail_length, RAIL.top + RAIL.drop * fallen];
    return point.map((length) => Math.round(10 * length) / 10);
  }

  #heightOf(level) {
    return Math.round(TANK.floor - ((TANK.floor - TANK.top) * level) / this.full);
  }

  #buildRail() {
    const { rail_length, opening, opening_half_width: half } = this.rules;
    const stretch = (from, to) =>
      `M${Array.from({ length: 41 }, (_, at) => this.#onRail(from + ((to - from) * at) / 40)).join("L")}`;
    set(byId("rail"), { d: stretch(0, rail_length) });
    set(byId("rail-bed"), { d: `${stretch(0, rail_length)}V${TANK.roof}H${RAIL.left}z` });
    set(byId("rail-target"), { d: stretch(opening - half, opening + half) });
    const [left, right] = [-half, half].map((side) => this.#onRail(opening + side)[0]);
    const neck = `L${right - 10} ${TANK.roof - 10}V${TANK.roof}H${left + 10}v-10z`;
    set(byId("funnel"), { d: `M${left - 4} ${FUNNEL_TOP}H${right + 4}${neck}` });
  }

  #buildScale() {
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const y = this.#heightOf(share * this.full);
      add(byId("tank-scale"), "path", { class: "tick", d: `M${TANK.right + 4} ${y}h8` });
      write(add(byId("tank-scale"), "text", { x: TANK.right + 18, y: y + 4 }), share * this.full);
    }
  }

  /** A chevron for each notch of the wheel, on the side to which it pushes the tap. */
  #buildWheel() {
    const notches = new Map();
    add(byId("wheel"), "circle", { r: 4 });
    for (let notch = 1; notch <= this.rules.wheel_limit; notch++) {
      for (const side of [-1, 1]) {
        const chevron = { d: `M${22 * notch - 6}-10h9l9 10l-9 10h-9l9-10z`, transform: `scale(${side} 1)` };
        notches.set(side * notch, add(byId("wheel"), "path", chevron));
      }
    }
    return notches;
  }

  #buildLeak(site) {
    const { columns, left, top, across, down } = LEAK_GRID;
    const leak = add(byId("leaks"), "g", {
      class: "leak",
      "data-click": `clickLeak${site}`,
      transform: `translate(${left + across * (site % columns)} ${top + down * Math.floor(site / columns)})`,
    });
    add(leak, "circle", { class: "plate", r: 6 });
    const burst = add(leak, "g", { class: "burst" });
    add(burst, "circle", { class: "ring", r: 28 });
    add(burst, "path", { class: "hole", d: "M0-12l-4-9l8 6l9-5l-4 8l10 3l-11 2l-1 8l-6-7l-10 5l4-8l-12-4z" });
    for (const [x, y] of [[-11, 9], [0, 15], [11, 9]]) addIcon(burst, "drop", 12, x, y);
    return leak;
  }
}
