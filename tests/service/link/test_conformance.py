"""Every game is examined at once, since an examination is mostly waiting."""

import json
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import zmq

from cohelm_models.task import firefighter_task
from cohelm_service import GameClient
from cohelm_service.link.conformance.examination import Examination
from cohelm_service.link.conformance.probe import Probe
from tests.processes import COHELM, run, wait_until

ANY_PORT = "tcp://127.0.0.1:0"
NODE_GAME = Path(__file__).parents[3] / "docs/examples/node-game"
HAS_NODE_GAME = shutil.which("node") and (NODE_GAME / "node_modules/zeromq").is_dir()
FRAME_S = 0.02

# Each fault, the checks that it must upset, and a word from the first of their findings.
FAULTS = {
    "greets once": ({"hello": "failed"}, "once a second"),
    "omits the protocol": ({"hello": "failed"}, '"protocol": 1'),
    "answers only in missions": ({"commands": "failed"}, "`idle`"),
    "omits the mission": ({"commands": "failed"}, "Copy `mission`"),
    "misspells a mode": ({"commands": "failed"}, "manual or auto"),
    "has no alarms switch": ({"settings": "warning"}, "manual-off"),
    "has no heartbeat": ({"heartbeat": "failed"}, "main loop"),
    "ignores repeats": ({"repeats": "failed"}, "repeat the `ack`"),
    "rejects unknown keys": ({"unknown keys": "failed"}, "extra key"),
    "obeys stale commands": ({"stale commands": "failed"}, "`seq` is below"),
    "obeys late commands": ({"late commands": "failed"}, "`echo_s`"),
    "sends no clock": ({"late commands": "warning"}, "`sent_s`"),
    "misses the silence": ({"silence": "failed"}, "safe state"),
    "stays safe": ({"reconnection": "failed"}, "stays in"),
    "queues": ({"reconnection": "failed"}, "IMMEDIATE"),
    "never reconnects": (dict.fromkeys(("reconnection", "restart", "end"), "failed"), "come back"),
    "misses the restart": ({"restart": "failed", "end": "failed"}, "forget the last `seq`"),
    "never ends": ({"end": "failed"}, "No `end`"),
    "invents a cause": ({"end": "failed"}, "time, battery, heat, quit"),
    "ends once": ({"end": "failed"}, "only once"),
    "ends for ever": ({"end": "failed"}, "Stop repeating"),
}


class HandmadeGame:
    """Written from docs/game-link.md alone, with at most one fault. Its fourth id ends at once."""

    def __init__(self, address, fault):
        self.fault = fault
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.set(zmq.IMMEDIATE, fault != "queues")
        self.socket.set(zmq.RECONNECT_IVL, -1 if fault == "never reconnects" else 100)
        self.socket.connect(address)
        self.command = self.settings = self.end = None
        self.missions = set()
        self.is_lost = True
        self.has_greeted = False
        self.heard_at = self.beat_at = 0.0

    def play(self, over):
        while not over.wait(FRAME_S):
            if time.monotonic() - self.heard_at > 3 and self.fault != "misses the silence":
                self.is_lost, self.settings = True, {"mode": "auto", "alarms": "on"}
            while self.socket.poll(0):
                self.hear(self.socket.recv_json())
            if time.monotonic() - self.beat_at >= (0.25 if self.is_lost else 1):
                self.beat_at = time.monotonic()
                self.beat()
        self.socket.close(linger=0)

    def beat(self):
        if not self.is_lost:
            if self.fault != "has no heartbeat":
                self.send(type="heartbeat")
        elif not (self.has_greeted and self.fault == "greets once"):
            self.has_greeted = self.send(type="hello", game="handmade")
        if self.end:
            self.send(**self.end)
            if self.fault == "ends once":
                self.end = None

    def hear(self, message):
        is_late = time.monotonic() - (message["echo_s"] or time.monotonic()) > 3
        if is_late and self.fault != "obeys late commands":
            return
        self.heard_at = time.monotonic()
        if message["type"] != "command" or (
            len(message) > 10 and self.fault == "rejects unknown keys"
        ):
            return
        is_comparable = self.command and (
            message["controller"] == self.command["controller"]
            or self.fault == "misses the restart"
        )
        step = message["seq"] - self.command["seq"] if is_comparable else 1
        if step < 0 and self.fault != "obeys stale commands":
            return
        if step or (self.is_lost and self.fault != "stays safe"):
            self.apply(message)
        elif self.fault == "ignores repeats":
            return
        self.is_lost = False
        if message["phase"] == "mission" or self.fault != "answers only in missions":
            mission = None if self.fault == "omits the mission" else message["mission"]
            self.send(type="ack", mission=mission, seq=message["seq"], applied=self.settings)

    def apply(self, command):
        self.command, self.settings = command, dict(command["settings"])
        if self.fault == "has no alarms switch":
            self.settings["alarms"] = "on"
        if self.fault == "misspells a mode":
            self.settings["mode"] = self.settings["mode"].upper()
        if self.fault != "ends for ever":
            self.end = None
        self.missions.add(command["mission"])
        if command["mission"] and len(self.missions) == 4 and self.fault != "never ends":
            cause = "boredom" if self.fault == "invents a cause" else "quit"
            self.end = {"type": "end", "mission": command["mission"], "cause": cause, "score": 0}

    def send(self, **message):
        if self.fault != "omits the protocol":
            message["protocol"] = 1
        if self.fault != "sends no clock":
            message["sent_s"] = time.monotonic()
        with suppress(zmq.Again):
            self.socket.send_json(message, zmq.DONTWAIT)
            return True
        return False


