"""Following one person through all of a bundle's posterior models at once."""

from collections.abc import Collection, Sequence

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.compiled import kernel
from cohelm_models.decision.belief import sight_table
from cohelm_models.decision.context import Context
from cohelm_models.decision.layout import Cell
from cohelm_models.decision.observer import Observer
from cohelm_models.decision.particle_tables import particle_tables
from cohelm_models.decision.tracker import Tracker
from cohelm_models.errors import CohelmError

CARRIED = 0.8
"""The share of the weight that a mission inherits. The rest is dealt afresh, since people change,
and so that no particle is lost for good."""


class ParticleTracker(Tracker):
    """The same evidence as `Tracker` takes, weighing models as well as levels."""

    def __init__(
        self, bundle: Bundle, without: Collection[str], inherited: Sequence[float] | None
    ) -> None:
        super().__init__(bundle, without)
        self.tables = tables = particle_tables(bundle)
        self.weights = tables.prior
        """(K,)"""
        if inherited is not None:
            self.weights = CARRIED * _checked(inherited, tables.prior)
            self.weights += (1 - CARRIED) * tables.prior
        temper = bundle.context.temper if bundle.context else 1
        # The posterior has no tables for a spare observer, so all models share its nominal one.
        self._spare_sights = {
            spare: sight_table(spare.observation)[..., None] ** temper for spare in bundle.spares
        }
        self.belief = self.weights.reshape(len(self.belief), -1).sum(axis=1)
        # Compiles now, and not in the first windows.
        _weighed(_moved(self.weights, tables.moves[0, 0]), tables.sights[0, 0])
        tables.mean_values(self.weights, 0, 0, 0)

    def weigh(self, likelihoods: Floats) -> None:
        """One for each particle, or for each level. What every particle rules out is ignored."""
        by_level = np.ascontiguousarray(likelihoods).reshape(len(self.belief), -1)
        self.weights, self.belief = _weighed(self.weights, by_level)

    def anticipate(self, window: int, action: int) -> None:
        """Work out now what that window will need, if it is spent under that action."""
        if (context := self._bundle.context) and self._situation is not None:
            phase = context.layout.phase_of(window)
            self.tables.reward_chances((phase, action, self._situation, self.context))

    def _follow_level(
        self, observer: Observer | None, action: int, origin: int | None, seen: int
    ) -> None:
        if origin is not None:
            self.weights = _moved(self.weights, self.tables.moves[action, origin])
        sights = self._spare_sights.get(observer, self.tables.sights) if observer else None
        self.weigh(np.ones(len(self.belief)) if sights is None else sights[action, seen])

    def _weigh_reward(self, context: Context, cell: Cell, earned: int) -> None:
        self.weigh(self.tables.reward_chances(cell)[earned])


@kernel
def _moved(weights: Floats, moves: Floats) -> Floats:
    """After (L, L, M) moves between levels, unless every model rules them out."""
    levels, _, models = moves.shape
    moved = np.zeros(len(weights))
    for before in range(levels):
        for after in range(levels):
            source, target = weights[before * models :], moved[after * models :]
            for model in range(models):
                target[model] += source[model] * moves[before, after, model]
    total = moved.sum()
    return moved / total if total > 0 else weights


@kernel
def _weighed(weights: Floats, likelihoods: Floats) -> tuple[Floats, Floats]:
    """Bayes' rule for (L, M) or (L, 1) likelihoods: the new weights, and their sum by level."""
    levels, models = len(likelihoods), len(weights) // len(likelihoods)
    joint, belief = np.empty(len(weights)), np.empty(levels)
    stride = 1 if likelihoods.shape[1] == models else 0
    for level in range(levels):
        for model in range(models):
            at = level * models + model
            joint[at] = weights[at] * likelihoods[level, stride * model]
    total = joint.sum()
    after = joint / total if total > 0 else weights
    for level in range(levels):
        belief[level] = after[level * models : (level + 1) * models].sum()
    return after, belief


def _checked(inherited: Sequence[float], prior: Floats) -> Floats:
    weights = np.array(inherited, float)
    if weights.shape != prior.shape:
        raise CohelmError(
            f"There are {weights.size} weights to carry over, and the bundle has {prior.size} "
            "particles. They must come from a mission under the same bundle."
        )
    if not (weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6):
        raise CohelmError("The weights to carry over must be at least 0, and sum to 1.")
    return weights
