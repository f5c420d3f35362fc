"""Following one mission's hidden level, window by window."""

from collections.abc import Mapping

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.belief import update_belief
from cohelm_models.decision.classifier import UNMEASURED


class Tracker:
    """The belief under a bundle's nominal model, given what the game did and what was measured."""

    def __init__(self, bundle: Bundle) -> None:
        self._model, self._classifiers = bundle.model, bundle.classifiers
        self.belief: Floats = bundle.model.start.sum(axis=0)
        """(L,): the probability of each level in the latest window."""
        levels = len(self.belief)
        self._situation: int | None = None
        self._stay, self._no_evidence = np.eye(levels), np.ones(levels)
        self._ranks = np.linspace(0, 1, levels)

    @property
    def performance(self) -> float:
        """The expected level, from 0 for the worst to 1 for the best."""
        return min(float(self.belief @ self._ranks), 1.0)

    def advance(
        self, action: int, features: Mapping[str, float]
    ) -> tuple[int, float] | tuple[None, None]:
        """Take in a window spent under `action`, and give its observation and evidence, if any."""
        situation = action  # A bundle's situations are its task's actions: see `Bundle.situations`.
        moves = self._stay
        if self._situation is not None:
            moves = self._model.transition[action, self._situation, :, situation].copy()
        self._situation = situation

        classifier = self._classifiers[situation]
        row = [features.get(name, np.nan) for name in classifier.features]
        [evidence], [seen] = classifier.classify(np.array([row], dtype=float))
        if seen == UNMEASURED:
            self._update(moves, self._no_evidence)
            return None, None
        if not self._update(moves, self._model.observation[situation, :, seen].copy()):
            self._update(moves, self._no_evidence)
        return int(seen), float(evidence)

    def hold(self) -> None:
        """Take in a window that was never reported, supposing that nothing was switched."""
        if self._situation is not None:
            self.advance(self._situation, {})

    def _update(self, moves: Floats, likelihood: Floats) -> bool:
        before, self.belief = self.belief, np.empty_like(self.belief)
        return update_belief(before, moves, likelihood, self.belief)
