"""The whole loop on one machine: the daemon, the game and a simulated player."""

import json
import math
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cohelm_models.decision.controller import Controller
from cohelm_models.errors import CohelmError
from cohelm_models.journal import Acknowledged, Decided
from cohelm_service.api.service import Service, running_service
from cohelm_service.missions.config import LabConfig
from cohelm_service.missions.status import Status
from cohelm_service.streams.lsl import SESSION_VARIABLE

PARTICIPANT = "simulated"
_GAME_PATIENCE_S = 20
_START_UP_S = 300.0
_POLL_S = 0.1
_GAME_LOST = "The game stopped unexpectedly."


@dataclass(frozen=True)
class Demo:
    service: Service
    game: "subprocess.Popen[str]"

    def run_mission(self, policy: str, seed: int, say: Callable[[str], None]) -> Status:
        daemon = self.service.daemon
        say("Starting the game. The first run compiles it, which takes a little while.")
        self.wait_until(_is_ready, _START_UP_S)
        say("Fast-forwarding the minute of rest.")
        daemon.take_baseline(PARTICIPANT)
        self.wait_until(lambda status: status.phase != "rest")
        say("Mission started.")
        daemon.start(policy, participant=PARTICIPANT, seed=seed)
        return self.wait_until(lambda status: status.phase != "mission")

    def wait_until(self, holds: Callable[[Status], bool], timeout_s: float = math.inf) -> Status:
        deadline = time.monotonic() + timeout_s
        while not holds(status := self.service.daemon.status()):
            if self.game.poll() is not None:
                raise CohelmError(_GAME_LOST)
            if time.monotonic() > deadline:
                raise CohelmError("The game's streams were not found. Does a firewall block LSL?")
            time.sleep(_POLL_S)
        return status

    def summary(self, status: Status) -> dict[str, Any]:
        """What the daemon and the game each saw of the mission that has just ended."""
        line = self.game.stdout.readline() if self.game.stdout else ""
        if not (line and status.mission):
            raise CohelmError(_GAME_LOST)
        game_report = json.loads(line)
        journal = self.service.daemon.store.journal(status.mission.id)
        sent = [entry.seq for entry in journal if isinstance(entry, Decided)]
        answered = {entry.seq for entry in journal if isinstance(entry, Acknowledged)}
        return {
            "simulated": True,
            "policy": status.mission.policy,
            "windows": len(sent),
            "commands": game_report["commands"],
            "acknowledged": len(answered.intersection(sent)),
            "score": status.mission.score,
            "end": status.mission.end,
            "recording": status.mission.recording,
            "latency_ms": game_report["latency_ms"],
        }


@contextmanager
def running_demo(folder: Path, policy: str, seed: int, speed: float) -> Iterator[Demo]:
    # A session of its own keeps simulated streams out of any real recording, and the reverse.
    os.environ.setdefault(SESSION_VARIABLE, f"cohelm-demo-{secrets.token_hex(4)}")
    config = LabConfig(port=0, link="tcp://127.0.0.1:0", publish_decisions=True)
    # The game leaves last, or liblsl would report each of its streams as broken.
    with ExitStack() as afterwards, running_service(folder, config, "demo") as service:
        options = {
            "link": service.daemon.link_address,
            "seed": seed,
            "speed": speed,
            "patience": _GAME_PATIENCE_S,
        }
        command = [sys.executable, "-m", "cohelm_service", "game", "--headless", "--fast-rest"]
        command += ["--json", *(f"--{name}={value}" for name, value in options.items())]
        game = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)
        afterwards.enter_context(game)
        afterwards.callback(game.kill)
        # Refuses a wrong policy now, and compiles while the game does.
        Controller(service.daemon.task, policy, service.daemon.shelf.take("demo").bundle)
        yield Demo(service, game)


def _is_ready(status: Status) -> bool:
    return status.game.connected and all(role.stream for role in status.streams.roles)
