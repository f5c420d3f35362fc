from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_offline.solving import deadline, dynamics, search
from cohelm_offline.solving.solver import load_kernels, solve
from tests.offline.solving.references import brute_force, numbered, random_model, simulate, tiger

ROUNDING = 1e-9
TIGER_VALUE = 19.371368


def test_tiger_has_its_known_value_and_policy():
    solution = solve(tiger(), 0.95, precision=1e-7)
    assert solution.converged
    assert (solution.lower, solution.upper) == pytest.approx((TIGER_VALUE,) * 2, abs=1e-6)
    beliefs = np.array([[0.5, 0.5], [0.85, 0.15], [0.97, 0.03], [0.03, 0.97]])
    assert solution.actions[(beliefs @ solution.vectors.T).argmax(axis=1)].tolist() == [0, 0, 2, 1]


@given(
    seed=st.integers(0, 10_000),
    n_states=st.integers(1, 6),
    shape=st.sampled_from([(2, 2), (2, 2), (1, 3), (3, 1)]),
    density=st.sampled_from([0.0, 0.3, 1.0]),
    discount=st.sampled_from([0.0, 0.2, 0.35]),
)
def test_bounds_and_vectors_agree_with_brute_force(seed, n_states, shape, density, discount):
    rng = np.random.default_rng(seed)
    pomdp = random_model(rng, n_states, *shape, density)
    solution = solve(pomdp, discount, precision=1e-5)
    least, most = brute_force(pomdp, discount, pomdp.start, depth=9)
    assert solution.converged
    assert solution.lower <= most + ROUNDING
    assert solution.upper >= least - ROUNDING
    anywhere = rng.dirichlet(np.full(n_states, 0.3), size=4)
    most = brute_force(pomdp, discount, anywhere, depth=7)[1]
    assert (solution.vectors @ anywhere.T <= most + ROUNDING).all()


def test_wide_beliefs_agree_with_brute_force():
    pomdp = random_model(np.random.default_rng(1), 24, 2, 2, density=0.2)
    solution = solve(pomdp, 0.3, precision=1e-3)
    least, most = brute_force(pomdp, 0.3, pomdp.start, depth=9)
    assert solution.converged
    assert solution.lower <= most
    assert solution.upper >= least


@pytest.mark.parametrize("seed", range(4))
def test_the_policy_earns_what_the_bounds_say(seed):
    pomdp = random_model(np.random.default_rng(seed), 5, 3, 3, density=0.3)
    solution = solve(pomdp, 0.9, precision=0.01)
    mean, error = simulate(pomdp, 0.9, solution, episodes=2000)
    slack = 4 * error + 0.005
    assert solution.lower - slack <= mean <= solution.upper + slack


@pytest.mark.usefixtures("counting_clock")
def test_the_policy_earns_the_lower_bound_after_a_timeout():
    """Here the vectors that are the best at some point earn 14.0 alone, and promise 16.5."""
    pomdp = random_model(np.random.default_rng(0), 8, 3, 2, density=0.1)
    solution = solve(pomdp, 0.95, timeout_s=30)
    mean, error = simulate(pomdp, 0.95, solution, episodes=300)
    assert not solution.converged
    assert solution.lower - 4 * error <= mean <= solution.upper + 4 * error


def test_the_policy_is_good_where_it_would_never_go():
    """From a paradise, a fourth action leads to the tiger. Nobody would take it unless made to."""
    game = tiger()
    transition, observation, reward = np.zeros((4, 3, 3)), np.zeros((4, 3, 3)), np.zeros((4, 3))
    like = [0, 1, 2, 0]
    transition[:, :2, :2], observation[:, :2, :2] = game.transition[like], game.observation[like]
    transition[:3, 2, 2], transition[3, 2, :2], observation[:, 2, 2] = 1, 0.5, 1
    reward[:, :2], reward[:, 2] = game.reward[like], 100
    solution = solve(numbered(transition, observation, reward, [0, 0, 1]), 0.95)
    assert solution.lower == pytest.approx(2000, abs=1e-3)
    for left in (0.01, 0.07, 0.33, 0.5, 0.94):
        alone = solve(replace(game, start=np.array([left, 1 - left])), 0.95)
        assert (solution.vectors @ [left, 1 - left, 0]).max() == pytest.approx(
            alone.upper, abs=0.01
        )


