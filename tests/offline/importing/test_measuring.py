from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cohelm_models.errors import CohelmError
from cohelm_models.signals.devices import Device, recognise
from cohelm_models.signals.inputs import StreamChoice
from cohelm_models.signals.sources import StreamDescription
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.measuring import measure_recording
from tests.offline.importing.studies import GAZE, Stream, gaze, heart, markers, study, write_xdf
from tests.streams import HEART

ECG = HEART.description


@pytest.fixture
def measure(tmp_path):
    def write_and_measure(*streams, **lab):
        return measure_recording(write_xdf(tmp_path / "a.xdf", streams), Lab(**lab))

    return write_and_measure


def reasons(measured):
    return {stream.name: reason for stream, reason in measured.left_out}


def test_windows_start_at_the_first_sample_of_any_stream_and_a_gap_is_unmeasured(measure):
    windows = measure(markers((2, "begin")), heart(12, 32, bpm=75)).windows
    assert windows["start_s"].tolist() == [0, 10, 20]
    assert_allclose(windows["hr_bpm"], [np.nan, 75, 75], atol=0.1)


@pytest.mark.parametrize(("seconds", "windows"), [(3.5, 0), (9.8, 0), (14, 1), (70, 7)])
def test_each_fixation_of_the_whole_file_is_listed_once(measure, seconds, windows):
    measured = measure(gaze(seconds))
    starts_s = 0.7 * np.arange(round(seconds / 0.7))
    assert len(measured.windows) == windows
    assert_allclose(measured.fixations["start_s"], starts_s, atol=0.03)
    assert_allclose(measured.fixations["end_s"], starts_s + 0.7, atol=0.03)
    assert_allclose(measured.fixations["x"][:2], [0.25, 0.75], atol=0.001)


@pytest.mark.parametrize("lost", [0, np.nan])
def test_lost_gaze_is_no_fixation(measure, lost):
    stream = gaze(7)
    stream.values[350:700] = lost
    assert_allclose(measure(stream).fixations["start_s"][:3], [0, 0.7, 2.8], atol=0.03)


@pytest.mark.parametrize(
    ("labels", "eyes"),
    [
        (("X", "Y"), ((0, 1),)),
        (("pupil", "gaze_y", "gaze_x"), ((2, 1),)),
        (("leftEyeX", "leftEyeY", "x_right", "y_right"), ((0, 1), (2, 3))),
        (("left_x", "left_y", "Screen X", "Screen Y"), ((2, 3),)),
        (("x", "y", "x", "y"), None),
        (("pupil_x", "pupil_y"), None),
    ],
)
def test_a_header_in_pixels_gives_the_eyes_by_their_labels(labels, eyes):
    count = len(labels)
    device = recognise(replace(GAZE, channel_count=count, labels=labels, units=("px",) * count))
    assert (device and device.eyes) == eyes


@pytest.mark.parametrize(
    ("changes", "screen", "reason"),
    [
        ({"units": ()}, (1, 1), "[[devices]]"),
        ({"units": ()}, (531, 299), "[[devices]]"),
        ({"units": ("normalized",) * 2}, (1, 1), "[[devices]]"),
        ({"units": ("mm",) * 2}, (1920, 1080), "[[devices]]"),
        ({"labels": ()}, (1920, 1080), "[[devices]]"),
        ({"name": "Lab_Neon Gaze"}, (1600, 1200), "follows the head"),
    ],
)
def test_gaze_that_could_mean_something_else_is_left_out(measure, changes, screen, reason):
    description = replace(GAZE, **changes)
    measured = measure(gaze(3.5, description, screen))
    assert measured.fixations.empty
    assert reason in reasons(measured)[description.name]


def test_gaze_without_a_unit_is_read_when_only_pixels_fit(measure):
    assert len(measure(gaze(3.5, replace(GAZE, units=()))).fixations) == 5


def test_a_labs_own_device_is_read(measure):
    device = Device(name="Desk", signal="gaze", stream_name="desk", eyes=[(0, 1)], unit="fraction")
    stream = gaze(3.5, replace(GAZE, labels=(), units=()))
    measured = measure(replace(stream, values=stream.values / (1920, 1080)), devices=[device])
    assert (len(measured.fixations), measured.used[0].read_as) == (5, "Desk")


