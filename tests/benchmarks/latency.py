"""The daemon's latency and load, beside the same step made of the usual libraries.

Run as `python -m tests.benchmarks.latency [PART]...`, with the `bench` extra and Chromium. The
parts are `quiet`, `busy`, `peers`, `supervised` and `load`; by default all run. The streams are
simulated. Latency runs from just before a window's last sample is pushed into LSL to the arrival
of its command, with the recorder on and the console open in a browser.
"""

import argparse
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
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from cohelm_models.bundle import load_bundle
from cohelm_models.task import firefighter_task
from cohelm_service import GameClient
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.game.source import Broadcast
from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.benchmarks.many_models import with_models
from tests.processes import serving, started, wait_until

TASK = firefighter_task()
WINDOWS, POLICY, REAL_TIME_S = 300, "adaptive", 60
PARTS = ("quiet", "busy", "peers", "supervised", "load")
MODELS, PLANNING_S = 1000, 600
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


def latencies_ms(served, game, broadcast, policy):
    """One for each window, over as many missions as it takes."""
    with GameClient(served.link) as link:
        while True:
            served.post("baseline")
            broadcast.send(game.rest(TASK.rest_s))
            served.wait_for_idle()
            mission = served.post("start", policy=policy)["mission"]["id"]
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


def measure(served, game, broadcast, policy):
    stream = latencies_ms(served, game, broadcast, policy)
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


@contextmanager
def rig(bundle):
    """A daemon with its console open, a game, and the game's streams."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, f"--bundle={bundle}") as served,
        console_open(served),
    ):
        game = SimulatedGame(seed=0, population="lab")
        broadcast = Broadcast(game.streams, TASK)
        served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
        yield served, game, broadcast


def against_peers(ours_ms):
    from tests.benchmarks.peer_step import peer_step_ms

    logging.disable(logging.INFO)  # A peer turns it on as it is imported.
    peer_ms = describe("neurokit2, pymovements, scikit-learn, pomdp-py", peer_step_ms(PAUSE_S))
    if ours_ms:
        print(f"{peer_ms / ours_ms:.1f} times below the peers, whose time has no transport in it")


def usual(parts):
    """The median, if it was measured."""
    with rig("demo") as running:
        median_ms = describe("cohelm", measure(*running, POLICY)) if "quiet" in parts else None
        if "busy" in parts:
            with cores_busy():
                describe("cohelm, every core busy", measure(*running, POLICY))
    return median_ms


def supervised():
    with tempfile.TemporaryDirectory() as folder:
        with_models(load_bundle("demo"), MODELS).save(Path(folder, "many"))
        with rig(Path(folder, "many")) as (served, game, broadcast):
            served.http.timeout = PLANNING_S
            measured = measure(served, game, broadcast, "supervised")
            describe(f"cohelm, supervised with {MODELS:,} models", measured)
            print(
                f"It then holds {psutil.Process(served.process.pid).memory_info().rss / 1e6:.0f} MB"
            )


def load():
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, "--bundle=demo") as served,
        console_open(served),
    ):
        print("At real speed: {:.1f} % of a core, {:.0f} MB".format(*load_at_real_speed(served)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parts = set(parser.parse_args().parts or PARTS)
    if unknown := parts.difference(PARTS):
        parser.error(f"{min(unknown)} is none of {', '.join(PARTS)}")
    os.environ[SESSION_VARIABLE] = f"cohelm-test-{secrets.token_hex(4)}"
    ours_ms = usual(parts) if parts & {"quiet", "busy"} else None
    if "peers" in parts:
        against_peers(ours_ms)
    if "supervised" in parts:
        supervised()
    if "load" in parts:
        load()


if __name__ == "__main__":
    main()
