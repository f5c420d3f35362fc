"""Small versions of tests/benchmarks/meta.py."""

import numpy as np
import pytest

from cohelm_models.errors import CohelmError
from cohelm_offline.meta import Domain, Process, Uct, compare
from cohelm_offline.meta.experiment import Run, Settings, summary
from cohelm_offline.meta.growth import Point, fit_growth, greedy_path, query_bound

SETTINGS = Settings(episodes=5, runs=6, particles=40)
both_domains = pytest.mark.parametrize("name", ["blocks", "box"])


def planner_of(name, arms=2, size=3, **terms):
    domain = Domain.built_in(name).with_terms(**terms)
    return Uct(Process(domain.with_counts({domain.size: size, "arm": arms})))


@both_domains
def test_queries_die_out_success_nears_the_informed_and_it_beats_never_and_always(name):
    meta, never, always, informed = map(summary, compare(planner_of(name), SETTINGS).values())
    queries, success = meta["by_episode"]["queries"], meta["by_episode"]["success_rate"]
    assert queries[0] >= 2
    assert queries[-1] <= queries[0] / 10
    assert success[-1] == informed["success_rate"] == 1
    assert informed["return"] > meta["return"] > max(never["return"], always["return"])
    assert (meta["free_queries"] > 0) == (name == "box")


@both_domains
def test_two_arms_finish_sooner_than_one(name):
    one, two = (
        [
            e.seconds
            for run in compare(planner, SETTINGS, ["meta"])["meta"]
            for e in run
            if e.success
        ]
        for planner in (planner_of(name, arms=1), planner_of(name, arms=2))
    )
    assert np.mean(two) < 0.9 * np.mean(one)


def test_with_costly_queries_and_cheap_observation_it_observes_first_and_then_executes():
    planner = planner_of("blocks", open_cost=100, yes_no_cost=100, observe_cost=0.02)
    result = summary(compare(planner, SETTINGS, ["meta"])["meta"])
    observations = result["by_episode"]["observations"]
    assert (result["queries"], observations[-1]) == (0, 0)
    assert observations[0] >= 1
    assert result["by_episode"]["success_rate"][-1] == 1


def test_it_learns_a_duration_from_what_happens():
    for number in range(4):
        run = Run(planner_of("box", size=2), SETTINGS, number, "never")
        list(run.play())
        assert run.learner.particles.likeliest[2] == run.truth[2]


def test_the_bound_of_one_arm_and_two_blocks():
    failures = greedy_path(planner_of("blocks", arms=1, size=2), ((1, 0), (0,)))
    assert failures == pytest.approx([0, 0.3, 0, 0] * 2)
    assert query_bound(failures) == pytest.approx(8 + 8 * 0.075 / (1 - 0.075))


@pytest.mark.parametrize(("power", "is_refuted"), [(1, False), (2, True)])
def test_the_fit_can_refute_the_bound(power, is_refuted):
    noise = np.random.default_rng(0).normal(size=(4, 20))
    points = [
        Point(0, d, d, list(d**power / 2 + n)) for d, n in zip((4, 8, 12, 16), noise, strict=True)
    ]
    fit = fit_growth(points)
    assert (fit["faster_than_linear"], fit["within_bound"]) == (is_refuted, not is_refuted)


def test_sizes_that_leave_the_task_as_long_refute_nothing():
    with pytest.raises(CohelmError, match="best path has 6, 6, 6 decisions"):
        fit_growth([Point(size, 6, 6, [size, size + 1]) for size in (2, 3, 4)])
