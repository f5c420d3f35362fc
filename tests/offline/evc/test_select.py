from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_offline.evc import Batch, Settings, environment, select
from cohelm_offline.parallel.workers import Workers

RING = environment("ring").collect(7)
ROUGH = Settings(tolerance=0.1, round_size=200)


def estimates(selection):
    return {name: one.estimate for name, one in selection.candidates.items()}


@pytest.mark.parametrize("name", ["ring", "chain"])
def test_plenty_of_data_gives_the_optimal_policy_and_value(name):
    world = environment(name)
    selection = select(world.collect(50_000))
    optimal = world.model.optimal_policy(0.9)
    assert selection.policy.tolist() == optimal.tolist()
    assert selection.guarantee == pytest.approx(
        (world.model.performance(optimal, 0.9), 0.7425), 0.02
    )


def test_the_risk_level_and_measure_decide_between_a_gamble_and_a_sure_thing():
    """The gamble's odds are uniform: its median is 0.5, and the mean below that is 0.25."""
    batch = Batch.of(np.zeros((2, 2, 2)), [[[1, 0]], [[0.4, 0.4]]], [1, 0])
    own = {"gamble": [[1, 0]], "sure": [[0, 1]]}

    def selected(**options):
        plain = Settings(discount=0, baselines=(), solved_models=0, **options)
        return select(batch, plain, policies=own).selected

    assert selected(level=0.5) == "gamble"
    assert selected(level=0.25) == selected(level=0.5, risk="cvar") == "sure"


@pytest.mark.parametrize("share", [False, True])
def test_the_seed_fixes_the_result_for_any_number_of_workers(share):
    batch = environment("lake").collect(3)
    options = Settings(baselines=(), solved_models=0, cap=1100, share_models=share)
    alone = estimates(select(batch, options))
    assert alone == estimates(select(batch, options, workers=Workers(2)))
    assert alone != estimates(select(batch, options, seed=1))


def test_every_candidate_is_made_and_a_repeated_one_is_judged_once():
    selection = select(RING, ROUGH)
    names = [n for name, one in selection.candidates.items() for n in (name, *one.twins)]
    assert len(names) == len(set(names)) == 4 * 5 + 2 + 7 + 1
    assert {"trivial", "trivial-0.2", "sample3-0.9", "bcr", "norbu", "spibb-20"} < set(names)
    distinct = {one.policy.tobytes() for one in selection.candidates.values()}
    assert len(distinct) == len(selection.candidates) < len(names)


def test_a_cap_that_is_hit_is_reported_and_shared_models_count_once():
    assert not select(RING).capped
    capped = select(RING, Settings(cap=250, round_size=100))
    assert capped.capped == list(capped.candidates)
    assert capped.models_sampled == 250 * len(capped.candidates)
    assert any("hit the cap of 250" in note for note in capped.notes)
    assert select(RING, Settings(cap=250, share_models=True)).models_sampled == 250


@pytest.mark.parametrize("reward", [0, -3])
def test_a_certain_performance_is_settled_at_once(reward):
    selection = select(Batch.of(RING.counts, reward, RING.start))
    assert {one.models for one in estimates(selection).values()} == {2000}
    assert selection.guarantee[0] == pytest.approx(10 * reward)


def test_the_mask_keeps_the_prior_from_an_impossible_prize():
    counts, rewards = np.zeros((2, 3, 3)), np.array([[[0, 0, 100]], [[1, 1, 1]]])
    possible = np.array([[[1, 1, 0]], [[1, 1, 1]]])
    free = select(Batch.of(counts, rewards, [1, 0, 0], terminal=[2]), ROUGH)
    masked = select(Batch.of(counts, rewards, [1, 0, 0], terminal=[2], possible=possible), ROUGH)
    assert (free.policy[0].argmax(), masked.policy[0].argmax()) == (0, 1)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 3), st.floats(0, 0.999))
def test_any_batch_gives_policies_and_bounded_ordered_estimates(seed, states, actions, discount):
    rng, shape = np.random.default_rng(seed), (actions, states, states)
    possible = (rng.random(shape) < 0.5) | np.eye(states, dtype=bool)
    counts = possible * rng.exponential(10, shape) * (rng.random(shape) < 0.4)
    batch = Batch.of(counts, rng.uniform(-1, 1, shape), 1, possible=possible, terminal=[0])
    for one in select(batch, replace(ROUGH, discount=discount), seed=seed).candidates.values():
        assert one.policy.sum(axis=1) == pytest.approx(1)
        ordered = [
            -1 / (1 - discount),
            one.estimate.cvar,
            *one.estimate.interval,
            1 / (1 - discount),
        ]
        assert ordered == sorted(ordered)


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: Batch.of(np.ones((2, 3)), 0, 1), "counts has shape"),
        (lambda: Batch.of(-RING.counts, 0, 1), "counts holds -"),
        (lambda: Batch.of(RING.counts, np.ones(5), 1), "rewards has shape"),
        (lambda: Batch.of(RING.counts, np.nan, 1), "rewards holds nan"),
        (lambda: Batch.of(RING.counts, 0, 0), "start is all zeros"),
        (lambda: Batch.of(RING.counts, 0, 1, terminal=[5]), "from 0 to 4"),
        (lambda: Batch.of(RING.counts, 0, 1, terminal=range(5)), "Every state is terminal"),
        (lambda: Batch.of(RING.counts, 0, 1, possible=False), "no possible successor"),
        (lambda: Batch.of(RING.counts, 0, 1, possible=np.eye(5)[None]), "forbids"),
        (lambda: Batch.of(RING.counts, 0, 1, actions="aab"), "3 different names"),
        (lambda: Batch.of(np.zeros((1, 257, 257)), 0, 1), "at most 256 states"),
        (lambda: Settings(discount=1), "A discount is 1"),
        (lambda: Settings(level=np.nan), "risk level"),
        (lambda: Settings(baselines=("mopo",)), "no baseline 'mopo'"),
        (lambda: select(RING, Settings(cap=10)), "Raise the cap"),
        (lambda: select(RING, policies={"mine": np.ones((5, 3))}), "sums to 3"),
        (lambda: select(RING, policies={"bcr": RING.behaviour}), "Rename yours"),
    ],
)
def test_bad_input_is_refused_with_its_cause(attempt, complaint):
    with pytest.raises(CohelmError, match=complaint):
        attempt()
