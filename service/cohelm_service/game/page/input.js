// Keys and clicks, sent as the game's own tokens. The game repeats a held arrow by itself.

import { byId, write } from "./dom.js";
import { send } from "./link.js";

const ARROWS = { ArrowUp: "front", ArrowDown: "back", ArrowLeft: "left", ArrowRight: "right" };
const KEYS = { " ": "space", s: "minus", d: "plus", e: "push", a: "wrench" };
const QUIT_ARMED_MS = 3000;

let held = [];
let playing = false;

/** Keys go by their letter, so AZERTY has them where the page says; other scripts go by place. */
function keyToken({ key, code }) {
  const letter = /^[ -~]$/.test(key) ? key : code.replace(/^Key/, "");
  return KEYS[letter.toLowerCase()];
}

function hold(arrows) {
  held = arrows;
  send({ arrows });
}

function onKeyDown(event) {
  // No key is seen to rise while macOS's Command is down.
  if (event.metaKey) hold([]);
  if (!playing || event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = ARROWS[event.key];
  const key = keyToken(event);
  if (arrow || key) event.preventDefault();
  if (arrow) {
    if (!held.includes(arrow)) hold([...held, arrow]);
  } else if (!event.repeat) send({ key: key ?? "otherkeyDown" });
}

function onKeyUp(event) {
  const arrow = ARROWS[event.key];
  if (arrow) hold(held.filter((other) => other !== arrow));
  else if (playing && keyToken(event)) event.preventDefault();
  else if (playing) send({ key: "otherkeyUp" });
}

function armQuit(armed) {
  write(byId("quit"), armed ? "Really quit?" : "Quit").classList.toggle("armed", armed);
}

function onClick({ target }) {
  const { click, request } = target.closest("[data-click], [data-request]")?.dataset ?? {};
  if (request) send({ request });
  else if (!playing) return;
  else if (target.id !== "quit") send({ click: click ?? "otherClick" });
  else if (target.classList.contains("armed")) send({ click: "giveUp" });
  else {
    armQuit(true);
    setTimeout(armQuit, QUIT_ARMED_MS, false);
  }
}

/** Says whether a mission is taking this page's keys. */
export function setPlaying(now) {
  if (now === playing) return;
  playing = now;
  hold([]);
  armQuit(false);
}

addEventListener("keydown", onKeyDown);
addEventListener("keyup", onKeyUp);
addEventListener("click", onClick);
addEventListener("blur", () => hold([]));
document.addEventListener("visibilitychange", () => hold([]));
// The menu would swallow the release of a held arrow.
addEventListener("contextmenu", (event) => playing && event.preventDefault());
