"""One simulated person at the game, wired to simulated sensors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.firefighter import messages
from cohelm_models.firefighter.dice import SENSOR_STREAM, keys
from cohelm_models.firefighter.players.participant import TICKS_PER_S, Participant
from cohelm_models.firefighter.players.population import population_named
from cohelm_models.firefighter.players.sensors import (
    BEAT_REACH_S,
    ECG_HZ,
    GAZE_HZ,
    render_ecg,
    render_gaze,
)
from cohelm_models.firefighter.scene import Scene, scene_of
from cohelm_models.firefighter.world import TICK_MS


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
        self._rendered_ticks = self._rendered_messages = 0

    @property
    def time_s(self) -> float:
        return self._participant.time_s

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

    @property
    def scene(self) -> Scene:
        """What the player sees."""
        return scene_of(self._participant.world)

    def rest(self, seconds: float) -> Samples:
        """Sit still and look at a cross. This quits a mission that is still running."""
        self._participant.rest(seconds)
        return self._render()

    def start_mission(self) -> None:
        """Start this person's next mission, now."""
        self._participant.start_mission()
        self._rendered_messages = 0

    def play(self, seconds: float, settings: Mapping[str, str]) -> Samples:
        """Play on under the controller's `mode` and `alarms`. Time stops if the mission ends."""
        self._participant.play(seconds, settings)
        return self._render()

    def _render(self) -> Samples:
        participant = self._participant
        since_s = self._rendered_ticks / TICKS_PER_S
        ecg_indices, gaze_indices = self._new_indices(ECG_HZ), self._new_indices(GAZE_HZ)
        log = participant.log[self._rendered_messages :]
        self._rendered_ticks = participant.ticks
        self._rendered_messages += len(log)

        ecg = np.empty((len(ecg_indices), 1), np.float32)
        beats_s = participant.beats_since(since_s - BEAT_REACH_S)
        render_ecg(beats_s, ecg_indices.start, self._ecg_key, ecg)
        gaze = np.empty((len(gaze_indices), 2), np.float32)
        render_gaze(participant.fixations_since(since_s), gaze_indices.start, self._gaze_key, gaze)
        message_ticks = participant.mission_start_ticks + log["elapsed_ms"] // TICK_MS
        return Samples(
            ecg_s=np.arange(ecg_indices.start, ecg_indices.stop) / ECG_HZ,
            ecg=ecg,
            gaze_s=np.arange(gaze_indices.start, gaze_indices.stop) / GAZE_HZ,
            gaze=gaze,
            message_s=message_ticks / TICKS_PER_S,
            numbers=messages.numbers(log),
            texts=messages.texts(log),
        )

    def _new_indices(self, rate_hz: int) -> range:
        per_tick = rate_hz // TICKS_PER_S
        return range(self._rendered_ticks * per_tick + 1, self._participant.ticks * per_tick + 1)
