// Everyone who has been enrolled.

import { shareBar } from "../charts/plot.js";
import { html } from "../dom.js";
import { counted, dayAndTime, NOTHING, placeOf } from "../format.js";
import { live } from "../live.js";
import { Pager } from "../parts/paging.js";
import { empty, heading, link, quiet, table } from "../parts/widgets.js";
import { need } from "../replies.js";
import { dossierScreen, standingOf } from "./dossier.js";

const pager = new Pager(({ code, standing, pilot }) => `${code} ${standing} ${pilot ? "pilot" : ""}`);

export default function participantsScreen(code) {
  if (code) return dossierScreen(code);
  const people = need("study/participants");
  if (!people.length)
    return empty(
      "Nobody is enrolled yet",
      "Participants are codes, and consent is their first step.",
      link("Open the first session", "run"),
    );
  const ifKept = (cell) => (person) => (person.standing === "withdrawn" ? NOTHING : cell(person));
  const columns = [
    ["Code", ({ code }) => link(code, "participants", code)],
    ["Standing", standingOf, "whole"],
    ["Order", placeOf, "whole"],
    !live.study.blinded && ["Conditions", ifKept(({ conditions }) => conditions?.join(" → "))],
    ["Enrolled", ifKept(({ enrolled_at }) => dayAndTime(enrolled_at)), "whole"],
    [
      "Consent",
      ifKept(({ consent_version }) => (consent_version ? `version ${consent_version}` : quiet("not given"))),
      "whole",
    ],
    [
      "Steps",
      ifKept(({ steps_passed, steps }) =>
        html("span", { class: "level" }, html("span", {}, `${steps_passed}/${steps}`), shareBar(steps_passed / steps)),
      ),
    ],
    ["Counted missions", ifKept(({ missions_counted }) => missions_counted), "figure"],
  ];
  const tally = `${counted(people.length, "code")} given. ${live.study.finished} of ${live.study.planned} planned have finished.`;
  return [
    heading("Participants", tally, pager.searchBox("Find a code or standing")),
    pager.view(people.toReversed(), (rows) => table("participants", columns, rows)),
  ];
}
