// The page only draws what the game sends, and sends what the person does.

import { byId, reveal } from "./dom.js";
import { setPlaying } from "./input.js";
import { connect, send } from "./link.js";
import { Mission } from "./mission.js";
import { drawScenery, showOffline, showScreen } from "./screens.js";
import { translatePage } from "./words.js";

const FRAMED = window !== parent;
const ENDING_SHOWN_MS = 4000;

let setup = null;
let mission = null;

function placePanels() {
  const percent = (fraction) => `${100 * fraction}%`;
  for (const [name, { x, y }] of Object.entries(setup.areas)) {
    const edges = [y[0], 1 - x[1], 1 - y[1], x[0]];
    document.querySelector(`[data-area="${name}"]`).style.inset = edges.map(percent).join(" ");
  }
}

function draw() {
  requestAnimationFrame(draw);
  mission?.draw(performance.now());
}

translatePage();
document.body.classList.toggle("framed", FRAMED);
connect({
  onSetup(told) {
    setup = told;
    placePanels();
    drawScenery(setup);
    document.body.classList.toggle("watching", setup.simulated);
    reveal(byId("simulated"), setup.simulated);
  },
  onFrame(frame) {
    const running = frame.screen === "mission";
    // The participant's page has moved on by then, and next shows this one to say how to play.
    if (FRAMED && frame.screen === "end") setTimeout(send, ENDING_SHOWN_MS, { request: "dismiss" });
    showScreen(frame, setup);
    setPlaying(running && !setup.simulated);
    // A mission can take the place of a practice with no other screen between them.
    if (!running || frame.practice !== mission?.practice) mission = null;
    if (running) (mission ??= new Mission(setup, frame.practice)).show(frame, performance.now());
  },
  onLost(reason) {
    mission = null;
    setPlaying(false);
    showOffline(reason);
  },
});
addEventListener("resize", () => setup && drawScenery(setup));
draw();
