"""Models drawn from the posterior, and what policies are worth in them."""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.evc.batch import Batch
from cohelm_offline.evc.dirichlet import Dirichlet
from cohelm_offline.evc.linear import add_scaled, dot, factor, to_visits

_CACHED_CELLS = 2**16
"""Numbers drawn at a time: few enough to be still in the processor's cache when they are used."""
_SERIES_ERROR = 1e-6
"""As a share of the largest reward."""
_SERIES_FROM_STATES = 24


class _Terms(NamedTuple):
    """The actions that policies take. Those of policy `p` run from `bounds[p]` to the next."""

    bounds: Ints
    states: Ints
    rows: Ints
    probabilities: Floats


def draw_models(batch: Batch, count: int, seeds: np.random.SeedSequence) -> Floats:
    """(count, A, S, S) transition tables."""
    weights = Dirichlet(batch.counts, batch.possible, seeds).weights(count)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def draw_performances(
    batch: Batch, policies: Floats, discount: float, count: int, seeds: np.random.SeedSequence
) -> Floats:
    """(P, count): the performance of (P, S, A) policies in each of `count` new models.

    The rows of a model are independent, so those that no policy takes are never drawn.
    """
    policies = policies * ~batch.terminal[:, None]
    taken = policies.any(axis=0).T
    posterior = Dirichlet(batch.counts[taken], batch.possible[taken], seeds)
    row_of = taken.cumsum().reshape(taken.shape) - 1
    owners, states, actions = np.array(np.nonzero(policies)).copy()
    bounds = owners.searchsorted(np.arange(len(policies) + 1))
    terms = _Terms(bounds, states, row_of[actions, states], policies[owners, states, actions])

    rewards, performances = batch.rewards[taken], np.empty((count, len(policies)))
    at_a_time = max(_CACHED_CELLS // rewards.size, 1)
    for first in range(0, count, at_a_time):
        part = performances[first : first + at_a_time]
        weights = posterior.weights(len(part))
        _evaluate(weights, rewards, terms, batch.start, float(discount), part)
    return performances.T


@kernel
def _evaluate(
    weights: Floats, rewards: Floats, terms: _Terms, start: Floats, discount: float, out: Floats
) -> None:
    """Fill `out` (models, P) from `weights` (models, rows, S) and `rewards` (rows, S)."""
    bounds, states, rows, probabilities = terms
    n_rows, size = rewards.shape
    scales, row_rewards = np.empty(n_rows), np.empty(n_rows)
    moves, earned = np.empty((size, size)), np.empty(size)
    visits, spare = np.empty(size), np.empty(size)
    for model in range(len(weights)):
        for row in range(n_rows):
            total = gain = 0.0
            for successor in range(size):
                total += weights[model, row, successor]
                gain += weights[model, row, successor] * rewards[row, successor]
            scales[row], row_rewards[row] = 1 / total, gain / total

        for policy in range(len(bounds) - 1):
            moves.fill(0)
            earned.fill(0)
            for term in range(bounds[policy], bounds[policy + 1]):
                state, row, probability = states[term], rows[term], probabilities[term]
                add_scaled(moves[state], probability * scales[row], weights[model, row])
                earned[state] += probability * row_rewards[row]

            performance = np.nan
            if size >= _SERIES_FROM_STATES:
                performance = _sum_series(moves, earned, start, discount, visits, spare)
            if np.isnan(performance):
                factor(moves, discount)
                for state in range(size):
                    visits[state] = start[state]
                to_visits(moves, visits)
                performance = dot(visits, earned)
            out[model, policy] = performance


@kernel
def _sum_series(
    moves: Floats, earned: Floats, start: Floats, discount: float, now: Floats, later: Floats
) -> float:
    """Add up rewards until the rest is a geometric series; NaN if elimination would be quicker.

    The prior links every state to every other, so a large model tends to get there in a few steps.
    If one step multiplies each state's probability by a factor from `least` to `most`, so does
    every later step, which bounds the error.
    """
    size = len(start)
    for state in range(size):
        now[state] = start[state]
    total = 0.0
    for _ in range(size // 2):
        later.fill(0)
        for state in range(size):
            if now[state]:
                add_scaled(later, discount * now[state], moves[state])
        total += dot(now, earned)
        least, most, mass, mass_later = np.inf, 0.0, 0.0, 0.0
        for state in range(size):
            if now[state] or later[state]:
                ratio = later[state] / now[state]
                least, most = min(least, ratio), max(most, ratio)
            mass, mass_later = mass + now[state], mass_later + later[state]
            now[state] = later[state]
        if most < 1 and mass_later * (1 / (1 - most) - 1 / (1 - least)) <= _SERIES_ERROR:
            return total + dot(now, earned) / (1 - mass_later / mass)
    return np.nan
