"""Following one mission's hidden level, window by window."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.belief import link_table, output_links, sight_table, update_belief
from cohelm_models.decision.classifier import UNMEASURED
from cohelm_models.decision.senses import Senses


class Sighting(NamedTuple):
    """What a window showed. One that no classifier could read has no observation or evidence."""

    observation: int | None = None
    evidence: float | None = None
    missing: tuple[str, ...] = ()
    doubted: tuple[str, ...] = ()


class Tracker:
    """The belief under a bundle's nominal model, given what the game did and what was measured."""

    def __init__(self, bundle: Bundle, without: Collection[str] = ()) -> None:
        model = bundle.model
        self.senses = Senses(bundle, without)
        self.belief: Floats = model.start.sum(axis=0)
        """(L,): the probability of each level in the latest window."""
        self.output = self.belief
        """(L,): certainty in the latest output of a classifier; before any, the start belief."""
        self.blind_windows = 0
        """How many of the latest windows in a row were only predicted."""
        levels = len(self.belief)
        # Each observer has its own links. With none, any will do: only UNMEASURED is looked up.
        sights = {one: one.observation for one in self.senses.observers} | {None: model.observation}
        self._links = {one: link_table(model.transition, sights[one]) for one in sights}
        # The first window follows no transition: it only corrects the start belief.
        self._first_links = {
            one: (sight_table(sights[one])[..., None] * np.eye(levels)).copy() for one in sights
        }
        self._output_links = output_links(levels) if bundle.outputs_are_levels else None
        self._ranks = np.linspace(0, 1, levels)
        self._situation: int | None = None

    @property
    def performance(self) -> float:
        """The expected level, from 0 for the worst to 1 for the best."""
        return min(float(self.belief @ self._ranks), 1.0)

    def advance(self, action: int, features: Mapping[str, float]) -> Sighting:
        """Take in a window spent under `action`, through the richest observer that can read it."""
        missing = self.senses.missing(features)
        seen, sighting = UNMEASURED, Sighting(missing=missing)
        if observer := self.senses.richest(missing):
            classifier = observer.classifiers[action]
            row = [features.get(name, np.nan) for name in classifier.features]
            [evidence], [seen] = classifier.classify(np.array([row], dtype=float))
            if seen != UNMEASURED:
                sighting = Sighting(int(seen), float(evidence), missing)
        self.blind_windows = self.blind_windows + 1 if seen == UNMEASURED else 0

        # A bundle's situations are its task's actions: see `Bundle.situations`.
        origin, self._situation = self._situation, action
        if origin is None:
            links = self._first_links[observer][action]
        else:
            links = self._links[observer][action, origin, action]
        before, self.belief = self.belief, np.empty_like(self.belief)
        if not update_belief(before, links, seen, self.belief):
            update_belief(before, links, UNMEASURED, self.belief)
        if self._output_links is not None:
            before, self.output = self.output, np.empty_like(self.output)
            update_belief(before, self._output_links, seen, self.output)
        return sighting

    def hold(self) -> None:
        """Take in a window that was never reported, supposing that nothing was switched."""
        if self._situation is None:
            self.blind_windows += 1
        else:
            self.advance(self._situation, {})
