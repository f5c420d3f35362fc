"""The whole loop on one machine: the daemon, the game, and a simulated player or a person."""

import gc
import json
import math
import os
import queue
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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

SIMULATED_PARTICIPANT = "simulated"
REAL_PARTICIPANT = "player"
_SENSORS = ("heart", "gaze")
_GAME_PATIENCE_S = 20
_START_UP_S = 300.0
_POLL_S = 0.1
_GAME_LOST = "The game stopped unexpectedly."


class GameProcess:
    """`cohelm game` in a process of its own, which reports one JSON object a line."""

    def __init__(self, options: Sequence[str]) -> None:
        command = [sys.executable, "-m", "cohelm_service", "game", "--json", "--for-demo", *options]
        self._process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        # On Windows, Ctrl-C cannot interrupt the reading of a pipe.
        self._reader = threading.Thread(target=self._read, name="game reports")
        self._reader.start()

    def check_alive(self) -> None:
        if not self._reader.is_alive():
            raise CohelmError(_GAME_LOST)

    def next_report(self) -> dict[str, Any]:
        while True:
            with suppress(queue.Empty):
                return dict(json.loads(self._lines.get(timeout=_POLL_S)))
            self.check_alive()

    def close(self) -> None:
        with self._process:
            self._process.kill()
            self._reader.join()

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self._lines.put(line)


@dataclass(frozen=True)
class Demo:
    service: Service
    game: GameProcess
    policy: str
    seed: int
    simulated: bool

    def missions(self, say: Callable[[str], None]) -> Iterator[dict[str, Any]]:
        """A summary of each mission as it ends.

        A simulated player starts one at once. A person starts each from the game's page.
        """
        daemon = self.service.daemon
        self._wait_until(self._is_connected, _START_UP_S)
        if self.simulated:
            say("Fast-forwarding the minute of rest.")
            daemon.take_baseline(SIMULATED_PARTICIPANT)
            self._wait_until(lambda status: status.phase != "rest")
            daemon.start(self.policy, participant=SIMULATED_PARTICIPANT, seed=self.seed)
            say("Mission started.")
        else:
            say("Open the game's page. The mission starts when you say there that you are ready.")
        seed = self.seed
        while True:
            game_report = self.game.next_report()
            if "ready" not in game_report:
                yield self._summary(game_report)
            elif daemon.status().phase == "idle":
                daemon.start(self.policy, participant=REAL_PARTICIPANT, seed=seed, without=_SENSORS)
                say("Mission started.")
                seed += 1

    def _is_connected(self, status: Status) -> bool:
        absent = {role.role for role in status.streams.roles if not role.stream}
        return status.game.connected and absent <= set(() if self.simulated else _SENSORS)

    def _wait_until(self, holds: Callable[[Status], bool], timeout_s: float = math.inf) -> None:
        deadline = time.monotonic() + timeout_s
        while not holds(self.service.daemon.status()):
            self.game.check_alive()
            if time.monotonic() > deadline:
                raise CohelmError("The game's streams were not found. Does a firewall block LSL?")
            time.sleep(_POLL_S)

    def _summary(self, game_report: dict[str, Any]) -> dict[str, Any]:
        """What the daemon and the game each saw of the mission that has just ended."""
        if not (mission := self.service.daemon.status().mission):
            raise CohelmError(_GAME_LOST)
        journal = self.service.daemon.store.journal(mission.id)
        sent = [entry.seq for entry in journal if isinstance(entry, Decided)]
        answered = {entry.seq for entry in journal if isinstance(entry, Acknowledged)}
        return {
            "simulated": self.simulated,
            "policy": mission.policy,
            "windows": len(sent),
            "commands": game_report["commands"],
            "acknowledged": len(answered.intersection(sent)),
            "score": mission.score,
            "end": mission.end,
            "recording": mission.recording,
            "latency_ms": game_report["latency_ms"],
        }


@contextmanager
def running_demo(
    folder: Path, policy: str, seed: int, speed: float, headless: bool = True, play: bool = False
) -> Iterator[Demo]:
    """Unless it is headless, the game's first report holds the address of its page."""
    # A session of its own keeps the demo's streams out of any study's recording, and the reverse.
    os.environ.setdefault(SESSION_VARIABLE, f"cohelm-demo-{secrets.token_hex(4)}")
    config = LabConfig(port=0, link="tcp://127.0.0.1:0", publish_decisions=True)
    options = [f"--seed={seed}", f"--patience={_GAME_PATIENCE_S}"]
    if not play:
        options += ["--headless" if headless else "--simulated", "--fast-rest", f"--speed={speed}"]
    # The game outlives the daemon's inlets, or liblsl would report each of its streams as broken.
    with ExitStack() as afterwards, running_service(folder, config, "demo") as service:
        game = GameProcess([*options, f"--link={service.daemon.link_address}"])
        afterwards.callback(game.close)
        afterwards.callback(gc.collect)
        # Refuses a wrong policy now, and compiles while the game does.
        Controller(service.daemon.task, policy, service.daemon.shelf.take("demo").bundle)
        yield Demo(service, game, policy, seed, simulated=not play)
