"""A policy that also reads the time left, the gauges and perhaps the score so far."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.decision.checks import seal_arrays
from cohelm_models.decision.policy import Reading
from cohelm_models.errors import CohelmError


@dataclass(frozen=True, eq=False)
class Plan:
    """Takes the action whose values best fit the belief: a `Policy` with one rule an action."""

    values: Floats
    """(stages, score bands, C, V, A, L), of the action for the next window."""
    last_windows: Floats
    """(stages,), rising: a stage serves until this window is over."""
    top_scores: Floats
    """(score bands,), rising: a band serves up to this score. The last serves any above it too."""
    reads: ClassVar[Reading] = "belief"

    def __post_init__(self) -> None:
        seal_arrays(
            self,
            values=(float, "stages scores contexts situations actions levels"),
            last_windows=(float, "stages"),
            top_scores=(float, "scores"),
        )
        if min(np.diff(cuts).min(initial=1) for cuts in (self.last_windows, self.top_scores)) <= 0:
            raise CohelmError("A plan has stages or scores that do not rise.")

    @cached_property
    def probabilities(self) -> Floats:
        """(V, A, A)"""
        situations, actions = self.values.shape[3:5]
        return np.tile(np.eye(actions), (situations, 1, 1))

    def vectors_at(self, window: int, score: float, context: int) -> Floats:
        """(V, A, L), once that window is over."""
        stage, band = bisect_left(self._cuts[0], window), bisect_left(self._cuts[1], score)
        vectors: Floats = self.values[stage, band, context]
        return vectors

    @cached_property
    def _cuts(self) -> tuple[list[float], list[float]]:
        return self.last_windows[:-1].tolist(), self.top_scores[:-1].tolist()
