// All that is kept on one participant, and the two ways of taking them out of the study.

import { post } from "../api.js";
import { html } from "../dom.js";
import { capital, dayAndTime, fixed, placeOf } from "../format.js";
import { attemptsPanel } from "../parts/attempts.js";
import { restsTable } from "../parts/baselines.js";
import { dataCheck, recordingsPanel } from "../parts/data-check.js";
import { addNote, deviationsPanel } from "../parts/deviations.js";
import { ask, openDialog, reasonField } from "../parts/dialog.js";
import { paperButton } from "../parts/paper.js";
import { button, empty, field, heading, panel, quiet, table, verdict, warnings } from "../parts/widgets.js";
import { order } from "../live.js";
import { need } from "../replies.js";

const OUT_OF_REACH =
  "Paper, other programs' recordings, and copies or tables that were made by hand elsewhere are for you to destroy.";

export function standingOf({ standing, erasure_pending }) {
  if (erasure_pending) return verdict(false, "Erasure unfinished");
  if (standing === "active") return html("strong", {}, "▶ In session");
  return standing === "finished" ? verdict(true, "Finished") : quiet(`× ${capital(standing)}`);
}

export function dossierScreen(code) {
  const check = dataCheck(code);
  const person = need(`study/participants/${code}`);
  if (person.standing === "withdrawn") return stub(person);
  const consent = person.consented_at
    ? `consent version ${person.consent_version}, ${dayAndTime(person.consented_at)}`
    : "no consent yet";
  return [
    heading(
      code,
      [standingOf(person), ` · ${placeOf(person)} · ${consent}`],
      button("Add a note…", () => addNote(code)),
      button("Verify and back up", () => order(`study/participants/${code}/verify`)),
      person.standing !== "excluded" && button("Exclude…", () => exclude(code)),
      button("Withdraw…", () => withdraw(code), { class: "danger" }),
    ),
    warnings(person.exclusion ? [`Excluded: ${person.exclusion}`] : []),
    html("div", { class: "halves top" }, attemptsPanel(person), formsPanel(person)),
    deviationsPanel(person.deviations),
    person.rests.length > 0 && panel("Baselines", {}, restsTable(person.rests)),
    check?.recordings.length > 0 && recordingsPanel(check),
  ];
}

function stub({ code, to_see_to }) {
  const { erasure_pending } = need("study/participants").find((person) => person.code === code);
  if (!erasure_pending) {
    const advice = `Their data is erased, but for the code and its place in the schedule. ${OUT_OF_REACH}`;
    return empty(`${code} has withdrawn`, advice, warnings(to_see_to));
  }
  const again = button("Finish the erasure…", () => withdraw(code), { class: "danger" });
  return empty(`Some of ${code}'s data is left`, "Connect the backup drive, and close their files.", warnings(to_see_to), again);
}

function formsPanel(person) {
  const answerOf = (slot) =>
    person.answers.findLast(({ step, attempt }) => step === slot.step && attempt === slot.attempt);
  const state = (slot) => {
    const answer = answerOf(slot);
    return answer
      ? verdict(true, `On ${answer.source}`)
      : slot.reached
        ? verdict(false, "Missing")
        : verdict(null, "To come");
  };
  const columns = [
    ["Form", ({ title, block, step }) => (block ? `Block ${block}: ${title}` : [title, quiet(` (${step})`)])],
    ["Answered", state, "whole"],
    ["Score", (slot) => fixed(answerOf(slot)?.scores?.overall, 1), "figure"],
    ["", (slot) => slot.reached && paperButton(person, slot), "figure"],
  ];
  return panel("Forms", {}, table("answers", columns, person.forms));
}

function exclude(code) {
  ask({
    title: `Exclude ${code}?`,
    text: "Their session ends. Their data is kept but not analysed, and the next participant inherits their row.",
    fields: reasonField(),
    confirm: "Exclude",
    danger: true,
    act: (data) => post(`study/participants/${code}/exclude`, { reason: data.get("reason") }),
  });
}

function withdraw(code) {
  ask({
    title: `Withdraw ${code} and erase their data?`,
    text: "Their recordings, answers and notes are erased, in the backup too. Nothing can undo this. The next participant inherits their row.",
    fields: field(`Type ${code} to confirm`, html("input", { name: "confirm", required: true })),
    confirm: "Erase for good",
    danger: true,
    act: async (data) =>
      showErasure(await post(`study/participants/${code}/withdraw`, { confirm: data.get("confirm").trim() })),
  });
}

function showErasure({ participant, erased, remaining }) {
  const title = remaining.length ? `Some of ${participant}'s data is left to you` : `${participant} is erased`;
  const list = html(
    "details",
    {},
    html("summary", {}, `What was erased (${erased.length})`),
    html(
      "ul",
      { class: "text" },
      erased.map((each) => html("li", {}, each)),
    ),
  );
  openDialog(title, (close) =>
    html(
      "div",
      { class: "stack" },
      html("h1", {}, title),
      warnings(remaining),
      html("p", {}, OUT_OF_REACH),
      list,
      html("div", { class: "buttons" }, button("Close", close, { class: "primary" })),
    ),
  );
}
