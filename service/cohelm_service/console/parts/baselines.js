// A person's rests side by side, so that an odd one stands out.

import { shareBar } from "../charts/plot.js";
import { html } from "../dom.js";
import { capital, fixed, timeOfDay } from "../format.js";
import { table, verdict } from "./widgets.js";

const LEVELS = { hr_bpm: "Heart rate, bpm", sdnn_ms: "SDNN, ms" };

export function describeLevels({ levels }) {
  return "hr_bpm" in levels ? `${fixed(levels.hr_bpm, 0)} bpm, SDNN ${fixed(levels.sdnn_ms, 0)} ms` : "taken";
}

const partOf = (block) => (block ? `Block ${block}` : "Practice");

/** `action` may give a rest a button. */
export function restsTable(rests, action = () => null) {
  const measured = rests.flatMap(({ baseline }) => Object.keys(baseline?.levels ?? {}));
  const usual = Object.keys(LEVELS).filter((name) => measured.includes(name));
  const names = usual.length ? usual : [...new Set(measured)];
  function levelColumn(name) {
    const level = ({ baseline }) => baseline?.levels[name];
    const most = Math.max(...rests.map((rest) => level(rest) ?? 0));
    const cell = (rest) =>
      html(
        "span",
        { class: "level" },
        html("strong", {}, fixed(level(rest), usual.length ? 0 : 2)),
        shareBar(level(rest) / most || 0),
      );
    return [LEVELS[name] ?? name, cell, "fifth"];
  }
  const columns = [
    ["Rest", ({ block, number }) => partOf(block) + (number > 1 ? `, try ${number}` : ""), "whole"],
    ["At", ({ started_at }) => timeOfDay(started_at)],
    ...names.map(levelColumn),
    ["Verdict", judge],
    ["", (rest) => action(rest) || (rest.used && "used"), "figure"],
  ];
  return table("rests", columns, rests);
}

function judge({ outcome, baseline }) {
  if (outcome === "running") return verdict(null, "Running");
  if (!baseline) return verdict(false, capital(outcome));
  if (!baseline.usable) return verdict(false, "Too poor to use");
  return baseline.doubts.length ? verdict(false, baseline.doubts.join(" ")) : verdict(true, "No doubt");
}
