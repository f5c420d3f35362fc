import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.windows.reading import read_windows
from cohelm_offline.evc import Batch, read_transitions
from cohelm_offline.evc.batch import shares
from cohelm_offline.symmetry import (
    Grid,
    Mapping,
    assess,
    augment,
    batch_of_windows,
    write_transitions,
)
from cohelm_offline.symmetry.augmenting import as_samples
from cohelm_offline.symmetry.grids import TRANSFORMATIONS
from cohelm_offline.symmetry.mappings import swap

TRUE = ("TRSAI", "ODAI", "TI")
SWAP = swap("0", "1")


def two_actions(one, other):
    """From state 0, with these counts of next states."""
    counts = np.zeros((2, len(one), len(one)))
    counts[:, 0] = one, other
    return Batch.of(counts, 0, 1)


@pytest.mark.parametrize("variant", [1, 2, 3, 4])
def test_a_torus_has_three_symmetries_and_the_rest_are_refuted(variant):
    batch = Grid(variant).collect(10_000)
    for name, transformation in TRANSFORMATIONS.items():
        verdict = assess(batch, transformation)
        expected = (True, "equivalent") if name in TRUE else (False, "different")
        assert (verdict.accepted, verdict.equivalence.finding) == expected, name


def test_walls_fool_the_confidence_but_not_the_test():
    batch = Grid(4, bounded=True).collect(10_000)
    for name in TRUE:
        verdict = assess(batch, TRANSFORMATIONS[name])
        assert verdict.confidence > 0.5
        assert (verdict.accepted, verdict.equivalence.finding) == (False, "different")


def test_a_true_symmetry_improves_the_policy_of_a_small_batch():
    grid = Grid(1)
    batches = [grid.collect(1_000, seed) for seed in range(4)]
    plain = np.mean([grid.value_of(batch) for batch in batches])
    for name in TRUE:
        values = [grid.value_of(augment(batch, [TRANSFORMATIONS[name]])) for batch in batches]
        assert np.mean(values) > plain + 0.1, name


def test_the_confidence_is_that_of_the_thesis_s_example():
    assert assess(two_actions([1, 1, 98], [1, 1, 98]), SWAP).confidence == pytest.approx(0.9806)


@pytest.mark.parametrize(
    ("one", "other", "finding"),
    [
        ([7000, 3000], [7000, 3000], "equivalent"),
        ([7000, 3000], [5000, 5000], "different"),
        ([7, 3], [7, 3], "undecided"),
        ([3, 0], [3, 0], "undecided"),
        ([1000, 0], [2, 0], "undecided"),
        ([1000, 0], [0, 0], "undecided"),
        ([50] * 40 + [0] * 40, [0] * 40 + [50] * 40, "different"),
    ],
)
def test_equivalence_takes_evidence(one, other, finding):
    assert assess(two_actions(one, other), SWAP).equivalence.finding == finding


def test_what_stays_in_place_does_not_dilute_a_difference():
    counts = np.zeros((3, 2, 2))
    counts[:, 0] = [90, 10], [10, 90], [100_000, 0]
    test = assess(Batch.of(counts, 0, 1), SWAP).equivalence
    assert test.gap == pytest.approx(0.8, abs=0.02)


def test_outcomes_of_one_action_can_be_compared():
    mirror = Mapping(states={"1": "2", "2": "1"})
    test = assess(two_actions([0, 6500, 3500], [0, 0, 0]), mirror).equivalence
    assert test.interval[0] < 0.3 < test.interval[1] < 0.33


@given(st.integers(0, 1000), st.permutations("0123"), st.booleans())
def test_augmenting_adds_no_observation(seed, order, reverse):
    counts = np.random.default_rng(seed).poisson(1, (2, 4, 4))
    batch = Batch.of(counts, 0, 1, terminal=[3])
    mapping = Mapping(states=dict(zip("0123", order, strict=True)), reverse=reverse)
    augmented = augment(batch, [mapping, SWAP])
    assert augmented.counts.sum() == pytest.approx(batch.counts.sum())
    assert not augmented.counts[:, 3].any()


def test_twin_actions_pool_their_counts():
    augmented = augment(two_actions([6, 2], [0, 2]), [SWAP])
    assert augmented.counts[:, 0] == pytest.approx(np.array([[3, 2], [3, 2]]))


def test_time_reversal_is_not_biased_by_uneven_visits():
    odds = np.array([[0.2, 0.5, 0.3], [0.5, 0.1, 0.4], [0.3, 0.4, 0.3]])
    batch = Batch.of([odds * [[1000], [10], [10]]], 0, 1)
    assert augment(batch, [Mapping(reverse=True)]).trivial_model.transition[0] == pytest.approx(
        odds
    )


