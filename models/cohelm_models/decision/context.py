"""How rewards, gauges and game over depend on what can be seen, and on the hidden level."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.decision.checks import check_probabilities, seal_arrays
from cohelm_models.decision.factor import Factor
from cohelm_models.decision.layout import PHASES, Cells, Layout
from cohelm_models.errors import CohelmError


class Tables(NamedTuple):
    """The chances of a window's outcomes, from the situation and context in which it begins."""

    reward: Floats
    """(phases, A, V, C, L, K)"""
    ending: Floats
    """(V, C, L): that the mission is lost instead."""
    gauges: list[Floats]
    """(A, V, C, L, bands), for each gauge."""


@dataclass(frozen=True, eq=False)
class Context:
    """Refines a bundle's `Model`, whose rewards and ends are then only averages of these."""

    layout: Layout
    weights: Floats
    """Of the layout's factors, end to end: reward, ending, then each gauge."""
    samples: Floats
    """(M, weights): the same for each posterior model."""
    start: Floats
    """(C,): the context after the first window."""
    first_reward: Floats
    """(K,)"""
    temper: float
    """The power to which a grade's likelihood is raised, since a person's windows are alike."""
    couplings: tuple[float, ...]
    """For each gauge, the share of windows in which it moves in step with the reward; below 0,
    against it. A fire put out costs water, which narrows the scores but leaves their mean."""

    def __post_init__(self) -> None:
        seal_arrays(
            self,
            weights=(float, "weights"),
            samples=(float, "models weights"),
            start=(float, "contexts"),
            first_reward=(float, "rewards"),
        )
        check_probabilities("The first context", self.start, axes=1)
        check_probabilities("The first reward", self.first_reward, axes=1)
        layout, cell = self.layout, Cells(*np.zeros((len(Cells._fields), 1), np.int64))
        factors = [layout.reward_factor(cell), layout.ending_factor(cell)]
        size = sum(factor.size for factor in factors + layout.gauge_factors(cell))
        found = len(self.weights), len(self.start), len(self.first_reward), len(self.couplings)
        expected = size, layout.shape[2], len(layout.rewards), len(layout.gauges)
        if found != expected or not 0 <= self.temper <= 1:
            raise CohelmError("The context does not fit its layout.")

    @cached_property
    def nominal(self) -> Tables:
        return Tabulator(self.layout)(self.weights)


class Tabulator:
    """Turns weights into tables. Keep one for many models: most of the work is in making it."""

    def __init__(self, layout: Layout) -> None:
        self._shape = shape = layout.shape
        self._factors: list[Factor] = [
            layout.reward_factor(_every_cell(PHASES, *shape)),
            layout.ending_factor(_every_cell(1, 1, *shape[1:])),
            *layout.gauge_factors(_every_cell(1, *shape)),
        ]
        self._ends = np.cumsum([factor.size for factor in self._factors])[:-1]

    def __call__(self, weights: Floats) -> Tables:
        reward, ending, *gauges = map(Factor.chances, self._factors, np.split(weights, self._ends))
        return Tables(
            reward.reshape(PHASES, *self._shape, -1),
            ending[:, 1].reshape(self._shape[1:]).copy(),
            [moves.reshape(*self._shape, -1) for moves in gauges],
        )


def _every_cell(*shape: int) -> Cells:
    return Cells(*np.indices(shape).reshape(len(shape), -1))
