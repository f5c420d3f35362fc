// What the daemon last said. The console keeps nothing else: reloading or closing it changes nothing.

import { events, get, post, Refusal } from "./api.js";

const POLL_MS = 400;
const RETRY_MS = 1000;
/** Or a daemon that hangs would look like a mission that is going well. */
const HUNG_AFTER_MS = 5000;
const CHANGE_THE_STATUS = ["step", "started", "ended", "asked", "answered", "expired"];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const live = {
  status: null,
  study: null,
  /** Those of the mission in `status`. */
  decisions: [],
  /** The game's latest answer, be it to a decision or to an override. */
  answer: null,
  /** Why the daemon cannot be reached. */
  offline: null,
  /** Why the operator's last request was refused. */
  refusal: null,
  /** Counts the answers to the poll. */
  polls: 0,
  /** Counts the moments at which anything that is stored may have changed. */
  changes: 0,
};

let draw = () => {};
let isDrawDue = false;
let asked = 0;
let answered = 0;
let heard = [];
let heardFrom = null;

export function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    live.decisions = heard.filter(({ mission }) => mission === live.status?.mission?.id);
    draw();
  });
}

const outline = ({ status, study, offline }) =>
  `${status?.phase} ${status?.mission?.id} ${study?.session?.expect} ${offline}`;

/** A late answer never undoes a newer one. */
async function poll() {
  const turn = ++asked;
  try {
    const signal = AbortSignal.timeout(HUNG_AFTER_MS);
    const [status, study] = await Promise.all([get("status", { signal }), get("study", { signal })]);
    if (turn < answered) return;
    answered = turn;
    const before = outline(live);
    Object.assign(live, { status, study, offline: null, polls: live.polls + 1 });
    if (outline(live) !== before) live.changes += 1;
    await catchUp();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (turn >= answered)
      live.offline = error.status ? error.message : `${error.message} Trying again: all that was recorded is kept.`;
  } finally {
    redraw();
  }
}

/** After the operator has changed something. */
export function refresh() {
  live.changes += 1;
  return poll();
}

/** A request from a button. */
export const order = (path, body) => attempt(() => post(path, body));

/** A refusal stays on screen until the next attempt, or until it is dismissed. */
export async function attempt(act) {
  try {
    await act();
    live.refusal = null;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    live.refusal = error.message;
  }
  await refresh();
}

/** Fetches the decisions whole when the events alone cannot have given them. */
async function catchUp() {
  const { mission } = live.status;
  const source = mission && `${mission.id} ${mission.end} ${live.status.blinded}`;
  if (!source || source === heardFrom) return;
  heardFrom = source;
  try {
    const stored = await get(`decisions?mission=${encodeURIComponent(mission.id)}`);
    const isNewer = (each) => each.mission === mission.id && each.window >= stored.length;
    heard = [...stored, ...heard.filter(isNewer)];
  } catch (error) {
    heardFrom = null;
    if (error.status !== 404) throw error;
  }
}

function hear(entry) {
  if (entry === null) {
    heardFrom = live.answer = null;
  } else if (CHANGE_THE_STATUS.includes(entry.event)) {
    poll();
  } else if (entry.event === "decision") {
    const isEarlier = ({ mission, window }) => mission === entry.mission && window < entry.window;
    heard = [...heard.filter(isEarlier), entry];
  } else if (entry.event === "acknowledged") {
    live.answer = entry;
    const sent = heard.find(({ mission, seq }) => mission === entry.mission && seq === entry.seq);
    if (sent) sent.acknowledgement ??= entry;
  }
  redraw();
}

/** A browser has six connections to a host, so hidden tabs give theirs up. */
async function followJournal() {
  for (;;) {
    const hiding = new AbortController();
    document.onvisibilitychange = () => hiding.abort();
    try {
      if (!document.hidden) for await (const entry of events(hiding.signal)) hear(entry);
    } catch (error) {
      if (!(error instanceof Refusal)) reportError(error);
    }
    await pause(RETRY_MS);
  }
}

async function followStatus() {
  for (;;) {
    await poll().catch(reportError);
    await pause(POLL_MS);
  }
}

export function follow(drawPage) {
  draw = drawPage;
  followStatus();
  followJournal();
}
