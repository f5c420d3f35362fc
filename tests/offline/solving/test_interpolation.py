import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import linprog

from cohelm_offline.solving.interpolation import empty_simplex, interpolate
from cohelm_offline.solving.points import Shelf


def mix(points, costs, masses):
    """The mass given to each point. The first points are the corners."""
    shelf = Shelf(np.array([0, len(points)]), np.arange(len(points)), points.T.copy())
    work, places = empty_simplex(shelf, costs, 1e-12), np.flatnonzero(masses)
    count = interpolate(shelf, 0, np.arange(len(masses)), places, masses[places], work)
    return np.bincount(work.mixed_points[:count], work.mixed_masses[:count], len(points))


def scatter(rng, size, concentration):
    inner = rng.dirichlet(np.full(size, concentration), size=60)
    points = np.vstack([np.eye(size), inner])
    return points, (points**2).sum(axis=1) + rng.uniform(0, 0.01, len(points))


@given(seed=st.integers(0, 10_000), size=st.integers(2, 5))
def test_small_supports_get_the_optimum_of_the_linear_programme(seed, size):
    rng = np.random.default_rng(seed)
    points, costs = scatter(rng, size, 1.0)
    masses = 0.3 * rng.dirichlet(np.ones(size))
    optimum = linprog(costs, A_eq=points.T, b_eq=masses).fun
    assert mix(points, costs, masses) @ costs == pytest.approx(optimum, abs=1e-7)


@example(seed=512, size=2)
@given(seed=st.integers(0, 10_000), size=st.sampled_from([2, 4, 12, 30]))
def test_the_mixture_adds_up_to_the_belief_even_with_tiny_and_zero_entries(seed, size):
    rng = np.random.default_rng(seed)
    points, costs = scatter(rng, size, 0.03)
    masses = rng.dirichlet(np.full(4, 0.1)) @ points[rng.integers(len(points), size=4)]
    shares = mix(points, costs, masses)
    assert shares @ points == pytest.approx(masses, abs=1e-12)
    # A belief that is a point goes to that point, even where the corners cost less.
    twins = np.abs(points - masses).max(axis=1) < 2e-9
    assert shares @ costs <= costs[twins].max(initial=masses @ costs[:size]) + 1e-8


def test_a_belief_that_is_a_point_goes_to_that_point_on_a_tie():
    points = np.array([[1, 0], [0, 1], [0.25, 0.75]])
    assert mix(points, np.ones(3), points[2]).tolist() == [0, 0, 1]
