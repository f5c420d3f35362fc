// One participant's session: where it stands, and what the current step needs to show.

import { html } from "../dom.js";
import { capital, counted, placeOf } from "../format.js";
import { live } from "../live.js";
import { attemptsPanel } from "../parts/attempts.js";
import { restsTable } from "../parts/baselines.js";
import { blindingButton } from "../parts/blinding.js";
import { checkTiles, dataCheck, missingForms, recordingsPanel } from "../parts/data-check.js";
import { addNote, deviationsPanel } from "../parts/deviations.js";
import { blindMission, openMission } from "../parts/mission.js";
import { paperButton } from "../parts/paper.js";
import { isPageClosed, participantLink } from "../parts/participant-link.js";
import { checks, findings, signals, streamFigures } from "../parts/sensor-check.js";
import { stepHead, take } from "../parts/step-head.js";
import { stepList } from "../parts/step-list.js";
import { button, empty, link, panel, quiet, warnings } from "../parts/widgets.js";
import { peek } from "../replies.js";

const BODIES = { consent, sensors, rest, mission, form, check };
const UNSEEN = {
  briefing: "they see no instructions",
  rest: "they see no cross to rest on",
  mission: "they see the game only if it has a window of its own",
  form: "they cannot answer on screen",
};

export default function sessionScreen() {
  const { session } = live.study;
  const dossier = peek(`study/participants/${session.participant}`);
  const body = (BODIES[session.step.kind] ?? soFar)(session, dossier);
  const unseen = isPageClosed() && UNSEEN[session.step.kind];
  const notice = unseen && warnings([`The participant's page is not open, so ${unseen}.`]);
  const main = html("div", { class: "stack" }, stepHead(session), notice, html("div", { class: "stack grow" }, body));
  return html("div", { id: "session", class: "grow" }, main, rail(session));
}

function rail({ participant, steps, step }) {
  const place = steps.findIndex(({ id }) => id === step.id);
  return html(
    "aside",
    { class: "panel" },
    html(
      "div",
      { class: "head" },
      html("p", { class: "lead" }, link(participant, "participants", participant)),
      quiet(`Step ${place + 1} of ${steps.length}`),
    ),
    html("progress", { max: steps.length, value: place, "aria-label": "Steps passed" }),
    stepList(steps),
    html("p", {}, participantLink()),
    !live.study.blinded && blindingButton(),
    button("Add a note…", () => addNote(participant), { id: "add-note" }),
  );
}

function soFar(_, dossier) {
  return dossier && [dossier.attempts.length > 0 && attemptsPanel(dossier), deviationsPanel(dossier.deviations)];
}

function consent({ participant }, dossier) {
  const advice = `Nothing is recorded until you confirm that ${participant} has signed version ${live.study.consent_version} of the consent form. If they decline, withdraw them on their page.`;
  return html(
    "div",
    { class: "panel grow" },
    empty(
      "Consent comes first",
      advice,
      dossier && html("p", {}, link(participant, "participants", participant), `: ${placeOf(dossier)}`),
    ),
  );
}

function sensors() {
  const found = findings();
  return found && [signals(found), checks(found), streamFigures(found, live.status.streams.unused)];
}

function rest(session) {
  const { rests, acceptable, stage, next } = session;
  const found = stage !== "review" && findings();
  function useButton({ id }) {
    if (id === acceptable.at(-1)) return html("strong", { class: "under-review" }, "◀ to accept");
    return acceptable.includes(id) && button("Use this one", () => take(session, next, { baseline: id }));
  }
  const none = html("p", {}, quiet("This is their first rest. Later ones are compared with it here."));
  return [
    found && signals(found),
    panel(
      `Baselines of ${session.participant}`,
      {},
      rests.length ? restsTable(rests, (each) => stage === "review" && useButton(each)) : none,
    ),
  ];
}

function mission(session, dossier) {
  const { task, mission, blinded } = live.status;
  const { attempt, stage, step } = session;
  if (stage === "broken") {
    const account = `${capital(attempt.outcome)} after ${counted(attempt.windows, "window")}${attempt.reason ? `: ${attempt.reason}` : "."}`;
    return [warnings([account]), soFar(session, dossier)];
  }
  if (stage !== "running") return sensors()?.slice(0, 2);
  if (mission?.id !== attempt.id) return null;
  const horizon = step.duration_s ? Math.ceil(step.duration_s / task.window_s) : task.horizon;
  return blinded ? blindMission(horizon) : openMission(horizon);
}

function form(session, dossier) {
  const slot = dossier?.forms.findLast(({ step }) => step === session.step.id);
  const advice = html(
    "p",
    {},
    "The form is on the participant's page. The session moves on by itself when they send it.",
  );
  return [
    html("div", { class: "panel" }, html("div", { class: "heading" }, advice, slot && paperButton(dossier, slot))),
    soFar(session, dossier),
  ];
}

function check({ participant }, dossier) {
  const found = dataCheck(participant);
  return (
    found &&
    dossier && [checkTiles(found), missingForms(dossier), recordingsPanel(found), deviationsPanel(dossier.deviations)]
  );
}
