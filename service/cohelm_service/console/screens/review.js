// One stored mission, with a slider that goes through its windows.

import { beliefChart, beliefLegend } from "../charts/belief.js";
import { measuredChart } from "../charts/measured.js";
import { html } from "../dom.js";
import { actionName, brief, dayAndTime, fixed, minutes } from "../format.js";
import { live, redraw } from "../live.js";
import { blindingButton } from "../parts/blinding.js";
import { driversPanel } from "../parts/drivers.js";
import { describeChance, imposedBy, judgedSensors } from "../parts/mission.js";
import { button, empty, facts, heading, link, panel, quiet, table, tiles } from "../parts/widgets.js";
import { need } from "../replies.js";

let place = { mission: null, window: 0 };

export function reviewScreen(id) {
  const { status } = live;
  const review = need(`missions/${id}/review`, { isLive: status.phase === "mission" && status.mission.id === id });
  const { windows, participant, policy, end } = review;
  const about = [dayAndTime(review.started_at), policy, end ? `ended: ${end}` : "running"].filter(Boolean).join(" · ");
  const head = heading(
    participant ? `A mission of ${participant}` : "A mission",
    about,
    blindingButton(),
    link("← All missions", "missions"),
  );
  if (!windows.length) return [head, empty("No window closed", "The mission has not lasted one window.")];

  function pick(window) {
    place = { mission: id, window };
    redraw();
  }
  const index = Math.max(0, Math.min(place.mission === id ? place.window : 0, windows.length - 1));
  const picked = windows[index];
  const task = { ...status.task, window_s: review.window_s, horizon: end ? windows.length : review.horizon };
  const slider = html("input", {
    id: "scrub",
    type: "range",
    min: 0,
    max: windows.length - 1,
    value: index,
    "aria-label": "Window",
    oninput: ({ target }) => pick(Number(target.value)),
  });
  const time = ["moment", `Window ${picked.window} ends at`, minutes(picked.end_s)];
  const score = ["score", "Score", String(picked.score)];
  const happened = happenings(review, pick);
  if (status.blinded) {
    const sensors = judgedSensors().filter((name) => !review.without.includes(name));
    const chart = panel(
      "Score and measurement",
      { class: "grow" },
      measuredChart({ ...task, sensors }, windows, { picked, onPick: pick }),
      slider,
    );
    return [
      head,
      tiles(time, score, sensors.length > 0 && ["missing", "Not measured", picked.missing.join(", ") || "nothing"]),
      chart,
      happened,
    ];
  }

  const chart = panel(
    "Belief",
    { aside: beliefLegend(task), class: "grow" },
    beliefChart(task, windows, { picked, onPick: pick }, review.happenings),
    slider,
  );
  return [
    head,
    tiles(
      time,
      ["applied", "Applied during it", actionName(picked.applied)],
      ["belief", "Belief after it", fixed(picked.belief, 2)],
      ["action", `Then sent (${imposedBy(picked) || `probability ${describeChance(picked)}`})`, picked.action],
      score,
    ),
    html(
      "div",
      { class: "beside grow" },
      html("div", { class: "stack" }, chart, happened),
      html("div", { class: "stack" }, driversPanel(id, windows, picked, 10), features(picked)),
    ),
  ];
}

function features({ features }) {
  const values = facts(...Object.entries(features).map(([name, value]) => [name, brief(value)]));
  return html("details", { class: "panel" }, html("summary", {}, "All features of this window"), values);
}

function happenings({ happenings, window_s }, pick) {
  const columns = [
    ["At", ({ window }) => button(minutes(window * window_s), () => pick(window))],
    ["What", ({ message }) => message, "rest"],
  ];
  const told = happenings.filter(({ kind }) => kind !== "end");
  return panel(
    "Incidents, overrides and questions",
    { class: "headless", aside: !told.length && quiet("None to show.") },
    told.length > 0 && table("happenings", columns, told),
  );
}
