// Showing the daemon's status and a mission's decisions.

import { drawChart, legend } from "./chart.js";
import { byId, fixed, html, minutes, show } from "./dom.js";

const DECISIONS_SHOWN = 5;
const SILENT_AFTER_S = 2;
const PHASES = { idle: "Idle", rest: "Resting", mission: "Mission running" };
const nameOf = (settings) => Object.values(settings).join("-");

export function showOffline(reason) {
  byId("phase").dataset.phase = "offline";
  show("phase", "Not connected");
  show("alerts", html("li", {}, reason));
}

export function showStatus(status) {
  byId("phase").dataset.phase = status.phase;
  show("phase", PHASES[status.phase]);
  show("alerts", ...status.alerts.map((alert) => html("li", {}, alert)));
  showMission(status);
  showStreams(status);
  show("baseline", describeBaseline(status));
  const earlier = status.earlier_baselines.filter(({ usable }) => usable).map(describeLevels);
  show("earlier", earlier.length ? `Earlier rests: ${earlier.join("; ")}.` : "");
  show("take-baseline", status.baseline ? "Repeat rest" : "Take baseline");
}

function showMission({ mission, task, streams }) {
  const simulated = [
    streams.roles.some((role) => role.simulated) && "Simulated streams",
    mission?.bundle_simulated && "Bundle trained on simulated players",
  ].filter(Boolean);
  byId("simulated").hidden = !simulated.length;
  show("simulated", simulated.join(" · "));
  if (!mission) return;

  const ending = mission.end && `ended: ${mission.end}`;
  show("caption", [mission.id, mission.participant, mission.policy, ending].filter(Boolean).join(" · "));
  show("belief", fixed(mission.belief, 2));
  show("action-title", mission.override ? "Action, held by the operator" : "Action");
  show("action", mission.action);
  show("score", String(mission.score));
  show("clock", `${minutes(mission.elapsed_s)} / ${minutes(task.horizon * task.window_s)}`);
}

function describeBaseline({ baseline, rest_progress, task, phase }) {
  if (rest_progress !== null) return `Resting: ${Math.round(rest_progress * task.rest_s)} of ${task.rest_s} s measured.`;
  if (phase === "mission") return "";
  if (!baseline) return "No baseline for the next mission yet.";
  return `Baseline: ${describeLevels(baseline)}.`;
}

function describeLevels({ levels }) {
  return `${fixed(levels.hr_bpm, 0)} bpm, SDNN ${fixed(levels.sdnn_ms, 0)} ms`;
}

function showStreams({ streams, game, phase }) {
  const row = (name, detail, isGood, state) =>
    html(
      "tr",
      {},
      html("td", {}, name),
      html("td", { class: "quiet" }, detail),
      html("td", { class: isGood ? "good" : "poor" }, `${isGood ? "●" : "○"} ${state}`),
    );
  const rows = streams.roles.map(({ role, stream, device, silent_s }) => {
    if (!stream) return row(role, "", false, "not found");
    const isLive = silent_s !== null && silent_s < SILENT_AFTER_S;
    if (!device && phase !== "mission") return row(role, "game", true, "ready");
    const rate = stream.rate_hz ? `, ${stream.rate_hz}\u00a0Hz` : "";
    const detail = device ? stream.name + rate : "game";
    return row(role, detail, isLive, isLive ? "live" : "silent");
  });
  const link = game.address.replace("tcp://", "").replace(/#.*/, ", encrypted");
  show("streams", ...rows, row("game link", link, game.connected, game.connected ? "live" : "no game"));
  const unused = streams.unused.map(({ name }) => name).join(", ");
  show("unused", unused && `Not used: ${unused}`);
}

function describeChance({ overridden, fallback, probabilities, action }) {
  if (overridden) return "override";
  return fallback ? "fallback" : fixed(probabilities[action], 2);
}

export function showDecisions(task, decisions) {
  drawChart(byId("chart"), task, decisions);
  show("legend", legend(task));
  const cell = (text) => html("td", {}, text);
  const figure = (text) => html("td", { class: "figure" }, text);
  const rows = decisions.slice(-DECISIONS_SHOWN).reverse().map((decision) =>
    html(
      "tr",
      {},
      cell(String(decision.window)),
      cell(nameOf(decision.applied)),
      figure(fixed(decision.measures.hr_bpm, 0)),
      figure(fixed(decision.evidence, 2)),
      figure(fixed(decision.belief, 2)),
      cell(decision.action),
      figure(describeChance(decision)),
      cell(decision.acknowledgement ? nameOf(decision.acknowledgement.applied) : "none yet"),
    ),
  );
  show("decisions", ...rows);
}
