"""The daemon's latency and load, beside the same step made of the usual libraries.

Run as `python -m tests.benchmarks.latency`, with the `bench` extra and Chromium. The streams are
simulated. Latency runs from just before a window's last sample is pushed into LSL to the arrival
of its command, with the recorder on and the console open in a browser.
"""

import itertools
import logging
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from cohelm_models.task import firefighter_task
from cohelm_service import GameClient
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.game.source import Broadcast
from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.benchmarks.peer_step import peer_step_ms
from tests.processes import serving, started, wait_until

TASK = firefighter_task()
WINDOWS, POLICY, REAL_TIME_S = 300, "adaptive", 60
PAUSE_S = 0.25
"""Before a window's last tenth of a second, so that it finds the daemon idle, as it would live."""


@contextmanager
def console_open(served):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(served.console)
        page.wait_for_selector("#streams tr", state="attached")
        yield
        browser.close()


@contextmanager
def cores_busy():
    with ExitStack() as stack:
        for _ in range(os.cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(spinner.kill)
        yield


def latencies_ms(served, game, broadcast):
    """One for each window, over as many missions as it takes."""
    with GameClient(served.link) as link:
        while True:
            served.post("baseline")
            broadcast.send(game.rest(TASK.rest_s))
            served.wait_for_idle()
            mission = served.post("start", policy=POLICY)["mission"]["id"]
            command = wait_until(lambda m=mission: (c := link.poll(1)) and c.mission == m and c)
            game.start_mission()
            while True:
                link.acknowledge(command, elapsed_s=game.elapsed_s)
                broadcast.send(game.play(TASK.window_s - 0.1, command.settings))
                if game.end:
                    break
                *others, last = game.play(0.1, command.settings)
                nothing = (last[0][:0], last[1][:0])
                link.poll(PAUSE_S)
                if not len(last[0]):
                    break
                broadcast.send([*others, nothing])
                began = time.perf_counter()
                broadcast.send([*[nothing] * len(others), last])
                command = link.poll(2)
                yield 1000 * (time.perf_counter() - began)
            served.http.post("/api/stop")


def measure(served, game, broadcast):
    stream = latencies_ms(served, game, broadcast)
    measured = np.fromiter(itertools.islice(stream, WINDOWS), float)
    stream.close()
    served.http.post("/api/stop")
    return measured


def load_at_real_speed(served):
    """The daemon's share of one core, and its peak memory in MB."""
    with started("game", "--headless", "--link", served.link, "--fast-rest"):
        served.wait_for(lambda status: status["game"]["connected"])
        served.wait_for(lambda s: all(role["samples"] for role in s["streams"]["roles"][:2]))
        served.wait_for_streams("nodejsFloat", "nodejsString")
        served.post("baseline")
        served.wait_for_idle()
        served.post("start", policy=POLICY)
        daemon, memory = psutil.Process(served.process.pid), []
        daemon.cpu_percent()
        for _ in range(REAL_TIME_S):
            time.sleep(1)
            memory.append(daemon.memory_info().rss / 1e6)
        percent = daemon.cpu_percent()
        assert served.post("stop")["mission"]["window"] >= REAL_TIME_S // TASK.window_s - 2
    return percent, max(memory)


def describe(name, values_ms):
    p50, p99 = np.percentile(values_ms, [50, 99])
    print(f"{name}: median {p50:.2f} ms, 99th percentile {p99:.2f} ms, first {values_ms[0]:.2f} ms")
    return p50


def main():
    logging.disable(logging.INFO)  # A peer turns it on as it is imported.
    os.environ[SESSION_VARIABLE] = f"cohelm-test-{secrets.token_hex(4)}"
    with tempfile.TemporaryDirectory() as folder:
        with serving(folder, "--bundle=demo") as served, console_open(served):
            game = SimulatedGame(seed=0, population="lab")
            broadcast = Broadcast(game.streams, TASK)
            served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
            ours_ms = describe("cohelm", measure(served, game, broadcast))
            with cores_busy():
                describe("cohelm, every core busy", measure(served, game, broadcast))
        del broadcast
        peer_ms = describe("neurokit2, pymovements, scikit-learn, pomdp-py", peer_step_ms(PAUSE_S))
        print(f"{peer_ms / ours_ms:.0f} times below the peers, whose time has no transport in it")
        with serving(folder, "--bundle=demo") as served, console_open(served):
            print(
                "At real speed: {:.1f} % of a core, {:.0f} MB".format(*load_at_real_speed(served))
            )


if __name__ == "__main__":
    main()
