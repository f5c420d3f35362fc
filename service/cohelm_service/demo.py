"""The whole loop on one machine: the daemon, the game, and a simulated player or a person."""

import math
import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Acknowledged, Asked, Decided
from cohelm_service.api.service import Service, running_service
from cohelm_service.faults.daemon import DaemonFaults
from cohelm_service.faults.kinds import STREAM_FAULTS, Fault
from cohelm_service.game.process import GameProcess
from cohelm_service.missions.config import LabConfig
from cohelm_service.missions.status import Status
from cohelm_service.streams.lsl import SESSION_VARIABLE

SIMULATED_PARTICIPANT = "simulated"
REAL_PARTICIPANT = "player"
_GAME_PATIENCE_S = 20
_START_UP_S = 300.0
_POLL_S = 0.1


@dataclass(frozen=True)
class Demo:
    service: Service
    game: GameProcess
    policy: str
    seed: int
    simulated: bool
    faults: Sequence[Fault]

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
            daemon.start(daemon.plan(self.policy, None, SIMULATED_PARTICIPANT, self.seed))
            say("Mission started.")
        else:
            say("Open the game's page. The mission starts when you say there that you are ready.")
        seed = self.seed
        with closing(DaemonFaults(self.service, self.faults, self.game.restart, say)) as faults:
            while True:
                faults.strike_if_due()
                report = self.game.poll() or {}
                if "game" in report:
                    say(f"Game:    {report['game']}")
                elif "mission" in report:
                    yield self._summary(report)
                elif "ready" in report and daemon.status().phase == "idle":
                    without = daemon.task.sensors
                    daemon.start(daemon.plan(self.policy, None, REAL_PARTICIPANT, seed, without))
                    say("Mission started.")
                    seed += 1

    def _is_connected(self, status: Status) -> bool:
        absent = {role.role for role in status.streams.roles if not role.stream}
        return status.game.connected and absent <= set(
            () if self.simulated else self.service.daemon.task.sensors
        )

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
            raise CohelmError("The game reported a mission that the daemon never ran.")
        journal = self.service.daemon.store.journal(mission.id)
        sent = [entry.seq for entry in journal if isinstance(entry, Decided)]
        answered = {entry.seq for entry in journal if isinstance(entry, Acknowledged)}
        return {
            "simulated": self.simulated,
            "policy": mission.policy,
            "windows": len(sent),
            "commands": game_report["commands"],
            "acknowledged": len(answered.intersection(sent)),
            "questions": sum(isinstance(entry, Asked) for entry in journal),
            "score": mission.score,
            "end": mission.end,
            "recording": mission.recording,
            "latency_ms": game_report["latency_ms"],
        }


@contextmanager
def running_demo(
    folder: Path,
    policy: str,
    seed: int,
    speed: float,
    headless: bool = True,
    play: bool = False,
    faults: Sequence[Fault] = (),
) -> Iterator[Demo]:
    """Unless it is headless, the game's first report holds the address of its page."""
    # A session of its own keeps the demo's streams out of any study's recording, and the reverse.
    os.environ.setdefault(SESSION_VARIABLE, f"cohelm-demo-{secrets.token_hex(4)}")
    config = LabConfig(port=0, link="tcp://127.0.0.1:0", publish_decisions=True)
    options = ["--for-demo", f"--seed={seed}", f"--patience={_GAME_PATIENCE_S}"]
    options += [f"--fault={fault}" for fault in faults if fault.name in STREAM_FAULTS]
    if not play:
        options += ["--headless" if headless else "--simulated", "--fast-rest", f"--speed={speed}"]
    # The game outlives the daemon's inlets, or liblsl would report each of its streams as broken.
    with ExitStack() as afterwards, running_service(folder, config, "demo") as service:
        game = GameProcess([*options, f"--link={service.daemon.link_address}"])
        afterwards.callback(game.close)
        # Refuses a wrong policy now, and compiles while the game does.
        service.daemon.plan(policy)
        yield Demo(service, game, policy, seed, simulated=not play, faults=faults)
