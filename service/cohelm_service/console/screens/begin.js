// Beginning a study from a template, in a folder that has none.

import { html } from "../dom.js";
import { bundleOption, capital } from "../format.js";
import { live, order, redraw } from "../live.js";
import { choice, field, form, heading, panel, tick, warnings } from "../parts/widgets.js";
import { needAll } from "../replies.js";

const DRY_RUN_S = 60;
const chosen = { template: null, bundle: null };

async function begin(data) {
  const isDryRun = data.has("dry-run");
  await order("study", {
    template: data.get("template"),
    title: data.get("title").trim() || null,
    bundle: data.get("bundle") || null,
    participants: Number(data.get("participants")),
    consent_version: data.get("consent_version"),
    pilot: data.has("pilot") || isDryRun,
    blinded: data.has("blinded"),
    longest_s: isDryRun ? DRY_RUN_S : null,
  });
  if (live.study) location.hash = "#/run";
}

function remember({ target }) {
  if (target.name in chosen) chosen[target.name] = target.value;
  redraw();
}

export function beginScreen() {
  const [templates, catalog] = needAll("study/templates", "bundles");
  const bundles = catalog.bundles.filter(({ fault }) => !fault);
  const template = templates.find(({ name }) => name === chosen.template) ?? templates[0];
  const bundle =
    bundles.find(({ name }) => name === chosen.bundle) ?? bundles.find((each) => each.default) ?? bundles[0];
  const card = ({ name, description }) =>
    tick(
      "template",
      html("strong", {}, capital(name)),
      { type: "radio", value: name, checked: name === template.name },
      description,
    );
  const caution =
    "This bundle was trained on simulated players, so it may only run a pilot. Collect missions first, and train on them.";
  const protocol = panel(
    "Protocol",
    {},
    html("fieldset", { class: "cards", "aria-label": "Template" }, templates.map(card)),
    template.needs_bundle && [
      field(
        "Bundle",
        choice("bundle", bundles.map(bundleOption), bundle?.name),
        "The trained controller that the adaptive conditions use.",
      ),
      warnings(bundle?.simulated ? [caution] : []),
    ],
  );
  const details = panel(
    "This study",
    {},
    field("Title", html("input", { name: "title", maxlength: 200, placeholder: "The template's own" })),
    html(
      "div",
      { class: "halves" },
      field(
        "Participants planned",
        html("input", { name: "participants", type: "number", min: 1, max: 10000, value: 24, required: true }),
      ),
      field(
        "Consent form's version",
        html("input", { name: "consent_version", value: "1", maxlength: 100, required: true }),
      ),
    ),
    tick("blinded", "Blinded", { checked: true }, "Hides each block's condition from you and from the participant."),
    tick("pilot", "Pilot", {}, "Marks all of its data as a pilot's."),
    tick(
      "dry-run",
      "Dry run",
      {},
      `A pilot in which no step lasts over ${DRY_RUN_S} s, to learn the console. It uses up this folder.`,
    ),
  );
  const submit = html(
    "div",
    { class: "heading" },
    html(
      "small",
      {},
      "The study is frozen as it begins. For a protocol of your own, see ",
      html("code", {}, "cohelm study new"),
      ".",
    ),
    html("button", { id: "begin", class: "primary large" }, "Begin the study"),
  );
  return html(
    "div",
    { id: "begin-study", class: "stack page", oninput: remember },
    heading("Begin a study", "A data folder holds one study."),
    form(null, begin, html("div", { class: "halves" }, protocol, details), submit),
  );
}
