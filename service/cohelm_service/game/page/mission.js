// One mission on screen. `show` takes each frame of the game; `draw` animates between them.

import { Camera } from "./camera.js";
import { byId, clock, reveal, set, write } from "./dom.js";
import { Glide } from "./glide.js";
import { Minimap } from "./minimap.js";
import { Tank } from "./tank.js";

const MODES = {
  manual: { icon: "person", name: "Manual", hint: "You drive and shoot", news: "You have the helm" },
  auto: { icon: "robot", name: "Autonomous", hint: "It drives and shoots", news: "The robot has the helm" },
};
const ANNOUNCEMENT = [
  { opacity: 0.6, scale: 1.25 },
  { opacity: 1, scale: 1, offset: 0.08 },
  { opacity: 1, offset: 0.85 },
  { opacity: 0 },
];
const ANNOUNCEMENT_MS = 2200;
const CRITICAL_SHARE = { low: 0.2, hot: 0.7 };

function showGauge(id, reading, share, critical) {
  const gauge = byId(id);
  write(gauge.querySelector("b"), reading);
  gauge.querySelector("i").style.scale = `${Math.min(1, share)} 1`;
  gauge.classList.toggle("critical", critical);
}

export class Mission {
  #scene = null;

  constructor(setup, practice) {
    this.setup = setup;
    this.practice = practice;
    this.camera = new Camera(byId("camera"), setup);
    this.map = new Minimap(setup);
    this.tank = new Tank(setup);
    const stepS = setup.frame_s;
    this.pose = { x: new Glide(stepS), y: new Glide(stepS), heading: new Glide(stepS, 2 * Math.PI) };
    reveal(byId("swap"), practice);
    byId("water").style.setProperty("--notch", `${(100 * setup.shot.water) / setup.full}%`);
  }

  show({ scene, gaze, duration_s }, nowMs) {
    const before = this.#scene;
    this.#scene = scene;
    for (const [name, glide] of Object.entries(this.pose)) glide.aim(scene[name], nowMs);
    if (scene.auto !== before?.auto) this.#announce(scene.auto ? "auto" : "manual");
    if (before) this.camera.notice(before, scene, nowMs / 1000);
    this.map.show(scene);
    this.tank.show(scene, nowMs);
    this.#showReadings(scene, duration_s);
    reveal(byId("alarm"), scene.alarm);
    write(byId("alarm-text"), scene.alarm ?? "");
    reveal(byId("gaze"), gaze);
    if (gaze) byId("gaze").style.translate = `${100 * gaze[0]}vw ${100 * gaze[1]}vh`;
  }

  draw(nowMs) {
    const { x, y, heading } = this.pose;
    const pose = { x: x.at(nowMs), y: y.at(nowMs), heading: heading.at(nowMs) };
    this.camera.draw(pose, this.#scene, nowMs / 1000);
    this.map.draw(pose);
    this.tank.draw(nowMs);
  }

  #announce(mode) {
    const { icon, name, hint, news } = MODES[mode];
    set(byId("mission"), { "data-mode": mode });
    set(byId("mode-icon"), { href: `#${icon}` });
    write(byId("mode-name"), name);
    write(byId("camera-mode"), name);
    write(byId("mode-hint"), hint);
    write(byId("announcement"), news).animate(ANNOUNCEMENT, ANNOUNCEMENT_MS);
  }

  #showReadings({ score, remaining_s, battery, temperature, robot_water }, duration_s) {
    const { full, shot, mission_s } = this.setup;
    const [charge, water] = [battery / full, robot_water / full];
    const heat = temperature / this.setup.temperature.fatal;
    write(byId("score"), score);
    const lastsS = Math.min(mission_s, Math.round(duration_s ?? mission_s));
    const leftS = Math.max(0, remaining_s - (mission_s - lastsS));
    write(byId("time"), clock(leftS));
    byId("progress").style.scale = `${leftS / lastsS} 1`;
    showGauge("battery", `${battery} %`, charge, charge <= CRITICAL_SHARE.low);
    showGauge("temperature", `${Math.round(temperature)}°`, heat, heat >= CRITICAL_SHARE.hot);
    showGauge("water", robot_water / shot.water, water, water <= CRITICAL_SHARE.low);
  }
}
