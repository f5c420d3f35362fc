import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.signals.heart import NO_INTERVALS, Intervals, heart_measures


def intervals(rr_s, abnormal=()):
    rr_s = np.array(rr_s)
    return Intervals(0.1 + rr_s.cumsum(), rr_s, ~np.isin(np.arange(len(rr_s)), abnormal))


def test_a_worked_example():
    found = heart_measures(intervals([0.9, 1.1, 0.9, 1.1]), np.array([0.0, 5.0]))
    expected = {"hr_bpm": 60, "rmssd_ms": 200, "sdnn_ms": 200 / 3**0.5, "heart_quality": 1}
    assert {name: values[0] for name, values in found.items()} == pytest.approx(expected)


def test_no_difference_spans_a_hole():
    found = heart_measures(intervals([0.8] * 4 + [1.7] + [1.0] * 4, [4]), np.array([0.0, 10.0]))
    assert found["rmssd_ms"][0] == 0
    assert found["hr_bpm"][0] == pytest.approx(60 / 0.9)


def test_a_thin_window_is_unmeasured_and_says_how_thin():
    found = heart_measures(intervals([1.0] * 9, range(3, 9)), np.array([0.0, 10.0]))
    assert np.isnan([found["hr_bpm"], found["rmssd_ms"], found["sdnn_ms"]]).all()
    assert found["heart_quality"][0] == pytest.approx(0.4)


def test_scattered_intervals_give_a_rate_but_no_variability():
    found = heart_measures(intervals([1.0] * 9, [1, 3, 5, 7]), np.array([0.0, 10.0]))
    assert found["hr_bpm"][0] == 60
    assert np.isnan([found["rmssd_ms"], found["sdnn_ms"]]).all()


def test_no_beats_and_no_windows():
    assert heart_measures(NO_INTERVALS, np.array([0.0, 10.0]))["heart_quality"].tolist() == [0]
    assert len(heart_measures(intervals([1.0]), np.array([]))["hr_bpm"]) == 0


def test_ragged_arrays_are_refused():
    with pytest.raises(CohelmError, match="same length"):
        Intervals(np.ones(3), np.ones(2), np.ones(3, bool))


@given(st.integers(0, 2**32))
def test_each_window_is_the_textbook_measure_of_its_own_beats(seed):
    record = intervals(np.random.default_rng(seed).uniform(0.6, 1.0, 80))
    found = heart_measures(record, 10.0 * np.arange(1, 5))
    for window in range(3):
        beats_s = record.end_s[record.end_s // 10 == window + 1]
        rr_ms = 1000 * np.diff(beats_s)
        assert found["hr_bpm"][window] == pytest.approx(60_000 / rr_ms.mean())
        assert found["sdnn_ms"][window] == pytest.approx(rr_ms.std(ddof=1))
        assert found["rmssd_ms"][window] == pytest.approx(np.mean(np.diff(rr_ms) ** 2) ** 0.5)