def test_evc_reads_back_what_was_written(tmp_path):
    generator = np.random.default_rng(0)
    batch = Batch.of(
        generator.poisson(1, (2, 3, 3)),
        generator.normal(size=(2, 3, 3)),
        [1, 3, 0],
        terminal=[2],
        states=["=é", "a, b", "z"],
    )
    augmented = augment(batch, [SWAP])
    write_transitions(augmented, tmp_path / "batch.csv")
    read = read_transitions(tmp_path / "batch.csv")
    assert read.states == batch.states
    for name in ("counts", "rewards", "start", "terminal"):
        assert getattr(read, name) == pytest.approx(getattr(augmented, name)), name
    with pytest.raises(CohelmError, match="already augmented"):
        assess(read, SWAP)


def test_arrays_do_not_dilute_an_outcome_that_is_its_own_image():
    samples = as_samples(two_actions([2, 1, 0], [3, 0, 0]), [Mapping(states={"1": "2", "2": "1"})])
    assert samples.next_observations[samples.actions == 0, 0].tolist() == [0, 0, 1, 0, 0, 2]
    assert samples.is_image.tolist() == [False] * 6 + [True] * 3


def test_arrays_are_not_biased_by_uneven_visits():
    counts = np.array([[[200, 500, 300], [5, 1, 4], [3, 4, 3]]])
    samples = as_samples(Batch.of(counts, 0, 1), [Mapping(reverse=True)])
    cells = (3 * samples.observations + samples.next_observations).ravel()
    assert np.bincount(cells[~samples.is_image]).tolist() == counts.ravel().tolist()
    rows = np.bincount(cells).reshape(3, 3)
    assert shares(rows) == pytest.approx(shares(counts[0]), abs=0.005)


@pytest.mark.parametrize(
    ("transformation", "message"),
    [
        (swap("0", "jump"), "no action 'jump'"),
        (lambda s, a, t: (s, a, t), "nothing to test"),
        (lambda s, a, t: (s, a), "gave no"),
        (lambda s, a, t: (9, a, t), "no state '9'"),
        (Mapping(scale=(-1,)), "continuous"),
    ],
)
def test_a_faulty_transformation_is_refused(transformation, message):
    with pytest.raises(CohelmError, match=message):
        assess(two_actions([5, 5], [5, 5]), transformation)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "maps nothing"),
        ('states.west = "east"', "one line each way"),
        ('actions = { a = "b", b = "b" }', "one to one"),
    ],
)
def test_a_mapping_must_be_one_to_one(text, message):
    with pytest.raises(CohelmError, match=message):
        Mapping.from_toml(text)


@pytest.mark.parametrize(
    ("on", "off", "finding"),
    [
        ([0.1, 0.9, 0.5], [0.1, 0.9, 0.5], "undecided"),
        ([0.1, 0.9, 0.9], [0.1, 0.1, 0.9], "undecided"),
        ([0.5], [0.5], "undecided"),
        ([0.5] * 6, [0.5] * 6, "equivalent"),
        ([0.8] * 6, [0.3] * 6, "different"),
    ],
)
def test_many_windows_of_a_few_unlike_people_decide_nothing(tmp_path, on, off, finding):
    person = np.arange(len(on + off)).repeat(1_000)
    windows = {
        "participant": person,
        "mission": np.arange(len(person)) // 50,
        "mode": "auto",
        "alarms": np.where(person < len(on), "on", "off"),
        "fires": np.random.default_rng(0).binomial(1, np.take(on + off, person)),
    }
    pd.DataFrame(windows).to_csv(tmp_path / "windows.csv", index=False)
    batch = batch_of_windows(read_windows(tmp_path / "windows.csv"))
    assert assess(batch, swap("auto-on", "auto-off")).equivalence.finding == finding


def test_a_table_of_transitions_allows_for_its_people_too(tmp_path):
    person = np.arange(6).repeat(1_000)
    chances = np.take([0.1, 0.9, 0.5] * 2, person)
    rows = pd.DataFrame({"state": 0, "action": np.where(person < 3, "on", "off"), "reward": 0})
    rows["next_state"] = np.random.default_rng(0).binomial(1, chances)
    for table, finding in ((rows, "equivalent"), (rows.assign(participant=person), "undecided")):
        table.to_csv(tmp_path / "steps.csv", index=False)
        verdict = assess(read_transitions(tmp_path / "steps.csv"), swap("on", "off"))
        assert verdict.equivalence.finding == finding
