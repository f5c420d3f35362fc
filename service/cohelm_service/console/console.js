// The console keeps no state of its own: reloading or closing it changes nothing.

import { events, get, Refusal } from "./api.js";
import { enableControls, setUpControls } from "./controls.js";
import { byId } from "./dom.js";
import { showDecisions, showOffline, showStatus } from "./views.js";

const STATUS_EVERY_MS = 500;
const RETRY_MS = 1000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let task = null;
let decisions = [];

function takeStatus(status) {
  showStatus(status);
  enableControls(status);
}

function redraw() {
  if (task) showDecisions(task, decisions);
}

async function followStatus() {
  const status = await get("status");
  if (!task) {
    await setUpControls(status.task, takeStatus);
    task = status.task;
    redraw();
  }
  takeStatus(status);
  await pause(STATUS_EVERY_MS);
}

async function followJournal() {
  for await (const entry of events()) {
    if (entry === null) {
      decisions = await get("decisions");
    } else if (entry.event === "started") {
      decisions = [];
    } else if (entry.event === "decision" && decisions.every(({ window }) => window < entry.window)) {
      decisions.push(entry);
      get("status").then(takeStatus, () => {});
    } else if (entry.event === "acknowledged") {
      const answered = decisions.find(({ seq }) => seq === entry.seq);
      if (answered) answered.acknowledgement ??= entry;
    }
    redraw();
  }
}

async function keepAt(follow) {
  for (;;) {
    try {
      await follow();
    } catch (error) {
      // A failed fetch is a TypeError.
      if (!(error instanceof Refusal || error instanceof TypeError)) reportError(error);
      showOffline(error instanceof Refusal ? error.message : "The daemon does not answer. Trying again.");
      await pause(RETRY_MS);
    }
  }
}

new ResizeObserver(redraw).observe(byId("chart"));
keepAt(followStatus);
keepAt(followJournal);
