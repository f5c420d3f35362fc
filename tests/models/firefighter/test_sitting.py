import math
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.firefighter.players.sitting import Samples, Sitting

AUTO = {"mode": "auto", "alarms": "on"}
MANUAL = {"mode": "manual", "alarms": "on"}


def joined(parts):
    names = [field.name for field in fields(Samples)]
    return {name: np.concatenate([np.ravel(getattr(p, name)) for p in parts]) for name in names}


def sit(rest_slices_s, play_slices_s):
    sitting = Sitting(5)
    parts = [sitting.rest(seconds) for seconds in rest_slices_s]
    sitting.start_mission()
    return joined(parts + [sitting.play(seconds, MANUAL) for seconds in play_slices_s])


def slices_of(total_s):
    cuts = st.lists(st.integers(0, 10 * total_s), max_size=30)
    return cuts.map(lambda ticks: np.diff([0, *sorted(ticks), 10 * total_s]) / 10)


@given(slices_of(4), slices_of(12))
def test_samples_do_not_depend_on_how_time_is_sliced(rest_slices_s, play_slices_s):
    np.testing.assert_equal(sit(rest_slices_s, play_slices_s), sit([4], [12]))


def test_a_call_returns_exactly_the_samples_stamped_in_it():
    sitting = Sitting(0)
    sitting.rest(0.7)
    sitting.start_mission()
    samples = sitting.play(2.3, AUTO)
    assert samples.ecg_s.tolist() == [index / 500 for index in range(351, 1501)]
    assert samples.gaze_s.tolist() == [index / 250 for index in range(176, 751)]
    assert samples.message_s.tolist() == [1.7, 2.7]
    assert samples.numbers[:, 0].tolist() == [599, 598]
    assert (samples.ecg.shape, samples.gaze.shape) == ((1150, 1), (575, 2))
    assert samples.ecg.dtype == samples.gaze.dtype == samples.numbers.dtype == np.float32
    assert (sitting.time_s, sitting.elapsed_s, sitting.scene.remaining_s) == (3, 2.3, 598)


def test_a_mission_does_not_depend_on_the_rest_before_it():
    rested, unrested = sit([33.3], [120]), sit([], [120])
    np.testing.assert_equal(rested["numbers"], unrested["numbers"])
    np.testing.assert_equal(rested["texts"], unrested["texts"])


def test_time_stops_where_a_mission_ends_and_the_next_one_is_fresh():
    sitting = Sitting(0, "crowd", person=0)
    sitting.start_mission()
    first = sitting.play(1e9, MANUAL)
    assert sitting.end in ("battery", "heat")
    assert first.ecg_s[-1] == sitting.time_s == sitting.elapsed_s == first.message_s[-1] + 1
    assert len(sitting.play(10, MANUAL).ecg_s) == 0

    sitting.start_mission()
    assert (sitting.end, sitting.score, sitting.elapsed_s) == (None, 0, 0)
    assert sitting.play(15, MANUAL).texts != first.texts[:15]


def test_resting_quits_a_running_mission():
    sitting = Sitting(0)
    sitting.start_mission()
    sitting.play(5, AUTO)
    assert sitting.rest(5).texts == []
    assert (sitting.end, sitting.elapsed_s, sitting.time_s) == ("quit", 5, 10)


def test_gaze_rests_on_the_cross_roams_in_play_and_is_sometimes_lost():
    sitting = Sitting(0)
    resting = sitting.rest(60).gaze
    sitting.start_mission()
    playing = sitting.play(120, MANUAL).gaze
    assert np.nanmax(np.abs(resting - (960, 540))) < 50
    assert np.nanstd(playing, axis=0).min() > 150
    assert np.nanmin(playing) > 0
    assert (np.nanmax(playing, axis=0) < (1920, 1080)).all()
    assert 0.01 < np.isnan(playing).mean() < 0.12


@pytest.mark.parametrize("seconds", [-0.1, 0.25, math.nan, math.inf])
def test_time_moves_forward_in_tenths(seconds):
    with pytest.raises(CohelmError, match=r"multiples of 0\.1"):
        Sitting(0).rest(seconds)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Sitting(0, "experts"), "lab or crowd"),
        (lambda: Sitting(-1), "not -1"),
        (lambda: Sitting(0, person=1.5), "not 1.5"),
        (lambda: Sitting(0).play(1, AUTO), "start_mission"),
    ],
)
def test_bad_requests_name_their_cause(call, cause):
    with pytest.raises(CohelmError, match=cause):
        call()
