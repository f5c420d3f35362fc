// The study as a whole: what is frozen, the schedule, the blind, and every deviation.

import { html } from "../dom.js";
import { live } from "../live.js";
import { blindingButton } from "../parts/blinding.js";
import { deviationsPanel } from "../parts/deviations.js";
import { participantLink } from "../parts/participant-link.js";
import { facts, heading, panel, quiet, table, warnings } from "../parts/widgets.js";
import { needAll } from "../replies.js";
import { beginScreen } from "./begin.js";

export default function studyScreen() {
  const { study } = live;
  if (!study) return beginScreen();
  const [schedule, deviations] = needAll("study/schedule", "study/deviations");
  return [
    heading(study.title, `${study.finished} of ${study.planned} participants have finished.`, blindingButton()),
    html("div", { class: "beside top" }, schedulePanel(schedule), panel("Set-up", {}, setUp(study))),
    deviationsPanel(deviations, { withPeople: true }),
  ];
}

function setUp(study) {
  return facts(
    ["Bundle", study.bundle ?? "none"],
    ["Study's hash", html("code", { title: study.hash }, study.hash.slice(0, 12))],
    ["Consent form", `version ${study.consent_version}`],
    ["Languages", study.languages.join(", ")],
    ["Backup", study.backup ?? "none set"],
    ["Second screen", participantLink()],
  );
}

function schedulePanel({ order, rows, advice }) {
  const columns = [
    ["Row", ({ row }) => row + 1],
    ["Order of conditions", ({ conditions }) => conditions?.join(" → ") ?? quiet("hidden")],
    ["Held by", ({ participants }) => participants.join(", ") || quiet("nobody yet")],
    ["People", ({ participants }) => participants.length, "figure"],
  ];
  const aside = quiet(
    order === "williams"
      ? "A Williams square. A replacement inherits the row."
      : "Each participant gets a random order.",
  );
  return panel(
    "Schedule",
    { aside },
    rows.length > 0 && table("schedule", columns, rows),
    warnings(advice ? [advice] : []),
  );
}
