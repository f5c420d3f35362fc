"""How soon the console shows a decision or a page, and what a training costs a live mission.

Run as `python -m tests.benchmarks.console`, with Chromium. The people and streams are simulated.
A decision is timed from just before its window's last samples enter LSL, and a page from the click
on its link. Both end once the frame that shows it has been drawn.
"""

import itertools
import os
import secrets
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from cohelm_models.task import firefighter_task
from cohelm_service import GameClient
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.game.source import Broadcast
from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.benchmarks.background import keep_training
from tests.processes import result_of, serving, wait_until

TASK = firefighter_task()
PARTICIPANTS, VISITS, WINDOWS, MISSIONS_TO_TRAIN_ON = 260, 5, 50, 12
DECISION_TARGET_MS, PAGE_TARGET_MS = 100, 200
PAUSE_S = 0.25
"""Before a window's last second, so that it finds daemon and page idle, as it would live."""

# A timer that is set in an animation frame fires once that frame is drawn.
_WHEN_SHOWN = """(selector) => new Promise((resolve) => {
    const look = () => document.querySelector(selector)
        ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
    requestAnimationFrame(look);
})"""
_VISIT = f"""async ([route, selector]) => {{
    const began = performance.now();
    location.hash = route;
    return await ({_WHEN_SHOWN})(selector) - began;
}}"""
_WATCH_DECISIONS = """() => {
    window.shown = {};
    new MutationObserver(() => {
        const mission = document.querySelector("#caption")?.textContent.split(" ")[0];
        const newest = document.querySelector("#decisions td")?.textContent;
        setTimeout(() => (shown[`${mission} ${newest}`] ??= Date.now()));
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def verdict(worst_ms, target_ms):
    return f"{'within' if worst_ms <= target_ms else 'MISSES'} {target_ms} ms"


def time_pages(page, folder):
    options = f"--participants={PARTICIPANTS}", "--longest=10", "--data", folder
    result_of("study", "rehearse", *options)
    with serving(folder) as served:
        missions = served.get("missions")
        last = missions[-1]
        pages = {
            "participants": ("#/participants", "#participants"),
            "missions": ("#/missions", "#missions"),
            "a participant": (f"#/participants/{last['participant']}", "#recordings"),
            "a mission": (f"#/missions/{last['id']}", "#scrub"),
            "study": ("#/study", "#schedule"),
            "sensors": ("#/sensors", "#checks"),
            "training": ("#/training", "#bundles"),
        }
        print(f"Pages, with {PARTICIPANTS} participants and {len(missions)} missions stored:")
        page.goto(served.console)
        opened_ms = page.evaluate(_WHEN_SHOWN, "#run-screen")
        print(f"  opening the console in a new browser: {opened_ms:.0f} ms")
        visit_all(page, "blinded", pages)
        served.post("study/unblind", reason="To time the pages that show conditions.")
        page.wait_for_selector("text=Unblinded")
        visit_all(page, "unblinded", pages | {"model": ("#/model", "#model-screen table")})


def visit_all(page, state, pages):
    times_ms = {name: [] for name in pages}
    for _ in range(VISITS):
        for name, target in pages.items():
            times_ms[name].append(page.evaluate(_VISIT, target))
            page.wait_for_timeout(100)
    for name, each in times_ms.items():
        figures = f"median {np.median(each):.0f} ms, worst {max(each):.0f} ms"
        print(f"  {name}, {state}: {figures}, {verdict(max(each), PAGE_TARGET_MS)}", flush=True)


def play(served, game, broadcast, link, *, pause_s, **start):
    """One mission. Gives each window's name, when it was sent, and whether its command came."""
    served.post("baseline")
    game.start_rest()
    broadcast.send(game.rest(TASK.rest_s))
    served.wait_for_idle()
    mission = served.post("start", **start)["mission"]["id"]
    command = wait_until(lambda: (heard := link.poll(1)) and heard.mission == mission and heard)
    game.start_mission()
    for window in itertools.count():
        link.acknowledge(command, elapsed_s=game.elapsed_s)
        broadcast.send(game.play(TASK.window_s - 1, command.settings))
        if game.end:
            break
        last = game.play(1, command.settings)
        if game.end:
            broadcast.send(last)
            break
        link.poll(pause_s)
        sent_ms = 1000 * time.time()
        broadcast.send(last)
        command = link.poll(TASK.window_s) or command
        yield f"{mission} {window}", sent_ms, command.window == window
    link.report_end(mission, game.end, game.score, game.elapsed_s)
    served.wait_for_idle()


def time_decisions(title, page, served, rig, between_windows):
    page.evaluate(_WATCH_DECISIONS)
    played = []
    while len(played) < WINDOWS:
        for window in play(served, *rig, pause_s=PAUSE_S, policy="selected"):
            played.append(window)
            between_windows()
    page.wait_for_timeout(1000)
    shown = page.evaluate("shown")
    delays_ms = [shown.get(name, np.inf) - sent_ms for name, sent_ms, _ in played]
    median, p95 = np.percentile(delays_ms, [50, 95], method="higher")
    print(
        f"{title}: {sum(came for *_, came in played)} commands for {len(played)} windows. "
        f"On screen after a median of {median:.0f} ms, 95th percentile {p95:.0f} ms, "
        f"worst {max(delays_ms):.0f} ms, {verdict(max(delays_ms), DECISION_TARGET_MS)}",
        flush=True,
    )


def time_missions(page, folder):
    with serving(folder, "--bundle=demo") as served:
        game = SimulatedGame(seed=0, population="lab")
        broadcast = Broadcast(game.streams, TASK)
        served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
        with GameClient(served.link) as link:
            rig = game, broadcast, link
            for number in range(MISSIONS_TO_TRAIN_ON):
                list(play(served, *rig, pause_s=0, policy="random", participant=f"P{number // 2}"))
            page.goto(served.console)
            page.wait_for_selector("#decisions")
            time_decisions("Decisions", page, served, rig, lambda: None)
            keep_training(served)
            time_decisions("During a training", page, served, rig, lambda: keep_training(served))
            run = served.get("training")["runs"][-1]
            print(f"  The training was then at: {run['stage']}.")


def main():
    os.environ[SESSION_VARIABLE] = f"cohelm-bench-{secrets.token_hex(4)}"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for measure in (time_missions, time_pages):
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            measure(page, Path(folder, measure.__name__))
            page.close()
        browser.close()


if __name__ == "__main__":
    main()
