"""After an episode: where another answer would have taught more (Wu 2017, 8.10 and 4.22)."""

from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.meta.asking import NO, YES, answer_chances, best_actions, reweighted
from cohelm_models.meta.learner import Episode, Learner
from cohelm_models.meta.particles import Model
from cohelm_models.meta.roles import State

_AGREED = 0.8
"""No advice is given until this share of the weight agrees on a best action."""
_WORTH_SAYING = 0.05


class Tip(NamedTuple, Generic[State]):
    step: int
    state: State
    given: int
    better: int
    about: int | None = None
    """If the question was about one action, `given` and `better` are YES and NO."""


def teaching_tips(
    learner: Learner[Model, State], episode: Episode[Model, State], clarity: float = 1.0
) -> list[Tip[State]]:
    """Takes the learner's belief now for the truth. `clarity` is the eta of 4.22.

    The features of 4.22 are which actions are best, in each state that was asked about. A good
    answer is worth much, and leaves the learner expecting the features of the truth. To a
    yes/no question, that is the true one.
    """
    states = list(dict.fromkeys(lesson.state for lesson in episode.lessons))
    now, terms = learner.particles, learner.terms

    def features(models: Sequence[Model]) -> Floats:
        best = [best_actions(learner.values(state, models), terms.tie) for state in states]
        return np.hstack(best).astype(float)

    tips = []
    for lesson in episode.lessons:
        values = learner.values(lesson.state)
        agreement = now.weights @ best_actions(values, terms.tie)
        if lesson.about is not None:
            is_best = agreement[lesson.about]
            other, support = (NO, 1 - is_best) if lesson.answer == YES else (YES, is_best)
            if support >= _AGREED:
                tips.append(Tip(lesson.step, lesson.state, lesson.answer, other, lesson.about))
            continue
        if agreement.max() < _AGREED:
            continue
        chances = answer_chances(learner.values(lesson.state, lesson.models), terms)
        after = np.array([reweighted(lesson.weights, column) for column in chances.T])
        gaps = after @ features(lesson.models) - now.weights @ features(now.models)
        merits = now.weights @ values - clarity * (gaps**2).sum(axis=1)
        if merits.max() > merits[lesson.answer] + _WORTH_SAYING:
            tips.append(Tip(lesson.step, lesson.state, lesson.answer, int(merits.argmax())))
    return tips
