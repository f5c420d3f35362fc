"""What a model with visible context tells apart, and which effects it can learn."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from math import isfinite, prod
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from cohelm_models.arrays import Floats, Ints
from cohelm_models.decision.factor import Factor
from cohelm_models.formats.declarations import Declaration

PHASES = 2
"""The opening of a mission, in which rewards may follow other rules, and the rest."""
MOST_CELLS = 200_000

_MAIN_EFFECT, _JOINT_EFFECT = 1.0, 0.3
"""In log-odds."""


Cell: TypeAlias = tuple[int, int, int, int]
"""One window's phase, action, situation and context."""


class Cells(NamedTuple):
    """One window each: the action taken in it, and how things stood when it began."""

    phase: Ints
    action: Ints
    situation: Ints
    context: Ints
    level: Ints


class Layout(Declaration):
    """A actions and as many situations, C contexts (a band of each gauge), L levels, K rewards."""

    settings: tuple[int, ...] = Field(min_length=1)
    """How many values each has."""
    levels: int = Field(ge=2)
    gauges: dict[str, tuple[float, ...]]
    """A reading's band is the number of its gauge's cuts that it exceeds."""
    rewards: tuple[float, ...] = Field(min_length=2)
    """What each class of reward is worth. A reward belongs to the nearest."""
    opening: int = Field(ge=0)
    """The number of windows in the first phase."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(a >= b for row in (self.rewards, *self.gauges.values()) for a, b in pairwise(row)):
            raise ValueError("cuts and rewards must rise")
        if min(self.settings) < 2 or PHASES * prod(self.shape) > MOST_CELLS:
            raise ValueError(f"no model can have the size {self.shape}")
        return self

    @cached_property
    def bands(self) -> tuple[int, ...]:
        return tuple(len(cuts) + 1 for cuts in self.gauges.values())

    @cached_property
    def shape(self) -> tuple[int, int, int, int]:
        """(A, V, C, L)"""
        return prod(self.settings), prod(self.settings), prod(self.bands), self.levels

    @cached_property
    def reward_cuts(self) -> list[float]:
        return [(low + high) / 2 for low, high in pairwise(self.rewards)]

    @property
    def heights(self) -> Floats:
        """(L,): effects are linear in these, so a further level costs no further weight."""
        return np.linspace(-1, 1, self.levels)

    def phase_of(self, window: int) -> int:
        return int(window >= self.opening)

    def bands_of(self, contexts: Ints) -> list[Ints]:
        return list(np.unravel_index(contexts, self.bands)) if self.bands else []

    def context_after(self, context: int, features: Mapping[str, float]) -> int:
        """An unmeasured gauge is taken to have stayed in its band."""
        after, stride = 0, self.shape[2]
        for (name, cuts), count in zip(self.gauges.items(), self.bands, strict=True):
            stride //= count
            reading = features.get(name)
            is_read = reading is not None and isfinite(reading)
            band = bisect_left(cuts, features[name]) if is_read else context // stride % count
            after += band * stride
        return after

    def reward_factor(self, cells: Cells) -> Factor:
        rewards = np.array(self.rewards)
        ranks = (len(rewards) - 1) * (rewards - rewards[0]) / np.ptp(rewards)
        return Factor(self._terms(cells), np.zeros_like(cells.level), ranks[None, :, None])

    def ending_factor(self, cells: Cells) -> Factor:
        """Whether the mission is lost before another window is complete.

        No record shows the action of that last stretch, so the one before it stands in.
        """
        held = cells._replace(phase=np.ones_like(cells.phase), action=cells.situation)
        return Factor(self._terms(held), np.zeros_like(cells.level), np.array([[[0.0], [1.0]]]))

    def gauge_factors(self, cells: Cells) -> list[Factor]:
        """The band in which each gauge ends the window."""
        terms = self._terms(cells._replace(phase=np.ones_like(cells.phase)))
        factors = []
        for count, band in zip(self.bands, self.bands_of(cells.context), strict=True):
            rise = np.arange(count) - np.arange(count)[:, None]
            factors.append(Factor(terms, band, np.dstack([rise > 0, rise < 0]).astype(float)))
        return factors

    def sight_factor(self, grades: Floats) -> Factor:
        """The grade seen in each of (V, L) cells, given each grade's standard score."""
        situation, level = np.indices((self.shape[1], self.levels)).reshape(2, -1)
        plain = np.column_stack([np.ones(len(level)), *self._contrasts(situation)])
        directions = np.tile(grades[None, :, None], (self.shape[1], 1, 1))
        return Factor(plain * self.heights[level, None], situation, directions)

    def _contrasts(self, actions: Ints) -> list[Floats]:
        """Helmert's, for each setting: they favour none of its values."""
        columns = []
        for count, value in zip(self.settings, self._values(actions), strict=True):
            columns += [
                (at * (value == at) - (value < at)) / np.sqrt(2 * at * (at + 1))
                for at in range(1, count)
            ]
        return columns

    def _values(self, actions: Ints) -> tuple[Ints, ...]:
        return np.unravel_index(actions, self.settings)

    def _terms(self, cells: Cells) -> Floats:
        """(N, P), each scaled so that a weight of 1 is a plausible effect."""
        height = self.heights[cells.level]
        taken = self._contrasts(cells.action)
        now, before = self._values(cells.action), self._values(cells.situation)
        switches = [
            [(value == at) & (value != former) for at in range(count)]
            for count, value, former in zip(self.settings, now, before, strict=True)
        ]
        # One step a cut, outwards from the middle band, so that neighbours share their effects.
        steps = [
            band < cut if cut <= count // 2 else band >= cut
            for count, band in zip(self.bands, self.bands_of(cells.context), strict=True)
            for cut in range(1, count)
        ]
        opening = cells.phase == 0
        plain = [*taken, *(switch for row in switches for switch in row), opening]
        main = [height, opening * height, *plain, *steps]
        joint = [
            *(height * other for other in plain[:-1]),
            *(height * opening * other for other in taken),
            *(step * other for step in steps for other in (height, *taken, *switches[0])),
        ]
        scales = np.repeat([_MAIN_EFFECT, _JOINT_EFFECT], [len(main), len(joint)])
        terms: Floats = np.array(main + joint, dtype=float).T * scales
        return terms
