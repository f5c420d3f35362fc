"""Whether to execute, query or observe. The numbers of equations are those of Wu (2017).

All that it knows of a planner is `values`, (K, A): what each of K particles expects of each
action now. `weights`, (K,), sum to 1.
"""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from cohelm_models.arrays import Bools, Floats
from cohelm_models.formats.declarations import Declaration

YES, NO = 0, 1
"""The answers to a question about one action."""

_ROUNDING = 1e-9
"""A gain or a risk below this is none, even where asking is free."""


class Terms(Declaration):
    """What a person's help costs, and how far it is trusted."""

    gain: Literal["information", "value"] = "information"
    """How an answer is valued: in nats, or in reward. A question's cost is in the same unit."""
    open_cost: float = Field(default=0.1, ge=0)
    yes_no_cost: float | None = Field(default=None, ge=0)
    """None if only open questions may be asked."""
    observe_cost: float = Field(default=1.0, ge=0)
    """In reward."""
    trust: float = Field(default=0.9, gt=0.5, lt=1)
    """The eta of 8.19: a best action is named trust / (1 - trust) times as often as another."""
    tie: float = Field(default=0.0, ge=0)
    """An action that is worth at most this much less than the best is a best action too."""


class Choice(NamedTuple):
    kind: Literal["execute", "query", "observe"]
    action: int
    """The best on average (8.12), whatever the kind."""
    about: int | None
    """The action that the best question is about. None if that question is open."""
    gain: float
    """Of the best question, before its cost."""
    risk: float


def best_actions(values: Floats, tie: float) -> Bools:
    """Along the last axis, those that are within `tie` of the best."""
    is_best: Bools = values >= values.max(axis=-1, keepdims=True) - tie
    return is_best


def answer_chances(values: Floats, terms: Terms, about: int | None = None) -> Floats:
    """(K, A): how likely a person is to name each action, if each particle is the truth (8.19).

    For a question `about` one action, (K, 2): the chances of YES and NO.
    """
    is_best = best_actions(values, terms.tie)
    if about is not None:
        is_best = np.column_stack([is_best[:, about], ~is_best[:, about]])
    odds = (1 - terms.trust) + (2 * terms.trust - 1) * is_best
    chances: Floats = odds / odds.sum(axis=1, keepdims=True)
    return chances


def reweighted(weights: Floats, likelihoods: Floats) -> Floats:
    """8.18, given the column of `answer_chances` for what was said or shown."""
    joint = weights * likelihoods
    after: Floats = joint / joint.sum()
    return after


def information_gain(weights: Floats, chances: Floats) -> float:
    """8.20: the expected divergence of the weights now from the weights after the answer."""
    expected = weights @ chances
    return float(expected @ (np.log(expected) - weights @ np.log(chances)))


def value_gain(weights: Floats, chances: Floats, values: Floats) -> float:
    """8.7, as intended: the best action after the answer, against the best one before it."""
    by_answer = (chances.T * weights) @ values
    return float(by_answer.max(axis=1).sum() - by_answer.sum(axis=0).max())


def bayes_risk(weights: Floats, values: Floats) -> float:
    """8.21: what executing is expected to lose for not knowing which particle is the truth."""
    return float(weights @ values.max(axis=1) - (weights @ values).max())


def choose(weights: Floats, values: Floats, terms: Terms, free: bool = False) -> Choice:
    """8.15, with the question of 8.40. Questions are `free` while nothing else can be done."""
    costs: dict[int | None, float] = {None: terms.open_cost}
    if terms.yes_no_cost is not None:
        costs |= dict.fromkeys(range(values.shape[1]), terms.yes_no_cost)
    if free:
        costs = dict.fromkeys(costs, 0.0)
    gains = {about: _gain(weights, values, terms, about) for about in costs}
    about = max(costs, key=lambda about: gains[about] - costs[about])
    risk = bayes_risk(weights, values)

    kind: Literal["execute", "query", "observe"] = "execute"
    if gains[about] >= max(costs[about], _ROUNDING):
        kind = "query"
    elif risk >= max(terms.observe_cost, _ROUNDING):
        kind = "observe"
    return Choice(kind, int((weights @ values).argmax()), about, gains[about], risk)


def _gain(weights: Floats, values: Floats, terms: Terms, about: int | None) -> float:
    chances = answer_chances(values, terms, about)
    if terms.gain == "value":
        return value_gain(weights, chances, values)
    return information_gain(weights, chances)
