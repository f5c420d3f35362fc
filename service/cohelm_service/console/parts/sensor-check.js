// Proof that data is arriving: the signals themselves, each check, and each stream's figures.

import { ecgChart } from "../charts/ecg.js";
import { gazeChart } from "../charts/gaze.js";
import { html } from "../dom.js";
import { fixed, NOTHING, percent, withUnit } from "../format.js";
import { live } from "../live.js";
import { peek } from "../replies.js";
import { empty, message, panel, quiet, table, verdict } from "./widgets.js";

const IS_GOOD = { pass: true, fail: false, standby: null };
const SILENT_AFTER_S = 2;
const ON_STANDBY = "It shows as soon as samples arrive.";

const isUsed = (role) => !live.study?.without?.includes(role);

export const sensorsInUse = () => live.status.task.sensors.filter(isUsed);

export function findings() {
  const unused = live.status.task.sensors.filter((role) => !isUsed(role));
  return peek(`sensors?${new URLSearchParams(unused.map((role) => ["without", role]))}`, { isLive: true });
}

export function signals({ heart, gaze }) {
  const pulse = heart && `${withUnit(heart.hr_bpm, 0, "bpm")} · ▼ beat · × rejected (${percent(heart.rejected_share)})`;
  const sensors = sensorsInUse();
  return html(
    "div",
    { class: "signals" },
    sensors.includes("heart") &&
      panel("Heart", { aside: quiet(pulse) }, heart ? ecgChart(heart) : empty("No ECG", ON_STANDBY)),
    sensors.includes("gaze") &&
      panel(
        "Gaze",
        { aside: quiet(gaze && `${percent(gaze.valid_share)} valid`) },
        gaze ? gazeChart(gaze) : empty("No gaze", ON_STANDBY),
      ),
  );
}

export function checks({ checks }) {
  const line = (check) =>
    html(
      "li",
      {},
      verdict(IS_GOOD[check.verdict], html("strong", {}, check.title)),
      html(
        "span",
        { class: "quiet" },
        `${check.detail} `,
        check.verdict === "fail" && html("strong", { class: "remedy" }, message(check.remedy ?? "")),
      ),
    );
  return panel("Checks", {}, html("ul", { id: "checks" }, checks.map(line)));
}

export function streamFigures({ streams }, unused) {
  const rate = ({ measured_hz, nominal_hz }) =>
    nominal_hz ? `${fixed(measured_hz, 0)} of ${nominal_hz} Hz` : withUnit(measured_hz, 1, "Hz");
  const ifFound = (cell) => (stream) => (stream.name ? cell(stream) : NOTHING);
  const columns = [
    ["Role", ({ role }) => role],
    ["Stream", ({ name, host }) => (name ? [name, quiet(` on ${host}`)] : verdict(false, "not found"))],
    ["Rate", ifFound(rate), "figure"],
    ["Last sample", ifFound(({ age_s }) => withUnit(age_s, 1, "s ago")), "figure"],
    ["Recent gaps", ifFound(({ gaps }) => gaps), "figure"],
    ["Clock offset", ifFound(({ offset_s }) => withUnit(1000 * Math.abs(offset_s), 1, "ms")), "figure"],
    ["Samples", ifFound(({ samples }) => samples.toLocaleString("en")), "figure"],
  ];
  const aside = quiet(unused.length > 0 && `Not used: ${unused.map(({ name }) => name).join(", ")}`);
  return panel("Streams", { aside }, table("stream-figures", columns, streams));
}

/** One line for each stream and the link, for the side of a running mission. */
export function streamSummary({ streams, game, phase, task }) {
  const lines = streams.roles
    .filter(({ role }) => isUsed(role))
    .map(({ role, stream, silent_s }) => {
      if (!stream) return [role, false, "not found"];
      if (silent_s !== null && silent_s < SILENT_AFTER_S) return [role, true, "live"];
      if (!task.sensors.includes(role) && phase !== "mission") return [role, true, "ready"];
      return [role, phase === "idle" ? null : false, "silent"];
    });
  lines.push(["game link", game.connected, game.connected ? "live" : "no game"]);
  const columns = [
    ["Stream", ([name]) => name],
    ["State", ([, isGood, state]) => verdict(isGood, state), "figure"],
  ];
  return panel("Streams", { class: "headless" }, table("streams", columns, lines));
}
