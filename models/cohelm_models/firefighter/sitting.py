"""One simulated person at the game, wired to simulated sensors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.firefighter import messages
from cohelm_models.firefighter.body import TRACKED
from cohelm_models.firefighter.dice import keys
from cohelm_models.firefighter.participant import TICKS_PER_S, Events, Participant
from cohelm_models.firefighter.people import SENSOR_STREAM, population_named
from cohelm_models.firefighter.sensors import ECG_HZ, GAZE_HZ, render_ecg, render_gaze
from cohelm_models.firefighter.world import TICK_MS

_REMEMBERED = 6
"""Beats and fixations kept from one call to the next: more than can still show in a sample."""


@dataclass(frozen=True)
class Samples:
    """Everything stamped in one stretch of time, its start excluded and its end included."""

    ecg_s: Floats
    ecg: NDArray[np.float32]
    """(n, 1) microvolts at 500 Hz."""
    gaze_s: Floats
    gaze: NDArray[np.float32]
    """(m, 2) pixels at 250 Hz, NaN where the eye is lost."""
    message_s: Floats
    numbers: NDArray[np.float32]
    """(k, 9), as on the game's `nodejsFloat` stream."""
    texts: list[list[str]]
    """k lists of 7, as on its `nodejsString` stream."""


class Sitting:
    """Time starts at 0 and only moves forward, by multiples of 0.1 s.

    The samples do not depend on how time is sliced into calls, nor a mission's game events on the
    rest before it.
    """

    def __init__(self, seed: int, population: str = "lab", person: int = 0) -> None:
        self._participant = Participant(seed, population_named(population), person)
        self._ecg_key, self._gaze_key = keys(2, seed, SENSOR_STREAM, person)
        self._beats_s: Floats = np.empty(0)
        self._fixations: Floats = np.empty((0, TRACKED + 1))
        self._rendered_ticks = 0

    @property
    def time_s(self) -> float:
        return self._participant.ticks / TICKS_PER_S

    @property
    def elapsed_s(self) -> float:
        """The clock of the latest mission."""
        return int(self._participant.world.elapsed_ms) / 1000

    @property
    def score(self) -> int:
        return int(self._participant.world.score)

    @property
    def end(self) -> str | None:
        """Why the latest mission ended, if it has: time, battery, heat or quit."""
        return self._participant.end

    def rest(self, seconds: float) -> Samples:
        """Sit still and look at a cross. This quits a mission that is still running."""
        return self._render(self._participant.rest(seconds))

    def start_mission(self) -> None:
        """Start this person's next mission, now."""
        self._participant.start_mission()

    def play(self, seconds: float, settings: Mapping[str, str]) -> Samples:
        """Play on under the controller's `mode` and `alarms`. Time stops if the mission ends."""
        return self._render(self._participant.play(seconds, settings))

    def _render(self, events: Events) -> Samples:
        self._beats_s = np.concatenate([self._beats_s[-_REMEMBERED:], events.beats_s])
        self._fixations = np.concatenate([self._fixations[-_REMEMBERED:], events.fixations])
        ecg_indices, gaze_indices = self._new_indices(ECG_HZ), self._new_indices(GAZE_HZ)
        self._rendered_ticks = self._participant.ticks

        ecg = np.empty((len(ecg_indices), 1), np.float32)
        render_ecg(self._beats_s, ecg_indices.start, self._ecg_key, ecg)
        gaze = np.empty((len(gaze_indices), 2), np.float32)
        render_gaze(self._fixations, gaze_indices.start, self._gaze_key, gaze)
        message_ticks = self._participant.mission_start_ticks + events.log["elapsed_ms"] // TICK_MS
        return Samples(
            ecg_s=np.arange(ecg_indices.start, ecg_indices.stop) / ECG_HZ,
            ecg=ecg,
            gaze_s=np.arange(gaze_indices.start, gaze_indices.stop) / GAZE_HZ,
            gaze=gaze,
            message_s=message_ticks / TICKS_PER_S,
            numbers=messages.numbers(events.log),
            texts=messages.texts(events.log),
        )

    def _new_indices(self, rate_hz: int) -> range:
        per_tick = rate_hz // TICKS_PER_S
        return range(self._rendered_ticks * per_tick + 1, self._participant.ticks * per_tick + 1)
