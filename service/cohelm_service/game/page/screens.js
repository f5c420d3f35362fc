// Which screen is up, and the words on those outside a mission.

import { Camera } from "./camera.js";
import { byId, clock, reveal, set, write } from "./dom.js";

const SCREENS = ["offline", "idle", "rest", "mission", "end"];
const ENDINGS = {
  time: ["tree", "Mission complete", "The time is up, and the robot is still running."],
  battery: ["bolt", "The battery ran out", "The robot did not reach its charging square in time."],
  heat: ["heat", "The robot overheated", "It stayed too close to a fire for too long."],
  quit: ["person", "Mission abandoned", "The mission was left before its end."],
  stopped: ["robot", "Mission over", "This mission ends here."],
};
const OFFERS = {
  practice: ["Start practice", "No controller is connected, so nothing is recorded."],
  mission: ["I am ready", "The mission starts at once, and is recorded."],
};
const VIEWPOINT = { x: -6.8, y: 1.6, heading: 1.53 };

function switchTo(screen) {
  set(document.body, { "data-screen": screen });
  for (const name of SCREENS) reveal(byId(name), name === screen);
}

function showEnding({ ending, scene }, setup) {
  const [icon, title, reason] = ENDINGS[ending];
  set(byId("end-icon"), { href: `#${icon}` });
  write(byId("end-title"), title);
  write(byId("end-reason"), reason);
  write(byId("end-score"), scene.score);
  write(byId("end-time"), clock(setup.mission_s - scene.remaining_s));
}

function showOffer({ offer, screen }, { simulated }) {
  const waiting = `Waiting for ${simulated ? "a simulated mission" : "the operator"}…`;
  const [label, note] = OFFERS[offer] ?? ["", waiting];
  reveal(write(byId(screen).querySelector(".start"), label), offer);
  write(byId(screen).querySelector(".waiting"), note);
}

function quietNotice({ screen, practice }, { mode, alarms }) {
  const driver = mode === "auto" ? "the robot drives itself" : "you drive";
  const safeState = screen === "mission" && !practice ? ` Safe state: ${driver}, alarms ${alarms}.` : "";
  return `▲ The controller is not answering.${safeState}`;
}

export function showScreen(frame, setup) {
  switchTo(frame.screen);
  if (frame.screen === "end") showEnding(frame, setup);
  if (frame.screen === "end" || frame.screen === "idle") showOffer(frame, setup);
  write(byId("mission-minutes"), setup.mission_s / 60);
  reveal(byId("practice"), frame.practice);
  reveal(write(byId("quiet"), quietNotice(frame, setup.safe_settings)), frame.controller_quiet);
}

export function showOffline(reason) {
  switchTo("offline");
  write(byId("offline-reason"), reason);
  for (const notice of byId("notices").children) reveal(notice, false);
}

/** A still of the forest, behind the screens. */
export function drawScenery(setup) {
  const burning = setup.trees.map((_, tree) => tree % 3 === 0);
  new Camera(byId("scenery"), setup).drawWorld(VIEWPOINT, burning, 0, innerWidth, innerHeight);
}
