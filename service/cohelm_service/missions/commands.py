"""What a mission has told its game, and what the game has acknowledged."""

from collections.abc import Mapping
from typing import Protocol

from cohelm_models.journal import Acknowledged, Started
from cohelm_service.link.protocol import Ack, Phase
from cohelm_service.missions.applied import AppliedSettings


class Link(Protocol):
    @property
    def connected(self) -> bool: ...

    def command(
        self, phase: Phase, mission: str | None, window: int | None, settings: Mapping[str, str]
    ) -> int: ...


class Commands:
    def __init__(self, started: Started, link: Link, now_s: float) -> None:
        self.link = link
        self.applied = AppliedSettings(started.task, now_s)
        self.last_sent_s = now_s
        self._mission = started.mission
        self._window_s = started.task.window_s
        self._unacknowledged: set[int] = set()
        self._game_answers = False

    @property
    def expects_acknowledgement(self) -> bool:
        return bool(self._game_answers and self._unacknowledged and self.link.connected)

    def send(
        self, window: int | None, settings: Mapping[str, str], game_time_s: float, now_s: float
    ) -> int:
        """Returns the command's number."""
        seq = self.link.command("mission", self._mission, window, settings)
        self.last_sent_s = now_s
        self._unacknowledged.add(seq)
        self.applied.ask(settings, self.link.connected, game_time_s)
        return seq

    def acknowledge(self, report: Ack, game_time_s: float) -> Acknowledged:
        elapsed_s = game_time_s if report.elapsed_s is None else report.elapsed_s
        # A reading from far ahead of the game's stream is left over from its last mission.
        if elapsed_s > game_time_s + self._window_s:
            elapsed_s = game_time_s
        self.applied.confirm(elapsed_s, report.applied)
        self._unacknowledged = {seq for seq in self._unacknowledged if seq > report.seq}
        self._game_answers = True
        return Acknowledged(
            mission=self._mission, seq=report.seq, applied=report.applied, elapsed_s=elapsed_s
        )

    def stop_waiting(self) -> None:
        """A game that has left a command unanswered is not waited for, until it answers again."""
        if self._unacknowledged:
            self._game_answers = False
