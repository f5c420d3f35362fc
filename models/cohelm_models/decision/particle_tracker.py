"""Following one person through all of a bundle's posterior models at once."""

from collections.abc import Collection, Sequence

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.belief import sight_table
from cohelm_models.decision.context import Context
from cohelm_models.decision.layout import Cell
from cohelm_models.decision.observer import Observer
from cohelm_models.decision.particle_tables import particle_tables
from cohelm_models.decision.tracker import Tracker
from cohelm_models.errors import CohelmError
from cohelm_models.meta.asking import reweighted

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
        self._sum_levels()

    def weigh(self, likelihoods: Floats) -> None:
        """What every particle rules out is ignored."""
        if self.weights @ likelihoods > 0:
            self.weights = reweighted(self.weights, likelihoods)
        self._sum_levels()

    def anticipate(self, window: int, action: int) -> None:
        """Work out now what that window will need, if it is spent under that action."""
        if (context := self._bundle.context) and self._situation is not None:
            phase = context.layout.phase_of(window)
            self.tables.reward_chances((phase, action, self._situation, self.context))

    def _follow_level(
        self, observer: Observer | None, action: int, origin: int | None, seen: int
    ) -> None:
        weights = self.weights.reshape(len(self.belief), -1)
        if origin is not None:
            moved = np.einsum("im,ijm->jm", weights, self.tables.moves[action, origin])
            if (total := moved.sum()) > 0:
                self.weights = moved.ravel() / total
        sights = self._spare_sights.get(observer, self.tables.sights) if observer else None
        if sights is None:
            self._sum_levels()
        else:
            self.weigh(np.broadcast_to(sights[action, seen], weights.shape).ravel())

    def _weigh_reward(self, context: Context, cell: Cell, earned: int) -> None:
        self.weigh(self.tables.reward_chances(cell)[earned])

    def _sum_levels(self) -> None:
        self.belief = self.weights.reshape(len(self.belief), -1).sum(axis=1)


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