def test_gaze_beside_the_screen_and_a_wrong_rate_are_pointed_out(measure):
    slow = heart(0, 40, description=replace(ECG, rate_hz=500.0))
    measured = measure(slow, gaze(7, screen_px=(3840, 2160)))
    assert measured.windows["hr_bpm"].isna().all()
    assert "declares 500 Hz, but holds 250.0" in measured.notes[0]
    assert "50% of the gaze in desk is off a screen of 1920 x 1080" in measured.notes[1]


@pytest.mark.parametrize("kind", ["ECG", "EEG"])
def test_the_channel_labelled_ecg_is_the_one_read(measure, kind):
    stream = heart(0, 20, description=StreamDescription("amp", kind, 2, 250, labels=("Cz", "ECG")))
    stream.values = np.column_stack((heart(0, 20, bpm=90).values, stream.values))
    assert_allclose(measure(stream).windows["hr_bpm"], [60, 60], atol=0.1)


def test_ecg_that_declares_no_rate_is_read_only_if_its_stamps_are_even(measure):
    stream = heart(0, 20, description=replace(ECG, rate_hz=0.0))
    assert_allclose(measure(stream).windows["hr_bpm"], [60, 60], atol=0.1)
    stream.stamps = np.ceil(2 * stream.times_s) / 2
    assert "its rate is 0 Hz" in reasons(measure(stream))[ECG.name]


def test_raw_ecg_goes_before_intervals_and_every_other_stream_has_its_reason(measure):
    strap = StreamDescription("strap", "RR", 1, 0.0)
    intervals = Stream(strap, 0.8 * np.arange(1, 27), np.full((26, 1), 800))
    empty = heart(0, 0, description=replace(ECG, name="spare"))
    assert_allclose(measure(intervals, empty).windows["hr_bpm"], [75, 75])
    assert reasons(measure(heart(0, 20), intervals, empty, markers((1, "go")))) == {
        "spare": "it has no samples",
        "events": "it is no known sensor or game stream",
        "strap": "test-ecg is preferred as heart",
    }


def test_a_stream_that_returns_is_one_and_two_at_once_need_a_choice(measure):
    first, second = (replace(ECG, source_id=each) for each in ("one", "two"))
    returned = measure(heart(20, 30, 80, description=second), heart(0, 10, description=first))
    assert_allclose(returned.windows["hr_bpm"], [60, np.nan, 80], atol=0.1)

    both = heart(0, 10, description=first), heart(0, 10, 80, description=second)
    with pytest.raises(CohelmError, match=r"2 streams could be the heart stream.*'one'.*'two'"):
        measure(*both)
    chosen = measure(*both, streams={"heart": StreamChoice(source_id="two")})
    assert_allclose(chosen.windows["hr_bpm"], [80], atol=0.1)
    assert reasons(chosen) == {ECG.name: "[streams.heart] names another"}


def test_streams_on_unrelated_clocks_give_no_years_of_empty_windows(measure):
    stream = heart(0, 20)
    stream.stamps = stream.times_s + 1.7e9
    measured = measure(gaze(7), stream)
    assert (len(measured.windows), len(measured.fixations)) == (3, 10)
    assert "no clock offset seems to relate them" in measured.notes[0]


def test_with_a_game_windows_follow_its_clock_and_fixations_still_cover_the_file(measure):
    measured = measure(*study(), gaze(21))
    assert measured.windows["start_s"].tolist() == [66, 76, 86, 166, 176]
    assert measured.windows["nav"].tolist() == [20] * 5
    assert len(measured.fixations) == 30
    assert {use.name: use.role for use in measured.used}["events"] == "markers"
    assert measured.left_out == []


def test_a_real_polar_recording_is_measured_in_every_window(real_data):
    windows = measure_recording(real_data / "signals/xdf/sub001.xdf").windows
    assert len(windows) == 8
    assert windows["hr_bpm"].between(70, 85).all()
