"""What each of a bundle's particles expects. A particle is a posterior model at one level.

There are K = L x M of them, in that order: all the models at the worst level come first.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.compiled import kernel
from cohelm_models.decision.belief import sight_table
from cohelm_models.decision.context import Tabulator
from cohelm_models.decision.layout import Cell, Cells
from cohelm_models.decision.planner import Planner, stages_of, tolls_away_from

_LARGEST_REGRET = 8
"""In ranges of a window's reward. An action that loses more is simply out of the question."""
_CODES = 255
"""A regret takes one byte, which holds its root, since small regrets are the ones that decide."""
_KEPT_CHANCES = 2**21


class ParticleTables:
    """Making these plans a mission in every model. `particle_tables` does so once a bundle."""

    def __init__(self, bundle: Bundle) -> None:
        posterior, context = bundle.posterior, bundle.context
        self._context = context
        starts = posterior.start.sum(axis=1).T
        self.prior: Floats = starts.ravel() / starts.sum()
        """(K,)"""
        self.moves: Floats = np.einsum("maviaj->avijm", posterior.transition, order="C")
        """(A, V, L, L, M): from each level to each, under an action taken in a situation."""
        sights = sight_table(posterior.observation) ** (context.temper if context else 1)
        self.sights: Floats = np.ascontiguousarray(np.moveaxis(sights, 0, -1))
        """(V, O + 1, L, M)"""

        rewards = np.array(context.layout.rewards) if context else bundle.model.reward
        self._unit = _LARGEST_REGRET * (float(np.ptp(rewards)) or 1) / _CODES**2
        self._stage_ends = stages_of(bundle.task.horizon)[0][:-1].tolist()
        # On tables this small, more threads only wait for each other.
        with threadpool_limits(1):
            for at, regrets in enumerate(_regrets(bundle)):
                if at == 0:
                    self._codes = np.empty((*regrets.shape, len(posterior)), np.uint8)
                self._codes[..., at] = np.sqrt(regrets / self._unit).round().clip(max=_CODES)
        kept = 1 + _KEPT_CHANCES // (self.prior.size * rewards.size)
        self.reward_chances = lru_cache(kept)(self._reward_chances)

    def values(self, window: int, context: int, situation: int) -> Floats:
        """(K, A), once that window is over: 0 for a particle's best action, less for the others."""
        roots = self._codes_at(window, context, situation).astype(float)
        values: Floats = (roots * roots * -self._unit).T
        return values

    def mean_values(self, weights: Floats, window: int, context: int, situation: int) -> Floats:
        """(A,): `weights @ values`, without the time that the table takes."""
        return _mean_squares(weights, self._codes_at(window, context, situation), -self._unit)

    def _codes_at(self, window: int, context: int, situation: int) -> NDArray[np.uint8]:
        codes = self._codes[bisect_left(self._stage_ends, window), context, situation]
        by_action: NDArray[np.uint8] = codes.reshape(len(codes), -1)
        return by_action

    def _reward_chances(self, cell: Cell) -> Floats:
        """(rewards, K). Only a bundle with a context has them."""
        assert self._context is not None
        layout = self._context.layout
        factor = layout.reward_factor(Cells(*np.broadcast_arrays(*cell, np.arange(layout.levels))))
        chances = factor.chances(self._context.samples[:, : factor.size])
        return np.ascontiguousarray(chances.T.reshape(len(layout.rewards), -1))


@kernel
def _mean_squares(weights: Floats, codes: NDArray[np.uint8], unit: float) -> Floats:
    means = np.empty(len(codes))
    for action in range(len(codes)):
        total = 0.0
        for particle in range(len(weights)):
            total += weights[particle] * float(codes[action, particle]) ** 2
        means[action] = total * unit
    return means


@lru_cache(maxsize=2)
def particle_tables(bundle: Bundle) -> ParticleTables:
    return ParticleTables(bundle)


def _regrets(bundle: Bundle) -> Iterator[Floats]:
    """(stages, C, V, A, L) for each model: what each action loses, if the model is the truth."""
    context, verdict, actions = bundle.context, bundle.verdict, list(bundle.task.actions)
    if context is None:
        yield from _regrets_without_context(bundle)
        return
    fixed, toll = (actions.index(verdict.fixed), verdict.toll) if verdict else (0, 0.0)
    tabulate = Tabulator(context.layout)
    for at, weights in enumerate(context.samples):
        model, tables = bundle.posterior[at], tabulate(weights)
        planner = Planner(model, tables, context.layout, bundle.task.horizon)
        yield -planner.plan(tolls_away_from(fixed, len(actions), toll)).values[:, 0]


def _regrets_without_context(bundle: Bundle) -> Floats:
    posterior, horizon = bundle.posterior, bundle.task.horizon
    middles, kept = stages_of(horizon)[1], []
    later = np.zeros_like(posterior.reward)
    for window in range(horizon - 2, -1, -1):
        values = np.einsum("maviwj,mwj->mvai", posterior.transition, posterior.reward + later)
        later = values.max(axis=2)
        if window in middles:
            kept.append(later[:, :, None] - values)
    return np.stack(kept[::-1], axis=1)[:, :, None]
