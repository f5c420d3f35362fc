"""Running a game under a controller, which it knows only through LSL and ZeroMQ."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_models.task import Task
from cohelm_service.game.source import READER_TIMEOUT_S, Broadcast, Source
from cohelm_service.link.client import GameClient
from cohelm_service.link.protocol import Command, Phase

_FINE_SLICE_S = 0.1
_COARSE_SLICE_S = 1.0
_COARSE_FROM_SPEED = 10
_FAST_REST_SPEED = 100
_LISTEN_S = 0.1
_LONGEST_CATCH_UP_S = 0.25


@dataclass(frozen=True)
class Situation:
    """What the game knows of its controller."""

    phase: Phase = "idle"
    heard: bool = False
    """Whether any controller has ever spoken."""
    quiet: bool = False
    """Whether it has since fallen silent."""
    duration_s: float | None = None


@dataclass
class Outcome:
    mission: str
    commands: int = 0
    """Those that answered a window."""
    score: float = 0.0
    end: str | None = None
    latencies_ms: list[float] = field(default_factory=list)
    """From sending a window's last sample to receiving its command."""

    def latency_ms(self, percentile: float) -> float | None:
        return float(np.percentile(self.latencies_ms, percentile)) if self.latencies_ms else None


def slice_length_s(speed: float) -> float:
    """How much to send at once: little enough to look live, in a few milliseconds or more."""
    return _COARSE_SLICE_S if speed >= _COARSE_FROM_SPEED else _FINE_SLICE_S


class Host:
    """At speed 1 the game never waits. Any faster run is in lock-step with its controller.

    In lock-step, time stands still between missions, and at each window's end until the command
    for it arrives. A seed therefore gives the same mission at any such speed.

    A source that a person plays gives `live_step_s`. It is stepped that finely, waits for no
    reader, and stamps its samples from LSL's clock, as the person's sensors do. `watch` is called
    at every turn.
    """

    def __init__(
        self,
        source: Source,
        client: GameClient,
        task: Task,
        speed: float,
        fast_rest: bool = False,
        *,
        live_step_s: float | None = None,
        watch: Callable[[Situation], None] | None = None,
        broadcast: Broadcast | None = None,
    ) -> None:
        self._source = source
        self._client = client
        self._task = task
        self._speed = speed
        self._rest_speed = max(speed, _FAST_REST_SPEED) if fast_rest else speed
        self._lock_step = speed > 1
        self._live_step_s = live_step_s
        self._watch = watch
        epoch_s = 0.0 if live_step_s else None
        self._broadcast = broadcast or Broadcast(source.streams, task, epoch_s)
        self._readers_due_at = -math.inf
        self._command: Command | None = None
        self._outcome: Outcome | None = None
        self._rest_left_s = 0.0
        self._next_slice_at = time.monotonic()
        self._last_window = -1
        self._unanswered_since: float | None = None

    def missions(self, patience_s: float = math.inf) -> Iterator[Outcome]:
        """Play whatever the controller starts, unless it is lost for `patience_s`."""
        while True:
            if self._watch:
                self._watch(self._situation)
            wait_s = self._next_slice_at - time.monotonic()
            if command := self._client.poll(_LISTEN_S if self._is_held else max(0.0, wait_s)):
                outcome = self._outcome
                self._obey(command)
                if outcome and outcome is not self._outcome:
                    yield outcome
            elif self._command and self._client.quiet_s > patience_s:
                raise CohelmError(f"The controller has been silent for {patience_s:g} s.")
            elif self._command is None and self._client.refusal:
                raise CohelmError(f"The controller refused this game: {self._client.refusal}")
            elif time.monotonic() < self._readers_due_at:
                self._look_for_readers()
            elif not self._is_held:
                self._advance()

    @property
    def _situation(self) -> Situation:
        if self._command is None:
            return Situation()
        command, quiet = self._command, self._client.controller_quiet
        return Situation(command.phase, heard=True, quiet=quiet, duration_s=command.duration_s)

    @property
    def _is_playing(self) -> bool:
        return self._outcome is not None and self._source.end is None

    @property
    def _is_held(self) -> bool:
        if self._is_playing:
            return self._lock_step and self._unanswered_since is not None
        return self._lock_step and self._rest_left_s <= 0

    def _obey(self, command: Command) -> None:
        if self._outcome and self._unanswered_since and command.window == self._last_window:
            self._outcome.latencies_ms.append(1000 * (time.perf_counter() - self._unanswered_since))
            self._unanswered_since = None
        if self._command is None or command.mission != self._command.mission:
            self._change_phase(command)
        elif self._outcome and command.window != self._command.window:
            self._outcome.commands += 1
        self._command = command
        applied = self._source.applied(command.settings)
        self._client.acknowledge(
            command, applied, self._source.elapsed_s if self._outcome else None
        )

    def _change_phase(self, command: Command) -> None:
        if self._outcome:
            self._outcome.score, self._outcome.end = self._source.score, self._source.end
        self._outcome, self._rest_left_s, self._readers_due_at = None, 0.0, -math.inf
        if command.phase == "rest":
            self._source.start_rest()
            self._rest_left_s = command.duration_s or self._task.rest_s
        elif command.phase == "mission" and command.mission:
            if not self._live_step_s:
                self._readers_due_at = time.monotonic() + READER_TIMEOUT_S
            self._source.start_mission()
            self._outcome = Outcome(command.mission)
            self._last_window, self._unanswered_since = -1, None
        self._next_slice_at = time.monotonic()

    def _look_for_readers(self) -> None:
        """LSL keeps nothing for a reader that is yet to connect, so a mission waits a moment."""
        self._next_slice_at = time.monotonic()
        if self._broadcast.has_readers():
            self._readers_due_at = -math.inf
        else:
            self._next_slice_at += _LISTEN_S

    def _advance(self) -> None:
        speed = self._rest_speed if self._rest_left_s > 0 else self._speed
        seconds = self._live_step_s or slice_length_s(speed)
        if self._outcome and self._command and self._is_playing:
            self._play(seconds, self._command, self._outcome)
        else:
            self._broadcast.send(self._source.rest(seconds))
            self._rest_left_s = round(self._rest_left_s - seconds, 3)
        self._next_slice_at += seconds / speed
        if self._lock_step:
            # Time spent waiting for the controller is not made up for by hurrying afterwards.
            self._next_slice_at = max(self._next_slice_at, time.monotonic())
        elif self._live_step_s:
            # Nobody can play the seconds that a stalled computer would rush through.
            self._next_slice_at = max(self._next_slice_at, time.monotonic() - _LONGEST_CATCH_UP_S)

    def _play(self, seconds: float, command: Command, outcome: Outcome) -> None:
        settings = self._task.safe_settings if self._client.controller_quiet else command.settings
        self._broadcast.send(self._source.play(seconds, settings))
        elapsed_s = self._source.elapsed_s
        if (window := int(elapsed_s // self._task.window_s) - 1) > self._last_window:
            self._last_window, self._unanswered_since = window, time.perf_counter()
        if self._source.end:
            self._client.report_end(
                outcome.mission, self._source.end, self._source.score, elapsed_s
            )
