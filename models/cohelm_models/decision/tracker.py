"""Following one mission's hidden level, window by window."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from math import fsum, isfinite, nan
from operator import mul
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.belief import (
    link_table,
    output_links,
    sight_table,
    update_belief,
    weigh_belief,
)
from cohelm_models.decision.classifier import UNMEASURED
from cohelm_models.decision.context import Context
from cohelm_models.decision.guard import EVIDENCE, sameness
from cohelm_models.decision.layout import Cell
from cohelm_models.decision.observer import Observer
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
        model, context = bundle.model, bundle.context
        self.senses = Senses(bundle, without)
        self.belief: Floats = model.start.sum(axis=0)
        """(L,): the probability of each level in the latest window."""
        self.output = self.belief
        """(L,): certainty in the latest output of a classifier; before any, the start belief."""
        self.context = int(context.start.argmax()) if context else 0
        self.score = 0.0
        self.blind_windows = 0
        """How many of the latest windows in a row gave no evidence, doubted or missing."""
        self.is_doubtful = False
        """Whether something was doubted in those."""
        levels = len(self.belief)
        # Each observer has its own links. With none, any will do: only UNMEASURED is looked up.
        sights = {one: one.observation for one in self.senses.observers} | {None: model.observation}
        sights = {one: sights[one] ** (context.temper if context else 1) for one in sights}
        self._links = {one: link_table(model.transition, sights[one]) for one in sights}
        # The first window follows no transition: it only corrects the start belief.
        self._first_links = {
            one: (sight_table(sights[one])[..., None] * np.eye(levels)).copy() for one in sights
        }
        self._output_links = output_links(levels, model.observation.shape[2])
        self._ranks = np.linspace(0, 1, levels).tolist()
        for observer in self.senses.observers:
            for classifier in observer.classifiers:
                _ = classifier.packed  # Now, and not in the window in which a sensor is lost.
        self._bundle = bundle
        self._situation: int | None = None
        self._previous: Mapping[str, float] = {}
        self._grade, self._sameness = UNMEASURED, 0

    @property
    def performance(self) -> float:
        """The expected level, from 0 for the worst to 1 for the best."""
        return min(fsum(map(mul, self.belief.tolist(), self._ranks)), 1.0)

    def advance(self, window: int, action: int, features: Mapping[str, float]) -> Sighting:
        """Take in a window spent under `action`, through the richest observer that can read it."""
        inputs = self.senses.inputs.of(window, action, features, self._previous)
        self._previous = inputs
        observer, sighting = self._look(action, inputs)
        self._take_in(window, action, observer, sighting, inputs)
        return sighting

    def advance_graded(
        self, window: int, action: int, grade: int, reward: float, context: int
    ) -> None:
        """Take in a window drawn from the model itself, which has a grade and no features."""
        sighting = Sighting(grade, doubted=self._doubt_if_stuck(grade))
        self._take_in(window, action, None, sighting, {self._bundle.task.reward: reward})
        self.context = context

    def hold(self, window: int) -> None:
        """Take in a window that was never reported, supposing that nothing was switched."""
        if self._situation is None:
            self.blind_windows += 1
        else:
            self.advance(window, self._situation, {})

    def _take_in(
        self,
        window: int,
        action: int,
        observer: Observer | None,
        sighting: Sighting,
        inputs: Mapping[str, float],
    ) -> None:
        is_blind = sighting.observation is None or EVIDENCE in sighting.doubted
        seen = UNMEASURED if is_blind else sighting.observation or 0
        self.blind_windows = self.blind_windows + 1 if is_blind else 0
        self.is_doubtful = is_blind and (self.is_doubtful or bool(sighting.doubted))

        # A bundle's situations are its task's actions: see `Bundle.situations`.
        origin, self._situation = self._situation, action
        self._follow_level(observer, action, origin, seen)
        before, self.output = self.output, np.empty_like(self.output)
        update_belief(before, self._output_links, seen, self.output)
        self._follow_context(window, action, origin, inputs)

    def _look(self, action: int, inputs: Mapping[str, float]) -> tuple[Observer | None, Sighting]:
        guard, missing = self._bundle.guard, self.senses.missing(inputs)
        strays = guard.strays(inputs) if guard else []
        doubted = tuple(name for name in strays if name in self.senses.needs)
        observer = self.senses.richest(missing + doubted)
        if observer is None:
            return None, Sighting(missing=missing, doubted=doubted)
        classifier = observer.classifier_in(action)
        row = [inputs[name] for name in classifier.features]
        [evidence], [grade] = (each.tolist() for each in classifier.classify([row]))
        doubted += self._doubt_if_stuck(grade)
        return observer, Sighting(grade, evidence, missing, doubted)

    def _doubt_if_stuck(self, grade: int) -> tuple[str, ...]:
        self._sameness, self._grade = sameness(self._sameness, grade, self._grade), grade
        guard = self._bundle.guard
        return (EVIDENCE,) if guard and self._sameness >= guard.patience else ()

    def _follow_level(
        self, observer: Observer | None, action: int, origin: int | None, seen: int
    ) -> None:
        if origin is None:
            links = self._first_links[observer][action]
        else:
            links = self._links[observer][action, origin, action]
        before, self.belief = self.belief, np.empty_like(self.belief)
        if not update_belief(before, links, seen, self.belief):
            update_belief(before, links, UNMEASURED, self.belief)

    def _weigh_reward(self, context: Context, cell: Cell, earned: int) -> None:
        weigh_belief(self.belief, context.nominal.reward[cell], earned)

    def _follow_context(
        self, window: int, action: int, origin: int | None, inputs: Mapping[str, float]
    ) -> None:
        """The reward is evidence here and nowhere else, since these classifiers never read it."""
        if (context := self._bundle.context) is None:
            return
        layout = context.layout
        if isfinite(reward := inputs.get(self._bundle.task.reward, nan)):
            self.score += reward
            if origin is not None:
                cell = layout.phase_of(window), action, origin, self.context
                self._weigh_reward(context, cell, bisect_left(layout.reward_cuts, reward))
        self.context = layout.context_after(self.context, inputs)
