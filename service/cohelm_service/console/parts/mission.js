// The running mission, or else the last one.

import { beliefChart, beliefLegend } from "../charts/belief.js";
import { measuredChart } from "../charts/measured.js";
import { html } from "../dom.js";
import { actionName, fixed } from "../format.js";
import { live } from "../live.js";
import { blindingButton } from "./blinding.js";
import { driversPanel } from "./drivers.js";
import { sensorsInUse, streamSummary } from "./sensor-check.js";
import { panel, quiet, table, tiles, verdict } from "./widgets.js";

const DECISIONS_SHOWN = 3;

function score() {
  const { mission } = live.status;
  return Math.max(mission.score, live.decisions.at(-1)?.score ?? 0);
}

export function missionTiles(...more) {
  const { mission } = live.status;
  const last = live.decisions.at(-1);
  const answer = live.answer?.mission === mission.id ? live.answer : last?.acknowledgement;
  const applied = (answer?.seq >= (last?.seq ?? 0) ? answer : last)?.applied;
  // A decision is heard of before the next poll tells of it.
  const sent = last?.window > (mission.window ?? -1) ? last.action : mission.action;
  const isIgnored = applied && !mission.end && sent === mission.action && sent !== actionName(applied);
  return tiles(
    ["belief", "Belief (1 is performant)", fixed(last ? last.belief : mission.belief, 2)],
    ["action", mission.override ? "Sent, held by you" : "Sent", sent],
    ["applied", isIgnored ? verdict(false, "The game still applies") : "Applied by the game", actionName(applied)],
    ["score", "Score", String(score())],
    ...more,
  );
}

export function beliefPanel(horizon) {
  const task = { ...live.status.task, horizon };
  return panel("Belief", { aside: beliefLegend(task), class: "grow" }, beliefChart(task, live.decisions));
}

export const evidencePanel = () => driversPanel(live.status.mission.id, live.decisions, live.decisions.at(-1));

export const imposedBy = ({ overridden, fallback, answer }) =>
  (overridden && "override") || (fallback && "fallback") || (answer && "answer");

export function describeChance(decision) {
  const { probability, probabilities, action } = decision;
  return imposedBy(decision) || fixed(probability ?? probabilities?.[action], 2);
}

export function latestDecisions() {
  const columns = [
    ["Window", ({ window }) => window],
    ["Applied", ({ applied }) => actionName(applied), "whole"],
    ["Evidence", ({ evidence }) => fixed(evidence, 2), "figure"],
    ["Belief", ({ belief }) => fixed(belief, 2), "figure"],
    ["Sent", ({ action }) => action, "whole"],
    ["Probability", describeChance, "figure"],
    [
      "Game's answer",
      ({ acknowledgement }) => (acknowledgement ? actionName(acknowledgement.applied) : "none yet"),
      "whole",
    ],
  ];
  const rows = live.decisions.slice(-DECISIONS_SHOWN).reverse();
  return html(
    "section",
    { class: "panel latest", "aria-label": "Latest decisions" },
    table("decisions", columns, rows),
  );
}

export function openMission(horizon) {
  const main = html("div", { class: "stack" }, beliefPanel(horizon), latestDecisions());
  const side = html("div", { class: "stack" }, evidencePanel(), streamSummary(live.status));
  return [missionTiles(), html("div", { class: "beside grow" }, main, side)];
}

/** A decision lists only the sensors that its bundle missed, so with no bundle it vouches for none. */
export const judgedSensors = () => (live.study?.bundle ? sensorsInUse() : []);

/** Only what tells that the mission is going well, and nothing of its condition. */
export function blindMission(horizon) {
  const { mission, task } = live.status;
  const sensors = judgedSensors().filter((name) => !live.study.session.attempt.without.includes(name));
  const measured = live.decisions.filter(({ missing }) => !missing.length).length;
  const why = html(
    "div",
    { class: "heading" },
    quiet("The belief and the actions are hidden: they would reveal the condition."),
    blindingButton(),
  );
  return [
    tiles(
      ["windows", "Windows decided", `${live.decisions.length} of ${horizon}`],
      sensors.length > 0 && ["measured", "Fully measured", String(measured)],
      ["score", "Score", String(score())],
      ["action", "At the helm", mission.override ? `You: ${mission.override}` : "The policy"],
    ),
    html(
      "div",
      { class: "beside grow" },
      panel("Score and measurement", {}, measuredChart({ ...task, horizon, sensors }, live.decisions), why),
      html("div", { class: "stack" }, streamSummary(live.status)),
    ),
  ];
}
