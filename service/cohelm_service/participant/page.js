// The participant's page. It shows what the daemon says, and can send nothing but answers.

import { forgetDraft, renderForm } from "./form.js";
import { fillScreen, hasGame, isFullScreen, loadGame, showGame } from "./game.js";
import { wordsIn } from "./words.js";

const POLL_MS = 200;
const PATIENCE_MS = 5000;
const ENDING_SHOWN_MS = 3000; // It also keeps the game's last keys out of the form that follows.
const REFUSED = "Open the participant's page from the console, with its whole address.";

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const clock = (seconds) => `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;

let view = { screen: "waiting", language: "en", title: "", text: "" };
let trouble = null;
let playedAt = -Infinity;
let formKey = null;
let wantsHelp = false;

class Refusal extends Error {}

async function ask(path, body) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  const reply = await fetch(`../api/participant${path}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${encodeURIComponent(token)}`, "content-type": "application/json" },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (reply.ok) return reply.json();
  throw new Refusal(reply.status === 401 ? REFUSED : (await reply.json()).detail);
}

/** Tries until the daemon has them, since it may be restarting. A repeat is harmless. */
async function deliver(key, answers) {
  while (key === formKey) {
    try {
      return await ask("/answers", { key, ...answers });
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await pause(POLL_MS);
    }
  }
}

function write(id, text) {
  const node = byId(id);
  if (node.textContent !== (text || "")) node.textContent = text || "";
  node.hidden = !text;
}

function showForm(key) {
  if (key === formKey) return;
  formKey = key;
  if (key) renderForm(byId("form"), view.form, (answers) => deliver(key, answers), { key });
  else byId("form").replaceChildren();
}

function show() {
  const words = wordsIn(view.language);
  const playing = view.screen === "mission" && hasGame();
  if (playing) playedAt = performance.now();
  const lingering = view.screen !== "rest" && hasGame() && performance.now() - playedAt < ENDING_SHOWN_MS;
  const screen = lingering ? "mission" : view.screen;
  const offersHelp = hasGame() && (screen === "instructions" || screen === "break");
  wantsHelp &&= offersHelp;

  document.documentElement.lang = view.language;
  document.body.dataset.screen = screen;
  byId("message").hidden = lingering || wantsHelp || screen === "rest" || screen === "form";
  byId("rest").hidden = screen !== "rest";
  byId("form").hidden = screen !== "form";
  write("title", view.title);
  write("text", screen === "mission" ? words.elsewhere : view.text);
  write("countdown", screen === "break" && view.remaining_s != null && clock(Math.max(0, Math.ceil(view.remaining_s))));
  write("help", offersHelp && words.help);
  write("close-help", wantsHelp && words.back);
  write("full-screen", !isFullScreen() && words.fullScreen);
  showGame(lingering || wantsHelp, playing);
  showForm(screen === "form" ? view.key : null);

  // Nothing may distract from a rest or a mission, which the operator watches over.
  if (screen === "rest" || screen === "mission") write("notice", playing && !document.hasFocus() && words.unfocused);
  else write("notice", trouble && (trouble instanceof Refusal ? trouble.message : words.offline));
  if (playing) fillScreen();
}

async function follow() {
  for (;;) {
    try {
      const [latest, { url }] = await Promise.all([ask(""), ask("/game")]);
      [view, trouble] = [latest, null];
      if (view.screen !== "form") forgetDraft();
      // A daemon that has just restarted has yet to hear from the game.
      if (url || view.screen !== "mission") loadGame(url, view.language);
    } catch (error) {
      trouble = error;
    }
    show();
    await pause(POLL_MS);
  }
}

function toggleHelp() {
  wantsHelp = !wantsHelp;
  show();
  byId(wantsHelp ? "close-help" : "help").focus();
}

byId("help").onclick = byId("close-help").onclick = toggleHelp;
byId("full-screen").onclick = fillScreen;
follow();
