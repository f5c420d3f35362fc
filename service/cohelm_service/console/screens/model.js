// Whether the controller behaves, over the latest missions, like one that reads people.

import { shareBar, signedBar } from "../charts/plot.js";
import { html } from "../dom.js";
import { brief, counted, fixed, percent } from "../format.js";
import { live } from "../live.js";
import { blindingButton, hiddenByBlinding } from "../parts/blinding.js";
import { empty, heading, link, panel, quiet, table, verdict, warnings } from "../parts/widgets.js";
import { need } from "../replies.js";

const DRIFT_REACH_SD = 2;

const share = (value) => html("span", { class: "level" }, html("span", {}, percent(value)), shareBar(value));

export default function modelScreen() {
  if (live.status.blinded) return hiddenByBlinding("The shares of labels and actions");
  const bundles = need("health");
  if (!bundles.length)
    return empty(
      "Nothing to judge yet",
      "After the first missions, this shows whether the classifiers and policies tell people apart.",
      link("Run a mission", "run"),
    );
  return bundles
    .toReversed()
    .map((health, index) => [
      heading(
        health.bundle ? `Health of ${health.bundle}` : "Missions without a bundle",
        `Over the latest ${counted(health.missions, "mission")}, ${counted(health.windows, "window")}.`,
        !index && blindingButton(),
      ),
      health.warnings.length
        ? warnings(health.warnings)
        : html("p", { class: "done" }, verdict(true, "No warning so far.")),
      policies(health),
      html("div", { class: "halves top" }, labels(health), features(health)),
    ]);
}

function policies({ policies }) {
  const judge = ({ adaptive, constant }) =>
    adaptive && constant ? verdict(false, "In effect constant") : quiet(adaptive ? "adaptive" : "not adaptive");
  const columns = [
    ["Policy", ({ policy }) => html("strong", {}, policy), "whole"],
    ["Windows", ({ windows }) => windows, "figure"],
    ...Object.keys(live.status.task.actions).map((action) => [action, ({ shares }) => share(shares[action] ?? 0)]),
    ["", judge, "figure"],
  ];
  return panel("Actions chosen", {}, table(null, columns, policies));
}

function labels({ labels }) {
  const names = [...new Set(labels.flatMap(({ shares }) => Object.keys(shares)))].sort((one, other) => one - other);
  const columns = [
    ["Under", ({ situation }) => situation, "whole"],
    ["Windows", ({ windows }) => windows, "figure"],
    ...names.map((name) => [`Label ${name}`, ({ shares }) => share(shares[name] ?? 0)]),
    ["Mean evidence", ({ mean_evidence }) => fixed(mean_evidence, 2), "figure"],
  ];
  const body = labels.length ? table(null, columns, labels) : html("p", {}, quiet("No window was classified."));
  return panel("Labels given", { aside: quiet("A higher label is more performant.") }, body);
}

function features({ features }) {
  const columns = [
    ["Feature", ({ feature, title }) => html("span", { title: feature }, title)],
    ["Measured", ({ measured_share }) => percent(measured_share), "figure"],
    ["Unlike training", ({ doubted_share }) => percent(doubted_share), "figure"],
    ["Mean", ({ mean }) => brief(mean), "figure"],
    ["Drift, SD", ({ drift_sd }) => fixed(drift_sd, 2), "figure"],
    ["", ({ drift_sd }) => drift_sd !== null && signedBar(drift_sd / DRIFT_REACH_SD), "fifth"],
  ];
  return panel(
    "Features",
    { aside: quiet("Drift is the later half minus the earlier.") },
    table(null, columns, features),
  );
}
