"""The Firefighter game with a simulated person at the controls, wired to simulated sensors."""

import secrets
from collections.abc import Mapping, Sequence

import numpy as np

from cohelm_models.firefighter.sensors import ECG_HZ, GAZE_HZ
from cohelm_models.firefighter.sitting import Samples, Sitting
from cohelm_models.signals.inputs import describe_game_stream
from cohelm_models.signals.sources import SIMULATED_SOURCE, StreamDescription
from cohelm_models.task import firefighter_task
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
        """A simulated person rests whenever no mission runs."""

    def rest(self, seconds: float) -> Chunks:
        return _chunks(self._sitting.rest(seconds))

    def start_mission(self) -> None:
        self._sitting.start_mission()

    def play(self, seconds: float, settings: Mapping[str, str]) -> Chunks:
        return _chunks(self._sitting.play(seconds, settings))

    def applied(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        return settings


def _chunks(samples: Samples) -> Chunks:
    return (
        (samples.ecg_s, samples.ecg),
        (samples.gaze_s, samples.gaze),
        (samples.message_s, np.array(samples.texts, dtype=object)),
        (samples.message_s, samples.numbers),
    )
