// Notes, and the list of all that did not go as planned.

import { post } from "../api.js";
import { html } from "../dom.js";
import { capital, dayAndTime } from "../format.js";
import { ask } from "./dialog.js";
import { field, link, panel, quiet, table } from "./widgets.js";

export function addNote(code) {
  const text = html("textarea", { name: "text", rows: 4, required: true, maxlength: 2000 });
  ask({
    title: `Add a note on ${code}`,
    fields: field("Note", text, "It is kept with the time and the step, and cannot be edited. Write no names."),
    confirm: "Save the note",
    act: (data) => post(`study/participants/${code}/notes`, { text: data.get("text") }),
  });
}

/** The newest comes first. */
export function deviationsPanel(deviations, { withPeople = false, aside } = {}) {
  const columns = [
    ["When", ({ at }) => dayAndTime(at), "whole"],
    withPeople && ["Who", ({ participant }) => participant && link(participant, "participants", participant)],
    ["Step", ({ step }) => step, "whole"],
    ["Kind", ({ kind }) => html("strong", {}, capital(kind.replaceAll("-", " "))), "whole"],
    ["What", ({ text }) => text, "text rest"],
  ];
  const none = html("p", {}, quiet("None so far. Notes, stops, redos, skips and overrides are listed here."));
  return panel(
    "Notes and deviations",
    { aside },
    deviations.length ? table("deviations", columns, deviations.toReversed()) : none,
  );
}
