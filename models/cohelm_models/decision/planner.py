"""Planning for the windows that are left, in a model with visible context.

Values are those of a controller that will know the level from the next window on (QMDP, Littman,
Cassandra and Kaelbling 1995). That costs little here, where every action yields evidence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats, Ints
from cohelm_models.decision.context import Tables
from cohelm_models.decision.layout import Layout
from cohelm_models.decision.model import Model
from cohelm_models.decision.plan import Plan

_SCORE_POINTS, _SCORE_BANDS = 15, 5
_ABOVE_TARGET = 0.1
"""What a point above the target is worth: nothing would leave a lucky mission without a plan."""
_STAGE_GROWTH, _EXACT_STAGES = 1.25, 6
_RESOLUTION = 2.0**-9
"""Of stored values, as a share of the rewards' range. More digits would only fill the bundle."""


class Target(NamedTuple):
    """CVaR at `level` is the best that one can do for the scores up to their quantile, `score`
    (Rockafellar and Uryasev 2000)."""

    score: float
    level: float


def tolls_away_from(fixed: int, actions: int, toll: float) -> Floats:
    """(A,): a window under any action but the `fixed` one pays the toll."""
    tolls: Floats = toll * (np.arange(actions) != fixed)
    return tolls


class Planner:
    def __init__(self, model: Model, tables: Tables, layout: Layout, horizon: int) -> None:
        self._drift, self._horizon, self._layout = model.drift, horizon, layout
        actions, situations, contexts, levels = self._layout.shape
        moves = np.ones((actions, levels, situations, contexts, 1), np.float32)
        for gauge in reversed(tables.gauges):
            moves = (_by_level(gauge)[..., None] * moves[..., None, :]).reshape(
                *moves.shape[:4], -1
            )
        # Products of rare moves are subnormal, which a processor multiplies very slowly.
        moves[moves < 1e-12] = 0
        self._moves = moves.reshape(actions, levels, -1, contexts)
        self._rewards = [_by_level(phase) for phase in tables.reward]
        self._survival = _by_level(1 - tables.ending[None, ..., None])

    def plan(self, tolls: Floats, target: Target | None = None) -> Plan:
        """The best plan, if each window spent under an action costs that action's toll."""
        worth = np.array(self._layout.rewards)
        grid = _score_grid(worth, target)
        bands = np.arange(len(grid.scores)).reshape(min(len(grid.scores), _SCORE_BANDS), -1)
        last_windows, middles = stages_of(self._horizon)
        kept = [
            values[..., bands[:, bands.shape[1] // 2]]
            for window, values in self._sweep(tolls, grid)
            if window in middles
        ]
        values = np.array(kept[::-1]).transpose(0, 5, 4, 3, 1, 2)
        step = _RESOLUTION * 2 ** np.round(np.log2(np.ptp(worth)))
        regrets = np.floor((values - values.max(axis=4, keepdims=True)) / step) * step
        return Plan(regrets, last_windows.astype(float), grid.scores[bands[:, -1]])

    def prospects(self) -> Floats:
        """(V, C, L): the most that can be expected of the second half of a mission."""
        sweep = self._sweep(
            np.zeros(self._layout.shape[0]), _score_grid(np.array(self._layout.rewards), None)
        )
        values = next(values for window, values in sweep if window < self._horizon / 2)
        return np.array(np.moveaxis(values.max(axis=0)[..., 0], 0, 2), float)

    def _sweep(self, tolls: Floats, grid: "_Grid") -> Iterator[tuple[int, NDArray[np.float32]]]:
        """From the end backwards: a window, and the (A, L, V, C, S) values once it is over."""
        actions, situations, contexts, levels = self._layout.shape
        drift, scores = self._drift.astype(np.float32), len(grid.scores)
        costs = tolls.astype(np.float32)[:, None, None, None, None]
        earned = [phase @ grid.gains - costs for phase in self._rewards]
        best = np.zeros((situations, levels, contexts, scores), np.float32)
        for window in range(self._horizon - 1, 0, -1):
            phase = self._layout.phase_of(window)
            ahead = (self._moves @ best).reshape(earned[phase].shape)
            if scores > 1:
                shifted = (ahead @ grid.shifts).reshape(*ahead.shape[:4], -1, scores)
                ahead = (self._rewards[phase][..., None, :] @ shifted)[..., 0, :]
            arrived = (earned[phase] + ahead).reshape(actions, levels, -1)
            values = self._survival * (drift @ arrived).reshape(ahead.shape)
            best = np.ascontiguousarray(values.max(axis=0).swapaxes(0, 1))
            yield window - 1, values


class _Grid(NamedTuple):
    scores: Floats
    """(S,): the score so far."""
    gains: NDArray[np.float32]
    """(K, S): what each reward is worth there."""
    shifts: NDArray[np.float32]
    """(S, K * S): how much of each score is reached by each reward from each score."""


def _by_level(table: Floats) -> NDArray[np.float32]:
    """(A, V, C, L, K) as (A, L, V, C, K)."""
    return np.ascontiguousarray(np.moveaxis(table, 3, 1), np.float32)


def _score_grid(worth: Floats, target: Target | None) -> _Grid:
    if target is None:
        return _Grid(np.zeros(1), worth[:, None].astype(np.float32), np.ones((1, 1), np.float32))
    margin = np.ptp(worth)
    scores = np.linspace(
        min(0, target.score - margin), max(0, target.score + margin), _SCORE_POINTS
    )
    after = scores + worth[:, None]
    below_target = np.minimum(after, target.score) - np.minimum(scores, target.score)
    gains = (below_target / target.level + _ABOVE_TARGET * worth[:, None]) / (1 + _ABOVE_TARGET)
    shifts = [np.interp(after.ravel(), scores, corner) for corner in np.eye(len(scores))]
    return _Grid(scores, gains.astype(np.float32), np.array(shifts, np.float32))


def stages_of(horizon: int) -> tuple[Ints, Ints]:
    """The last and the middle window of each stage of a plan.

    Each of the last decisions has its own. Further from the end a plan changes more slowly.
    """
    left = [1]
    while left[-1] < horizon:
        left.append(left[-1] + 1 if len(left) < _EXACT_STAGES else int(left[-1] * _STAGE_GROWTH))
    lasts = np.array([horizon - 1 - count for count in left[-2::-1]])
    return lasts, (lasts + np.append(0, lasts[:-1] + 1)) // 2
