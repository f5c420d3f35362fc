// The frame around every screen.

import { Refusal } from "./api.js";
import { byId, html, show } from "./dom.js";
import { follow, live, redraw } from "./live.js";
import { overrideBar } from "./parts/override.js";
import { questionBar } from "./parts/question.js";
import { badge, button, empty, message } from "./parts/widgets.js";
import { forgetReplies, Pending } from "./replies.js";
import { tabs, viewOf } from "./screens.js";

const PHASES = { idle: "Idle", rest: "Resting", mission: "Mission running" };
const NO_DAEMON = "Start it with `cohelm serve`, and open the address that it prints.";

let drawnFor = null;

function draw() {
  const { status, offline } = live;
  byId("phase").dataset.phase = offline ? "offline" : status?.phase;
  show(byId("phase"), offline ? "Not connected" : (PHASES[status?.phase] ?? "Connecting"));
  show(byId("alerts"), alerts());
  byId("screen").classList.toggle("stale", Boolean(offline && status));
  if (!status) return show(byId("screen"), offline && empty("Waiting for the daemon", NO_DAEMON));

  const screens = tabs();
  const [, name, subject] = location.hash.split("/");
  const screen = screens.find((each) => each.name === name) ?? screens[0];
  const tab = ({ name, title }) =>
    html("a", { href: `#/${name}`, "aria-current": name === screen.name && "page" }, title);
  document.title = `${screen.title} · cohelm`;
  show(byId("tabs"), screens.map(tab));
  show(byId("badges"), badges());
  show(byId("question"), questionBar());
  show(byId("helm"), overrideBar());

  // Nothing fetched while the conditions showed may stay once they are hidden again.
  if (drawnFor !== `${location.hash} ${status.blinded}`) forgetReplies();
  drawnFor = `${location.hash} ${status.blinded}`;
  show(byId("screen"), content(screen, subject));
}

function content(screen, subject) {
  try {
    return html("div", { id: `${screen.name}-screen`, class: "stack grow" }, viewOf(screen.name)(subject));
  } catch (error) {
    if (error instanceof Pending) return html("p", { class: "empty loading" }, "Loading…");
    if (error instanceof Refusal) return empty("This cannot be shown", error.message);
    throw error;
  }
}

function alerts() {
  function dismiss() {
    live.refusal = null;
    redraw();
  }
  if (live.offline) return html("li", { class: "fault" }, live.offline);
  return [
    live.refusal && html("li", { id: "refusal", class: "fault" }, message(live.refusal), button("Dismiss", dismiss)),
    live.status?.alerts.map((alert) => html("li", {}, message(alert))),
  ];
}

function badges() {
  const { status, study } = live;
  const hasSimulatedStreams = status.streams.roles.some((role) => role.simulated);
  const simulated = [
    hasSimulatedStreams && "streams",
    status.mission?.bundle_simulated && "bundle",
    study?.simulated && "people",
  ];
  return [
    simulated.some(Boolean) && badge(`Simulated ${simulated.filter(Boolean).join(", ")}`, "caution"),
    (study?.pilot || study?.session?.pilot) && badge("Pilot"),
    study?.designed_blind && (study.blinded ? badge("Blinded") : badge("Unblinded", "caution")),
  ];
}

addEventListener("hashchange", () => {
  live.refusal = null;
  byId("screen").scrollTop = 0;
  draw();
});
// The second half of a double click, or a held Enter, would press whatever the first brought up.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
follow(draw);
