"""Whole files of other kinds than the thesis's, from text to policy."""

import numpy as np
import pytest

from cohelm_models.errors import CohelmError
from cohelm_offline.solving import vectors
from cohelm_offline.solving.dynamics import lay_out
from cohelm_offline.solving.solver import solve
from tests.offline.solving import classics
from tests.offline.solving.references import simulate


@pytest.mark.parametrize(
    ("make", "precision"),
    [
        pytest.param(lambda: classics.grid(4), 1e-3, id="4x4"),
        pytest.param(lambda: classics.shuttle(4), 1e-3, id="shuttle"),
        pytest.param(lambda: classics.network(3), 1e-2, id="network"),
        pytest.param(lambda: classics.rock_sample(3, [(0, 0), (1, 2)]), 1e-3, id="rocks"),
    ],
)
def test_the_policy_earns_what_the_bounds_say(read, make, precision):
    pomdp, discount = read(make())
    solution = solve(pomdp, discount, precision=precision)
    mean, error = simulate(pomdp, discount, solution, episodes=300)
    assert solution.converged
    assert mean == pytest.approx(solution.lower, abs=4 * error + precision + 0.01)
    assert (solution.vectors @ pomdp.start).max() == pytest.approx(solution.lower, abs=precision)


@pytest.mark.parametrize(("discount", "horizon"), [(0.95, None), (1, 25)])
def test_an_mdp_of_costs_has_the_value_that_value_iteration_gives(read, discount, horizon):
    pomdp, _ = read(classics.grid(6, seen=True))
    transition, values = pomdp.transition, np.zeros(len(pomdp.states))
    for _ in range(horizon or 500):
        by_action = pomdp.reward + discount * transition @ values
        values = by_action.max(axis=0)
    solution = solve(pomdp, discount, horizon=horizon, precision=1e-6)
    # As in any POMDP, the first action comes before the first observation.
    best = (by_action @ pomdp.start).max()
    assert (solution.lower, solution.upper) == pytest.approx((best, best), abs=2e-6)


def test_a_start_far_wider_than_later_beliefs_widens_no_table(read):
    pomdp, discount = read(classics.tag())
    assert np.count_nonzero(pomdp.start) == 841
    assert lay_out(pomdp, discount).members.shape[1] <= 58


def test_a_policy_too_large_to_spread_out_still_has_bounds(read, monkeypatch):
    monkeypatch.setattr(vectors, "_MAX_VALUES", 100)
    solution = solve(*read(classics.grid(6, seen=True)))
    assert solution.converged
    with pytest.raises(CohelmError, match="37 vectors over 36 states is over the limit of 100"):
        _ = solution.steps
