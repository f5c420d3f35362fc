"""The Firefighter game with a simulated person at the controls, wired to simulated sensors."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cohelm_models.firefighter.players.sensors import ECG_HZ, GAZE_HZ
from cohelm_models.firefighter.players.sitting import Samples, Sitting
from cohelm_models.signals.inputs import describe_game_stream
from cohelm_models.signals.sources import SIMULATED_SOURCE, StreamDescription
from cohelm_models.task import firefighter_task
from cohelm_service.game.frame import Frame, frame_of
from cohelm_service.game.host import Situation
from cohelm_service.game.source import Chunks


class SimulatedGame:
    name = "Firefighter with a simulated player"

    def __init__(self, seed: int, population: str) -> None:
        # Compiling takes seconds, which the link's heartbeats cannot wait for later.
        rehearsal = Sitting(seed, population)
        rehearsal.rest(1.0)
        rehearsal.start_mission()
        rehearsal.play(1.0, firefighter_task().start_settings)

        self._sitting = Sitting(seed, population)
        self._has_mission = False
        self._gaze_px = np.empty((0, 2), np.float32)
        # LSL reconnects by source id across sessions, so no two runs may share one.
        run = f"{SIMULATED_SOURCE}-{secrets.token_hex(4)}"
        numbers, texts = firefighter_task().streams
        self.streams: Sequence[StreamDescription] = (
            StreamDescription(
                "cohelm-sim-ecg", "ECG", 1, ECG_HZ, source_id=f"{run}-ecg", units=("microvolts",)
            ),
            StreamDescription(
                "cohelm-sim-gaze", "Gaze", 2, GAZE_HZ, source_id=f"{run}-gaze", labels=("x", "y")
            ),
            describe_game_stream(texts, f"{run}-texts"),
            describe_game_stream(numbers, f"{run}-numbers"),
        )

    @property
    def elapsed_s(self) -> float:
        return self._sitting.elapsed_s

    @property
    def score(self) -> float:
        return self._sitting.score

    @property
    def end(self) -> str | None:
        return self._sitting.end

    def start_rest(self) -> None:
        self._has_mission = False

    def rest(self, seconds: float) -> Chunks:
        return _chunks(self._sitting.rest(seconds))

    def start_mission(self) -> None:
        self._sitting.start_mission()
        self._has_mission = True

    def play(self, seconds: float, settings: Mapping[str, str]) -> Chunks:
        samples = self._sitting.play(seconds, settings)
        self._gaze_px = samples.gaze
        return _chunks(samples)

    def applied(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        return settings

    def present(self, situation: Situation) -> Frame:
        """What the player sees, and where on it they look."""
        frame = frame_of(situation, self._sitting if self._has_mission else None)
        if frame.screen != "mission" or not np.isfinite(self._gaze_px[-1:]).any():
            return frame
        screen = firefighter_task().screen
        x, y = self._gaze_px[-1].tolist()
        return replace(frame, gaze=(x / screen.width_px, y / screen.height_px))


def _chunks(samples: Samples) -> Chunks:
    return (
        (samples.ecg_s, samples.ecg),
        (samples.gaze_s, samples.gaze),
        (samples.message_s, np.array(samples.texts, dtype=object)),
        (samples.message_s, samples.numbers),
    )
