"""Following one mission's hidden level, window by window."""

from collections.abc import Mapping

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.belief import link_table, sight_table, update_belief
from cohelm_models.decision.classifier import UNMEASURED


class Tracker:
    """The belief under a bundle's nominal model, given what the game did and what was measured."""

    def __init__(self, bundle: Bundle) -> None:
        model = bundle.model
        self.belief: Floats = model.start.sum(axis=0)
        """(L,): the probability of each level in the latest window."""
        levels = len(self.belief)
        self._classifiers = bundle.classifiers
        self._links = link_table(model.transition, model.observation)
        # The first window follows no transition: it only corrects the start belief.
        self._first_links = (sight_table(model.observation)[..., None] * np.eye(levels)).copy()
        self._ranks = np.linspace(0, 1, levels)
        self._situation: int | None = None

    @property
    def performance(self) -> float:
        """The expected level, from 0 for the worst to 1 for the best."""
        return min(float(self.belief @ self._ranks), 1.0)

    def advance(
        self, action: int, features: Mapping[str, float]
    ) -> tuple[int, float] | tuple[None, None]:
        """Take in a window spent under `action`, and give its observation and evidence, if any."""
        # A bundle's situations are its task's actions: see `Bundle.situations`.
        origin, self._situation = self._situation, action
        links = self._first_links[action] if origin is None else self._links[action, origin, action]
        classifier = self._classifiers[action]
        row = [features.get(name, np.nan) for name in classifier.features]
        [evidence], [seen] = classifier.classify(np.array([row], dtype=float))

        before, self.belief = self.belief, np.empty_like(self.belief)
        if not update_belief(before, links, seen, self.belief):
            update_belief(before, links, UNMEASURED, self.belief)
        return (None, None) if seen == UNMEASURED else (int(seen), float(evidence))

    def hold(self) -> None:
        """Take in a window that was never reported, supposing that nothing was switched."""
        if self._situation is not None:
            self.advance(self._situation, {})
