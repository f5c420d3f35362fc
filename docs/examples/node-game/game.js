// A toy game under cohelm's control: its robot scores a point a second in automatic mode.
// Usage: node game.js [--link tcp://127.0.0.1:5577] [--seconds 5]

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { GameLink } from "./link.js";

const SAFE_SETTINGS = { mode: "auto", alarms: "on" };
const FRAME_S = 0.02;

const { values: options } = parseArgs({
  options: {
    link: { type: "string", default: "tcp://127.0.0.1:5577" },
    seconds: { type: "string", default: "5" },
  },
});
const missionS = Number(options.seconds);
if (!(missionS > 0)) throw new RangeError(`--seconds is ${options.seconds}, not a positive number.`);

const link = new GameLink(options.link, "node example");
let settings = SAFE_SETTINGS;
let mission = null;

function follow(command) {
  if (command.phase !== "mission") mission = null;
  else if (command.mission !== mission?.id) mission = { id: command.mission, elapsedS: 0, score: 0 };
  settings = command.settings;
  console.log(`${command.phase}: ${settings.mode}, alarms ${settings.alarms}`);
}

async function playFrame() {
  mission.elapsedS += FRAME_S;
  if (settings.mode === "auto") mission.score += FRAME_S;
  if (mission.elapsedS >= missionS) {
    await link.reportEnd(mission.id, "time", Math.round(mission.score), mission.elapsedS);
  }
}

while (true) {
  const command = await link.poll();
  if (command) {
    follow(command);
    await link.acknowledge(command, settings, mission?.elapsedS);
  }
  if (link.controllerQuiet && settings !== SAFE_SETTINGS) {
    settings = SAFE_SETTINGS;
    console.log("The controller is quiet: safe state.");
  }
  if (mission && mission.elapsedS < missionS) await playFrame();
  await sleep(1000 * FRAME_S);
}
