// Which screen the address asks for. Its script is fetched first, and the others once it shows.

import { Refusal } from "./api.js";
import { live, redraw } from "./live.js";
import { Pending } from "./replies.js";

const TABS = [
  { name: "run", title: "Run" },
  { name: "sensors", title: "Sensors" },
  { name: "participants", title: "Participants", needsStudy: true },
  { name: "study", title: "Study" },
  { name: "missions", title: "Missions" },
  { name: "model", title: "Model" },
  { name: "training", title: "Training" },
];
const FILES = ["single-mission", "enrol", "session", ...TABS.slice(1).map(({ name }) => name)];
const LOAD_OTHERS_AFTER_MS = 100;

/** By file: its default export, a refusal, or null while it loads. */
const views = new Map();

function load(file) {
  if (views.has(file)) return;
  views.set(file, null);
  import(`./screens/${file}.js`)
    .then((module) => views.set(file, module.default))
    .catch((error) => {
      views.set(file, new Refusal(0, "This screen could not be loaded. Reload the page."));
      reportError(error);
    })
    .then(redraw);
}

export const tabs = () => TABS.filter(({ needsStudy }) => live.study || !needsStudy);

/** Run is whatever the operator has to do now. */
function fileOf(tab) {
  if (tab !== "run") return tab;
  if (!live.study) return "single-mission";
  return live.study.session ? "session" : "enrol";
}

export function viewOf(tab) {
  const file = fileOf(tab);
  load(file);
  const view = views.get(file);
  if (!view) throw new Pending();
  if (view instanceof Refusal) throw view;
  // Now and not on demand, when the daemon might be down.
  if (views.size < FILES.length) setTimeout(() => FILES.forEach(load), LOAD_OTHERS_AFTER_MS);
  return view;
}
