import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_offline.training.thesis.labels import MIDDLE, mission_scores, split_missions
from tests.offline.training.synthetic import as_table


def scoring(scores, people=None, windows=20):
    frame = pd.DataFrame(np.ndindex(len(scores), windows), columns=["mission", "window"])
    if people is not None:
        frame["participant"] = np.asarray(people)[frame["mission"]]
    frame["fires"] = np.asarray(scores)[frame["mission"]] * (frame["window"] == 0)
    frame["mode"] = np.where(frame["window"] % 2, "auto", "manual")
    return as_table(frame.assign(mission=frame["mission"] + 1000))


def split_of(table, seed=0):
    return split_missions(table, np.ones(len(table.frame), dtype=bool), np.random.default_rng(seed))


def test_the_quartiles_are_labelled_and_their_inner_fifths_are_tested():
    split = split_of(scoring(range(40)))
    assert split.labels[::20].tolist() == [0] * 10 + [MIDDLE] * 20 + [1] * 10
    assert np.flatnonzero(split.testing[::20]).tolist() == [8, 9, 30, 31]


def test_tied_scores_share_a_label():
    split = split_of(scoring([4] * 7 + [5, 6, 7] + [9] * 6))
    assert split.labels[::20].tolist() == [0] * 7 + [MIDDLE] * 3 + [1] * 6


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_no_participant_is_both_trained_and_tested_on(seed):
    rng = np.random.default_rng(seed)
    people = np.arange(72) // 4
    split = split_of(scoring((people + rng.normal(0, 4, 72)).round(), people), seed)
    assert not set(split.groups[split.training]) & set(split.groups[split.testing])
    assert not (split.testing & split.middle).any()
    for label in (0, 1):
        assert 0.2 <= split.testing[split.labels == label].mean() < 0.7


def test_an_unmeasured_reward_is_not_zero():
    frame = scoring([6, 6], windows=4).frame
    frame.loc[[3, 4, 5, 6, 7], "fires"] = np.nan
    assert mission_scores(as_table(frame)) == pytest.approx([8, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("table", "lack"),
    [
        (scoring(range(5)), "5 mission.*at least 12"),
        (scoring([3] * 20), "quartiles of the score are both 3"),
        (scoring([0] * 10 + [9] * 10), r"0 mission\(s\) scored between the quartiles"),
        (scoring(range(20), np.arange(20) // 10), "non-performant label comes from 1 participant"),
        (scoring(range(20), windows=1), "all missions have too few.*0 in auto"),
        (scoring(range(20), windows=2), "non-performant training missions.*2 in manual"),
    ],
)
def test_too_little_data_is_refused_with_what_is_missing(table, lack):
    with pytest.raises(CohelmError, match=f"Too little data.*{lack}"):
        split_of(table)