@pytest.mark.usefixtures("counting_clock")
def test_bounds_hold_and_only_tighten_wherever_the_solver_is_stopped():
    stops = [solve(tiger(), 0.95, timeout_s=looks) for looks in range(1, 45)]
    lowers, uppers = np.array([(stop.lower, stop.upper) for stop in stops]).T
    assert not stops[0].converged
    assert stops[-1].converged
    assert (np.diff([*lowers, TIGER_VALUE + 1e-6]) >= 0).all()
    assert (np.diff([*uppers, TIGER_VALUE - 1e-6]) <= 0).all()


def test_a_result_does_not_depend_on_a_timeout_that_is_not_reached():
    pomdp = random_model(np.random.default_rng(5), 4, 3, 2)
    first, second = solve(pomdp, 0.9), solve(pomdp, 0.9, timeout_s=1e6)
    assert (first.lower, first.upper) == (second.lower, second.upper)
    assert np.array_equal(first.vectors, second.vectors)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_of_reward_does_not_matter(scale):
    solution = solve(replace(tiger(), reward=tiger().reward * scale), 0.95, precision=1e-3 * scale)
    assert solution.converged
    assert solution.lower / scale == pytest.approx(TIGER_VALUE, abs=1e-3)


def test_a_precision_beyond_floating_point_still_ends():
    solution = solve(tiger(), 0.95, precision=1e-300)
    assert solution.upper - solution.lower < 1e-9


def test_running_out_of_points_is_not_called_convergence(monkeypatch):
    monkeypatch.setattr(search, "_MAX_NEW_POINTS", 20)
    solution = solve(random_model(np.random.default_rng(0), 12, 3, 3, density=0.2), 0.95)
    assert not solution.converged
    assert solution.upper - solution.lower > 1e-3


def test_a_count_of_operations_ends_the_work_unless_there_is_a_timeout(monkeypatch):
    load_kernels()
    monkeypatch.setattr(deadline, "_SLICES_WITHOUT_TIMEOUT", 12)
    solution = solve(tiger(), 0.95)
    assert not solution.converged
    assert solution.lower <= TIGER_VALUE + 1e-6 <= solution.upper
    assert solve(tiger(), 0.95, timeout_s=1e6).converged


def test_little_memory_gives_fewer_points_and_valid_bounds(monkeypatch):
    monkeypatch.setattr(dynamics, "_MEMORY_GB", 3.5e-6)
    solution = solve(tiger(), 0.95)
    assert not solution.converged
    assert solution.lower <= TIGER_VALUE + 1e-6 <= solution.upper


def test_a_model_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(dynamics, "_MEMORY_GB", 1e-7)
    with pytest.raises(CohelmError, match=r"too large .* 2 states"):
        solve(tiger(), 0.95)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("discount", 1.0),
        ("discount", -0.1),
        ("discount", np.nan),
        ("precision", 0.0),
        ("precision", np.nan),
        ("timeout_s", 0.0),
        ("timeout_s", np.nan),
    ],
)
def test_bad_settings_are_refused(setting, value):
    with pytest.raises(CohelmError, match=f"{setting.removesuffix('_s')} must .* not {value}"):
        solve(tiger(), **{"discount": 0.9, setting: value})


def test_rewards_that_would_overflow_are_refused():
    with pytest.raises(CohelmError, match="Scale them down"):
        solve(replace(tiger(), reward=tiger().reward * 1e305), 0.99)
