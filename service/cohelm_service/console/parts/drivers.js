// The features that moved a window's evidence most.

import { signedBar } from "../charts/plot.js";
import { html } from "../dom.js";
import { brief, fixed } from "../format.js";
import { latest } from "../replies.js";
import { panel, quiet, table } from "./widgets.js";

/** Bars share one scale until a contribution outgrows it, so that windows can be compared. */
const USUAL_REACH = 0.08;

export function driversPanel(mission, decisions, wanted, shown = 5) {
  const isClassified = wanted?.evidence != null;
  const { value, refusal } = isClassified
    ? latest(`missions/${mission}/drivers?window=${wanted.window}`, { slot: `drivers of ${mission}` })
    : {};
  const explained = value?.[0];
  // The evidence waits for its drivers, so that the two are always of one window.
  const decision = decisions.find(({ window }) => window === explained?.window) ?? wanted;
  const aside = html("strong", { id: "evidence" }, fixed(decision?.evidence, 2));
  const largest = explained?.drivers.slice(0, shown) ?? [];
  const reach = Math.max(USUAL_REACH, ...largest.map(({ contribution }) => Math.abs(contribution)));
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`;
  const columns = [
    ["Driven by", ({ title }) => html("span", { title }, title), "clipped"],
    ["Value", ({ value }) => value !== null && brief(value), "figure"],
    ["", ({ contribution }) => signedBar(contribution / reach)],
    ["Push", ({ contribution }) => signed(contribution), "figure"],
  ];
  const body = largest.length
    ? table("drivers", columns, largest)
    : html("p", {}, quiet(refusal?.message ?? whyNone(decision)));
  return panel("Evidence", { aside, class: "drivers" }, body, html("p", { class: "poor" }, describeDoubts(decision)));
}

function whyNone(decision) {
  if (!decision) return "What drove the evidence shows after the first window.";
  if (decision.belief === null) return "Without a bundle nothing is classified.";
  return decision.evidence === null && "This window could not be measured, so the belief was only predicted.";
}

function describeDoubts(decision) {
  const lists = [
    ["Not measured", decision?.missing],
    ["Unlike the training data", decision?.doubted],
  ];
  return lists
    .filter(([, names]) => names?.length)
    .map(([title, names]) => `${title}: ${names.join(", ")}.`)
    .join(" ");
}
