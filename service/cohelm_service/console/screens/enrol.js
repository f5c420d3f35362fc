// Between two sessions: how far the study is, and the next participant.

import { html } from "../dom.js";
import { live, order } from "../live.js";
import { participantLink } from "../parts/participant-link.js";
import { streamSummary } from "../parts/sensor-check.js";
import { choice, empty, field, form, heading, link, panel, quiet, tick, verdict } from "../parts/widgets.js";
import { peek } from "../replies.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
const languageName = (code) => (/^[a-z]{2,3}$/.test(code) ? LANGUAGES.of(code) : code);

export default function enrolScreen() {
  const { study } = live;
  if (study.simulated) {
    return empty(
      "This folder holds a rehearsal",
      "Its participants are simulated, and nobody can join them.",
      link("See the participants", "participants"),
    );
  }
  const last = peek("study/participants")?.at(-1);
  const enrol = (data) =>
    order("study/participants", { code: data.get("code"), language: data.get("language"), pilot: data.has("pilot") });
  const code = {
    id: `code-${study.next_code}`,
    name: "code",
    value: study.next_code,
    required: true,
    pattern: "[A-Za-z0-9]{1,32}",
    title: "Letters and digits",
  };
  const fields = [
    html(
      "div",
      { class: "halves" },
      field("Code", html("input", code), "Never a name. Keep the list of names on paper."),
      field(
        "Language",
        choice(
          "language",
          study.languages.map((each) => [each, languageName(each)]),
        ),
      ),
    ),
    !study.pilot &&
      tick("pilot", "Pilot participant", {}, "Takes no place in the schedule, and stays out of the analysis."),
    html("button", { id: "enrol", class: "primary large" }, "Open the session"),
    html("small", {}, "The first step is consent. Nothing is recorded before it."),
  ];
  const progress = html("progress", {
    max: study.planned,
    value: study.finished,
    "aria-label": "Participants finished",
  });
  return html(
    "div",
    { id: "between", class: "stack page" },
    heading(study.title, `${study.finished} of ${study.planned} participants have finished.`),
    progress,
    last?.standing === "finished" &&
      html(
        "p",
        { id: "finished", class: "done" },
        verdict(true, link(last.code, "participants", last.code), " has finished. The electrodes can come off."),
      ),
    html(
      "div",
      { id: "next-participant", class: "beside top" },
      panel("Next participant", {}, form(null, enrol, fields)),
      html(
        "div",
        { class: "stack" },
        panel(
          "Their screen",
          {},
          html("p", {}, participantLink()),
          quiet("Open it on the participant's monitor, and press F11."),
        ),
        streamSummary(live.status),
      ),
    ),
  );
}
