// Whether a participant's data is whole, asked while they are still in the room.

import { html } from "../dom.js";
import { capital, counted, dayAndTime, minutes, NOTHING, withUnit } from "../format.js";
import { peek } from "../replies.js";
import { paperButton } from "./paper.js";
import { panel, table, tiles, verdict } from "./widgets.js";

export const dataCheck = (code) => peek(`study/participants/${code}/check`);

export function checkTiles({ recordings, missing_forms, verified_at, backup, backup_verified }) {
  const found = recordings.filter((each) => each.found).length;
  const copy = backup
    ? verdict(verified_at && backup_verified, backup_verified ? "Verified" : "Not yet")
    : verdict(null, "None set");
  return tiles(
    ["files", "Recordings on disk", verdict(found === recordings.length, `${found} of ${recordings.length}`)],
    [
      "forms",
      "Forms",
      verdict(!missing_forms.length, missing_forms.length ? `${missing_forms.length} missing` : "All in"),
    ],
    ["checksums", "Checksums", verdict(verified_at && true, verified_at ? "Taken" : "Not yet")],
    ["backup", "Backup copy", copy],
  );
}

export function missingForms(dossier) {
  const missing = dossier.forms.filter(({ reached, answered }) => reached && !answered);
  const columns = [
    ["Form", ({ title, block }) => verdict(false, block ? `Block ${block}: ${title}` : title)],
    ["", (slot) => paperButton(dossier, slot), "figure"],
  ];
  return (
    missing.length > 0 &&
    panel("Forms still to type in", { class: "headless" }, table("missing-forms", columns, missing))
  );
}

export function recordingsPanel({ recordings, verified_at }) {
  const outcome = ({ outcome, counts, kind }) =>
    verdict(outcome === "complete", capital(outcome), counts && (kind === "rest" ? ", used" : ", counts"));
  function size({ found, bytes }) {
    if (!found) return verdict(false, "missing");
    return bytes === null ? "on disk" : withUnit(bytes / 1e6, 1, "MB");
  }
  function gaps(recording) {
    const lost = Object.entries(recording.gaps).filter(([, windows]) => windows);
    return lost.length
      ? verdict(false, lost.map(([sensor, windows]) => `${sensor}: ${counted(windows, "window")}`).join(", "))
      : "none";
  }
  const columns = [
    ["Step", ({ step, number }) => step + (number > 1 ? `, try ${number}` : ""), "whole"],
    ["Outcome", outcome, "whole"],
    ["Length", ({ duration_s, planned_s }) => `${minutes(duration_s)} of ${minutes(planned_s)}`, "figure"],
    ["Gaps", gaps],
    ["File", size, "figure"],
    ["SHA-256", ({ sha256 }) => (sha256 ? html("code", { title: sha256 }, sha256.slice(0, 10)) : NOTHING), "figure"],
  ];
  const aside = html("span", { class: "quiet" }, verified_at && `Verified ${dayAndTime(verified_at)}`);
  return panel("Recordings", { aside }, table("recordings", columns, recordings));
}
