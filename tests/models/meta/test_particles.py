import numpy as np
import pytest

from cohelm_models.meta.particles import Particles


class Ring:
    def __init__(self, size, reach):
        self.size, self.reach = size, reach

    def draw(self, generator):
        return int(generator.integers(self.size))

    def nudge(self, model, generator):
        return int(model + generator.integers(-self.reach, self.reach + 1)) % self.size


def shares(particles, size):
    return np.bincount(particles.models, particles.weights, size)


def test_mild_evidence_only_reweights():
    particles = Particles(Ring(2, 1), 100, np.random.default_rng(0))
    before = shares(particles, 2)
    particles.weigh([0.6, 0.4].__getitem__)
    joint = before * [0.6, 0.4]
    assert shares(particles, 2) == pytest.approx(joint / joint.sum())
    assert not particles.resamplings


def test_resampling_and_moves_keep_the_posterior_of_all_the_evidence():
    evidence = np.array([[0.9, 0.6, 0.1, 0.1, 0.05], [0.2, 0.9, 0.9, 0.1, 0], [1, 0.5, 1, 1, 1]])
    particles = Particles(Ring(5, 2), 2_000, np.random.default_rng(0))
    for at, row in enumerate(evidence):
        particles.weigh(row.tolist().__getitem__, needs_planning=at != 1)
    particles.resample(moves=5)
    exact = evidence.prod(axis=0)
    assert shares(particles, 5) == pytest.approx(exact / exact.sum(), abs=0.03)
    assert particles.effective_share == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_they_stay_diverse_and_close_in_on_a_truth_that_none_began_at(seed):
    particles = Particles(Ring(100_000, 300), 50, np.random.default_rng(seed))
    first = set(particles.models)
    for width in (20_000, 8_000, 3_000, 1_000, 400, 150):
        particles.weigh(lambda model, width=width: float(abs(model - 50_000) < width))
    near = [model for model in particles.models if abs(model - 50_000) < 150]
    assert len(set(near) - first) > 15
    assert shares(particles, 100_000)[near].sum() > 0.99


def test_evidence_against_every_model_changes_nothing_for_the_worse():
    particles = Particles(Ring(3, 1), 50, np.random.default_rng(0))
    particles.weigh(lambda model: float(model == 1))
    particles.weigh(lambda model: 0.0)
    assert shares(particles, 3) == pytest.approx([0, 1, 0], abs=1e-3)