def play_with_game_client(address, over):
    with GameClient(address, "python") as link:
        while not over.is_set():
            if command := link.poll(FRAME_S):
                link.acknowledge(command)
                if command.phase == "mission" and command.window is None:
                    link.report_end(command.mission, "quit", 0)


def handmade(fault):
    return lambda address, over: HandmadeGame(address, fault).play(over)


@contextmanager
def in_a_thread(play, address):
    over = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(play, address, over)
        try:
            yield
        finally:
            over.set()
    playing.result()


@contextmanager
def node_game(address):
    command = ["node", NODE_GAME / "game.js", "--link", address, "--seconds", "0.2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def examine(play):
    examination = Examination(ANY_PORT, firefighter_task(), wait_s=4, prompt=lambda _: None)
    with closing(examination), in_a_thread(play, examination.address):
        return list(examination.findings())


def conform(start_game, *options):
    command = [*COHELM, "conform", "--link", ANY_PORT, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        with start_game(process.stderr.readline().split()[-1]):
            output, progress = process.communicate()
        return process.returncode, output, progress


@pytest.fixture(scope="module")
def outcomes():
    def stale_game(address):
        return in_a_thread(handmade("obeys stale commands"), address)

    with ThreadPoolExecutor(len(FAULTS) + 5) as pool:
        futures = {fault: pool.submit(examine, handmade(fault)) for fault in (None, *FAULTS)}
        futures["GameClient"] = pool.submit(examine, play_with_game_client)
        futures["absent"] = pool.submit(examine, lambda address, over: None)
        futures["command"] = pool.submit(conform, stale_game)
        if HAS_NODE_GAME:
            futures["node"] = pool.submit(conform, node_game, "--json")
        yield futures


@pytest.mark.parametrize("game", ["GameClient", None])
def test_a_sound_game_passes_every_check(outcomes, game):
    findings = outcomes[game].result()
    assert [finding for finding in findings if finding.verdict != "passed"] == []
    assert len(findings) == 12


@pytest.mark.skipif(not HAS_NODE_GAME, reason="needs node, and `npm install` in the example")
def test_the_node_example_passes_every_check(outcomes):
    status, output, progress = outcomes["node"].result()
    assert status == 0, output + progress
    result = json.loads(output)
    assert (result["conforms"], result["game"]) == (True, "node example")
    assert {check["verdict"] for check in result["checks"]} == {"passed"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_game_is_told_its_fault(outcomes, fault):
    verdicts, advice = FAULTS[fault]
    upset = [finding for finding in outcomes[fault].result() if finding.problem]
    assert {finding.check: finding.verdict for finding in upset} == verdicts, upset
    assert advice in f"{upset[0].problem} {upset[0].fix}"


def test_with_no_game_nothing_passes(outcomes):
    hello, *others = outcomes["absent"].result()
    assert (hello.verdict, hello.problem) == ("failed", "No game spoke within 4 s.")
    assert {finding.verdict for finding in others} == {"skipped"}


def test_the_command_fails_and_says_how_to_fix_it(outcomes):
    status, output, progress = outcomes["command"].result()
    assert status == 1
    assert "Fix: Drop a command whose `seq` is below" in output
    assert "11 of 12 checks passed" in output
    assert progress.endswith("It failed: stale commands.\n")


def test_a_silence_does_not_make_game_client_take_a_stale_command(monkeypatch):
    with closing(Probe(ANY_PORT, firefighter_task())) as probe, GameClient(probe.address) as game:
        stale = probe.state
        newest = probe.command("mission", "m", None, stale.settings)
        wait_until(lambda: probe.poll() or game.poll())
        monkeypatch.setattr(GameClient, "controller_quiet", True)
        probe.inject(probe.state)
        probe.inject(stale)
        time.sleep(0.1)  # So that both are read together, and the stale one last.
        assert wait_until(game.poll).seq == newest


def test_the_command_refuses_a_port_that_is_taken():
    with closing(Examination(ANY_PORT, firefighter_task(), 1, print)) as first:
        finished = run("conform", "--link", first.address)
    assert finished.returncode == 1
    assert f"cannot listen on {first.address}" in finished.stderr
