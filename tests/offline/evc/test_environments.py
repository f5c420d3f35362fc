import numpy as np
import pytest

from cohelm_offline.evc import environment
from cohelm_offline.evc.experiment import METHODS, run_experiment, selection_rates, summarize_gains


@pytest.mark.parametrize(
    ("name", "actions", "optimal", "uniform"),
    [("ring", "accba", 5.512329, 1.286767), ("chain", "baaaa", 23.858198, 11.640250)],
)
def test_known_optimal_policies_and_values(name, actions, optimal, uniform):
    world = environment(name)
    policy = world.model.optimal_policy(0.9)
    assert "".join(world.actions[at] for at in policy.argmax(axis=1)) == actions
    assert world.model.performance(policy, 0.9) == pytest.approx(optimal, abs=1e-6)
    behaviour = world.collect(1).behaviour
    assert world.model.performance(behaviour, 0.9) == pytest.approx(uniform, abs=1e-6)


def test_the_lake_slips_sideways_and_holds_whoever_falls_in():
    lake, right = environment("lake").model, 2
    assert lake.transition.sum(axis=2) == pytest.approx(1)
    assert np.flatnonzero(lake.transition[right, 9]).tolist() == [1, 10, 17]
    assert np.flatnonzero(lake.transition[right, 0]).tolist() == [0, 1, 8]
    assert (lake.transition[:, [19, 63], [19, 63]] == 1).all()
    assert (lake.reward[right, 62, 63], lake.reward[right, 18, 19]) == (1, 0)
    assert not lake.reward[:, [19, 63]].any()
    assert not np.array_equal(lake.reward, environment("lake", seed=1).model.reward)


def test_a_large_batch_shows_the_true_model():
    world = environment("ring")
    batch = world.collect(20_000)
    assert batch.counts.sum() == 160_000
    assert batch.trivial_model.transition == pytest.approx(world.model.transition, abs=0.03)


def test_the_experiment_covers_every_size_and_method():
    trials = run_experiment({"chain": 1, "ring": 1})
    gains = summarize_gains(trials)
    assert list(gains.index.unique(0)) == ["chain", "ring"]
    assert tuple(gains.columns) == METHODS
    ring = trials.query("environment == 'ring' and method == 'norbu'")["gain"]
    assert gains.loc[("ring", "mean"), "norbu"] == pytest.approx(ring.mean())
    assert (trials.query("family == 'trivial'")["gain"] == 0).all()
    rates = selection_rates(trials, "ring", "evc-var")
    assert rates.sum(axis=1).to_dict() == dict.fromkeys(range(8, 57, 8), 1)
