"""What every meter promises, whatever it is fed."""

import tracemalloc
from dataclasses import astuple
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_equal

from cohelm_models.errors import CohelmError
from tests.models.signals import rigs

_ECG, _GAZE = rigs.simulated_ecg(50), rigs.simulated_gaze(50)
_BEATS_S, _LOOKS = _ECG[2], _GAZE[2]
_EVENTS = np.column_stack((_LOOKS.x, _LOOKS.y, 1000 * (_LOOKS.end_s - _LOOKS.start_s)))
STREAMS = {
    "ecg": (rigs.ecg_meter, *_ECG[:2]),
    "rr": (rigs.rr_meter, _BEATS_S[1:], np.diff(_BEATS_S)[:, None]),
    "gaze": (rigs.gaze_meter, *_GAZE[:2]),
    "fixations": (rigs.fixation_meter, _LOOKS.end_s, _EVENTS),
}
every_stream = pytest.mark.parametrize(
    ("new_meter", "stamps", "values"), STREAMS.values(), ids=STREAMS
)
FAULTS = ["gap", "nan", "flat", "bursts", "back", "far back", "far ahead"]


def damage(stamps, values, faults, rng):
    stamps, values = stamps.copy(), values.copy()
    for fault in faults:
        first = rng.integers(len(stamps))
        part = slice(first, first + rng.integers(1, len(stamps) // 4))
        if fault == "gap":
            stamps, values = np.delete(stamps, part), np.delete(values, part, axis=0)
        elif fault in ("nan", "flat"):
            values[part] = np.nan if fault == "nan" else values[first]
        elif fault == "bursts":
            stamps[part] = rigs.in_bursts(stamps[part], 1 + len(stamps) // 200, 0.05)
        else:
            stamps[first:] += {"back": -rng.uniform(0, 5), "far back": -2e5, "far ahead": 3e5}[
                fault
            ]
    return stamps, values


def outcome(meter, start_s, end_s):
    measures = meter.measure(start_s, end_s)
    return measures, astuple(meter.last_intervals if "hr_bpm" in measures else meter.last_fixations)


@every_stream
@given(faults=st.lists(st.sampled_from(FAULTS), max_size=3), seed=st.integers(0, 2**32))
def test_neither_chunks_nor_later_samples_change_a_bit(new_meter, stamps, values, faults, seed):
    rng = np.random.default_rng(seed)
    stamps, values = damage(stamps, values, faults, rng)
    replay, live, pushed = new_meter(), new_meter(), 0
    replay.push(stamps, values)
    for start_s, end_s in pairwise(rng.uniform(-3, 8) + 10.0 * np.arange(6)):
        if rng.random() < 0.2:
            continue
        due = max(pushed, np.argmax(np.append(stamps, np.inf) > end_s))
        for low, high in pairwise([pushed, *np.sort(rng.integers(pushed, due + 1, 20)), due]):
            live.push(stamps[low:high], values[low:high])
        pushed = due
        assert_equal(outcome(live, start_s, end_s), outcome(replay, start_s, end_s))


@every_stream
@pytest.mark.parametrize("origin_s", [-77.7, 1234.56789, 3e6 + 0.1])
def test_the_clocks_origin_does_not_matter(new_meter, stamps, values, origin_s):
    edges_s = 10.0 * np.arange(6)
    expected = rigs.measure_all(new_meter(), stamps, values, edges_s)
    found = rigs.measure_all(new_meter(), stamps + origin_s, values, edges_s + origin_s)
    for name, column in expected.items():
        assert_allclose(found[name], column, atol=1e-5, equal_nan=False, err_msg=name)


@every_stream
@given(data=st.data())
def test_rubbish_raises_nothing_and_does_not_last(new_meter, stamps, values, data):
    count = data.draw(st.integers(0, 3000))
    odd_stamps = data.draw(arrays(float, count, elements=st.floats() | st.floats(-20, -10)))
    if data.draw(st.booleans()):
        odd_stamps = -10 - np.arange(count)[::-1] / 500
    meter = new_meter()
    meter.push(odd_stamps, data.draw(arrays(float, (count, values.shape[1]))))
    assert 0 <= list(meter.measure(-20, -10).values())[-1] <= 1
    found = rigs.measure_all(meter, stamps + 1000, values, [1030, 1040])
    assert np.isfinite(list(found.values())).all()


@every_stream
def test_a_silent_stream_has_no_quality_and_no_measures(new_meter, stamps, values):
    meter = new_meter()
    meter.push(stamps[:0], values[:0])
    *measures, quality = meter.measure(0, 10).values()
    assert np.isnan(measures).all()
    assert quality == 0


@every_stream
def test_a_wrong_shape_is_named(new_meter, stamps, values):
    with pytest.raises(CohelmError, match=r"5 stamps .* shape \(4, "):
        new_meter().push(stamps[:5], values[:4])


@every_stream
def test_memory_stays_flat(new_meter, stamps, values):
    meter, first, held = new_meter(), stamps <= 10, []
    tracemalloc.start()
    for window in range(400):
        meter.push(stamps[first] + 10 * window, values[first])
        meter.measure(10 * window, 10 * window + 10)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[200:]) - max(held[:200]) < 30_000
