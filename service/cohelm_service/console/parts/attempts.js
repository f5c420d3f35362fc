// A participant's missions, with every try.

import { html } from "../dom.js";
import { capital, timeOfDay } from "../format.js";
import { live } from "../live.js";
import { link, panel, quiet, table, verdict } from "./widgets.js";

function judge({ outcome, counts, block }) {
  if (outcome === "running") return verdict(null, "Running");
  if (outcome !== "complete") return verdict(false, capital(outcome));
  return verdict(true, counts ? "Counts" : block ? "Complete, does not count" : "Practice");
}

export function attemptsPanel({ attempts }) {
  const name = ({ block, step, number }) => (block ? `Block ${block}` : step) + (number > 1 ? `, try ${number}` : "");
  const columns = [
    ["Mission", (each) => link(name(each), "missions", each.id), "whole"],
    ["At", ({ started_at }) => timeOfDay(started_at)],
    !live.study.blinded && ["Condition", ({ condition }) => condition],
    ["Outcome", judge],
    ["Windows", ({ windows }) => windows, "figure"],
    ["Score", ({ score }) => score, "figure"],
  ];
  return panel(
    "Missions",
    {},
    attempts.length ? table("attempts", columns, attempts) : html("p", {}, quiet("None yet.")),
  );
}
