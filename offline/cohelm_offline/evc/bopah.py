"""BOPAH (Lee et al. 2020): planning near the behaviour policy, by a KL penalty for each state.

The penalties are tuned by gradient ascent on what each half of the episodes makes of the policy
planned on the other half.
"""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch, shares
from cohelm_offline.evc.linear import add_scaled, dot, factor, to_values, to_visits

PENALTIES = 20
"""State `s` has penalty `s % PENALTIES`."""
_FLOOR, _GREEDY = 1e-3, 1e-9
_RATE, _STEEPEST, _FLAT = 0.01, 10.0, 1e-6
_MOST_STEPS, _MOST_WORK = 3_000, 3e9
"""A step's work is the cube of the states visited, so above 100 of them there are fewer steps."""


class Fold(NamedTuple):
    """A frequency model, whose rows of zeros end the episode."""

    transition: Floats
    """(S, A, S)"""
    reward: Floats
    """(S, A)"""


class Plan(NamedTuple):
    """A penalised solution, kept from step to step as the next one's first guess."""

    policy: Floats
    values: Floats
    action_values: Floats
    factors: Floats

    @classmethod
    def blank(cls, states: int, actions: int) -> "Plan":
        policy = np.zeros((states, actions))
        return cls(policy, np.zeros(states), policy.copy(), np.zeros((states, states)))


def can_tune(batch: Batch) -> bool:
    return batch.steps is not None and len(batch.steps.firsts) >= 2


def bopah(batch: Batch, discount: float) -> Floats:
    """The mean of the two halves' policies. States that were never reached keep the behaviour."""
    if batch.steps is None or not can_tune(batch):
        raise CohelmError("BOPAH needs two episodes or more.")
    steps, episodes = batch.steps, len(batch.steps.firsts)
    reached = np.unique(np.r_[steps.state, steps.next_state, np.flatnonzero(batch.start)])
    early = steps.episode < episodes // 2
    first, second = (
        _fit(batch, steps.tally(batch.counts.shape, half), reached, discount)
        for half in (early, ~early)
    )
    behaviour, groups = batch.behaviour[reached], reached % PENALTIES
    plans = Plan.blank(*behaviour.shape), Plan.blank(*behaviour.shape)
    penalties = np.full(PENALTIES, max(1 / episodes, _FLOOR))
    climbs = min(_MOST_STEPS, int(_MOST_WORK / len(reached) ** 3))
    problem = behaviour, batch.start[reached], float(discount)
    _tune((first, second), plans, *problem, groups, climbs, penalties)

    final = np.where(penalties > _FLOOR, penalties, _GREEDY)[groups]
    for fold, plan in zip((first, second), plans, strict=True):
        solve_penalised(fold, plan, behaviour, float(discount), final)
    policy = batch.behaviour.copy()
    policy[reached] = shares(plans[0].policy + plans[1].policy)
    return policy


def _fit(batch: Batch, counts: Floats, reached: Ints, discount: float) -> Fold:
    """An untried action ends the episode, at the worst possible loss if there are losses."""
    tried = counts.any(axis=2) & ~batch.terminal
    model = batch.model(shares(counts) * tried[..., None])
    loss = min(batch.rewards.min(), 0) / (1 - discount)
    reward = np.where((tried | batch.terminal).T, model.expected_reward, loss)
    transition = model.transition.transpose(1, 0, 2)[reached][:, :, reached]
    return Fold(np.ascontiguousarray(transition), np.ascontiguousarray(reward[reached]))


