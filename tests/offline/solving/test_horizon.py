import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.bundle import load_bundle
from cohelm_models.errors import CohelmError
from cohelm_offline.exchange.candidates import nominal_pomdp
from cohelm_offline.solving.solver import solve
from tests.offline.solving.references import best_value, random_model, tiger

ROUNDING = 1e-9


def value_of(pomdp, discount, steps, masses):
    """What the policies of successive steps earn, over every history."""
    if not steps or not masses.any():
        return 0.0
    action = steps[0].action(masses)
    branches = (masses @ pomdp.transition[action]) * pomdp.observation[action].T
    ahead = sum(value_of(pomdp, discount, steps[1:], branch) for branch in branches)
    return masses @ pomdp.reward[action] + discount * ahead


@given(
    seed=st.integers(0, 10_000),
    n_states=st.integers(1, 6),
    density=st.sampled_from([0.0, 0.3, 1.0]),
    discount=st.sampled_from([0.0, 0.7, 1.0]),
    horizon=st.integers(1, 5),
)
def test_bounds_and_each_steps_policy_agree_with_brute_force(
    seed, n_states, density, discount, horizon
):
    rng = np.random.default_rng(seed)
    pomdp = random_model(rng, n_states, 2, 2, density)
    solution = solve(pomdp, discount, horizon=horizon, precision=1e-6)
    best = best_value(pomdp, discount, pomdp.start, horizon)
    assert solution.converged
    assert solution.lower - ROUNDING <= best <= solution.upper + ROUNDING
    assert value_of(pomdp, discount, solution.steps, pomdp.start) == pytest.approx(best, abs=1e-5)
    assert len(solution.steps) == horizon
    assert sum(len(step.actions) for step in solution.steps) == solution.n_vectors
    anywhere = rng.dirichlet(np.full(n_states, 0.3), size=4)
    for done, step in enumerate(solution.steps):
        most = best_value(pomdp, discount, anywhere, horizon - done)
        assert (step.vectors @ anywhere.T <= most + ROUNDING).all()


def test_with_time_running_out_a_door_is_opened_on_less_evidence():
    steps, fairly_sure = solve(tiger(), 1, horizon=12).steps, np.array([0.92, 0.08])
    assert (steps[0].action(fairly_sure), steps[-1].action(fairly_sure)) == (0, 2)


@pytest.mark.usefixtures("counting_clock")
def test_bounds_and_policies_hold_wherever_the_solver_is_stopped():
    stops = [solve(tiger(), 1, horizon=6, timeout_s=looks) for looks in range(1, 45)]
    best = best_value(tiger(), 1, tiger().start, 6)
    assert not stops[0].converged
    assert stops[-1].converged
    for stop in stops:
        assert stop.lower - ROUNDING <= best <= stop.upper + ROUNDING
        assert value_of(tiger(), 1, stop.steps, tiger().start) >= stop.lower - ROUNDING


def test_the_thesis_model_has_its_known_value_over_a_mission():
    solution = solve(nominal_pomdp(load_bundle("thesis")), 1, horizon=60)
    assert solution.converged
    assert (solution.lower, solution.upper) == pytest.approx((24.052, 24.052), abs=1.5e-3)


@pytest.mark.parametrize("horizon", [0, -1, 2.5])
def test_a_horizon_must_count_steps(horizon):
    with pytest.raises(CohelmError, match=f"horizon must .* not {horizon}"):
        solve(tiger(), 1, horizon=horizon)


def test_a_horizon_too_long_for_memory_is_refused_before_any_is_taken():
    with pytest.raises(CohelmError, match="2 states at each of 1,000,000,000,000 steps"):
        solve(tiger(), 1, horizon=10**12)