@kernel
def _tune(
    folds: tuple[Fold, Fold],
    plans: tuple[Plan, Plan],
    behaviour: Floats,
    start: Floats,
    discount: float,
    groups: Ints,
    climbs: int,
    penalties: Floats,
) -> None:
    by_state, slopes = np.empty(len(groups)), np.empty(len(penalties))
    for _ in range(climbs):
        for state in range(len(groups)):
            by_state[state] = penalties[groups[state]]
        slopes.fill(0)
        for half in range(2):
            solve_penalised(folds[half], plans[half], behaviour, discount, by_state)
            found = gradient(folds[half], folds[1 - half], plans[half], start, discount, by_state)
            for state in range(len(groups)):
                slopes[groups[state]] += found[state] / 2
        moving = False
        for at in range(len(penalties)):
            stride = _RATE * min(max(slopes[at], -_STEEPEST), _STEEPEST)
            climbed = max(penalties[at] + stride, _FLOOR)
            moving |= abs(climbed - penalties[at]) >= _RATE * _FLAT
            penalties[at] = climbed
        if not moving:
            break


@kernel
def solve_penalised(
    fold: Fold, plan: Plan, behaviour: Floats, discount: float, penalties: Floats
) -> None:
    """Newton's method on V(s) = penalty(s) log sum_a behaviour(a|s) exp(Q(s, a) / penalty(s))."""
    policy, values, worth, factors = plan
    states, actions = policy.shape
    residuals = np.empty(states)
    for _ in range(100):
        _look_ahead(fold, values, discount, worth)
        error = scale = 0.0
        for state in range(states):
            best, total = -np.inf, 0.0
            for action in range(actions):
                if behaviour[state, action]:
                    best = max(best, worth[state, action])
            for action in range(actions):
                lag = min(worth[state, action] - best, 0.0) / penalties[state]
                policy[state, action] = behaviour[state, action] * np.exp(lag)
                total += policy[state, action]
            for action in range(actions):
                policy[state, action] /= total
            residuals[state] = best + penalties[state] * np.log(total) - values[state]
            error, scale = max(error, abs(residuals[state])), max(scale, abs(best))
        _factor_policy(fold, policy, discount, factors)
        if error <= 1e-9 * scale + 1e-12:
            break
        to_values(factors, residuals)
        add_scaled(values, 1.0, residuals)


@kernel
def gradient(
    training: Fold, held_out: Fold, plan: Plan, start: Floats, discount: float, penalties: Floats
) -> Floats:
    """(S,): how the plan's unpenalised performance on `held_out` changes with each penalty.

    A penalty acts on its own state's policy, and through the values on every earlier state's. The
    latter takes one transposed solve for all penalties together.
    """
    policy, planned_values, planned_worth, planned_factors = plan
    states, actions = policy.shape
    factors, worth = np.empty((states, states)), np.empty((states, actions))
    values, visits = np.empty(states), np.empty(states)
    for state in range(states):
        values[state], visits[state] = dot(policy[state], held_out.reward[state]), start[state]
    _factor_policy(held_out, policy, discount, factors)
    to_values(factors, values)
    to_visits(factors, visits)
    _look_ahead(held_out, values, discount, worth)

    slopes, influence = np.empty(states), np.empty(states)
    slopes.fill(0)
    influence.fill(0)
    for state in range(states):
        for action in range(actions):
            advantage = worth[state, action] - values[state]
            pull = visits[state] * policy[state, action] * advantage / penalties[state]
            slopes[state] -= pull * planned_worth[state, action] / penalties[state]
            add_scaled(influence, discount * pull, training.transition[state, action])
    to_visits(planned_factors, influence)
    for state in range(states):
        cost = dot(policy[state], planned_worth[state]) - planned_values[state]
        slopes[state] -= influence[state] * cost / penalties[state]
    return slopes


@kernel
def _look_ahead(fold: Fold, values: Floats, discount: float, worth: Floats) -> None:
    for state in range(worth.shape[0]):
        for action in range(worth.shape[1]):
            later = dot(fold.transition[state, action], values)
            worth[state, action] = fold.reward[state, action] + discount * later


@kernel
def _factor_policy(fold: Fold, policy: Floats, discount: float, factors: Floats) -> None:
    factors.fill(0)
    for state in range(policy.shape[0]):
        for action in range(policy.shape[1]):
            add_scaled(factors[state], policy[state, action], fold.transition[state, action])
    factor(factors, discount)
