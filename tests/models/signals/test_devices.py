import subprocess
import sys
import tomllib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from cohelm_models.errors import CohelmError
from cohelm_models.signals.devices import Device, recognise
from cohelm_models.signals.meters import open_meter
from cohelm_models.signals.sources import StreamDescription as Stream
from tests.models.signals import rigs

PUPIL_LABELS = ("confidence", "norm_pos_x", "norm_pos_y")
SMI = Stream("iViewX", "Gaze", 13, 250)
TOBII = Stream("Tobii", "Gaze", 6, 250)
EYELINK = Stream("EyeLink", "Gaze", 10, 500)
PUPIL = Stream("pupil_capture_surface", "Gaze", 3, 0, labels=PUPIL_LABELS)

STAMPS, PIXELS, _ = rigs.simulated_gaze(20)
FRACTIONS = PIXELS / rigs.SCREEN_PX


def measure(stream, columns, stamps=STAMPS):
    values = np.zeros((len(stamps), stream.channel_count))
    values[:, : columns.shape[1]] = columns
    return rigs.measure_all(open_meter(recognise(stream), stream, rigs.TASK), stamps, values)


def assert_sees_the_simulated_gaze(found):
    for name, expected in rigs.measure_all(rigs.gaze_meter(), STAMPS, PIXELS).items():
        assert_allclose(found[name], expected, atol=1e-6, equal_nan=False, err_msg=name)


@pytest.mark.parametrize(
    ("stream", "name", "sensor", "signal"),
    [
        (Stream("lab_faros_ecg", "ECG", 3, 1000, "int16"), "Faros ECG", "heart", "ecg"),
        (Stream("faros_rr", "RR", 1, 0, "int16"), "Faros RR", "heart", "rr"),
        (Stream("Polar H10 8554112A_ecg", "ECG", 1, 130), "Polar H10 ECG", "heart", "ecg"),
        (Stream("RRinterval", "ExciteOMeter", 1, 0), "Polar H10 RR", "heart", "rr"),
        (Stream("RR interval", "Markers", 1, 0), "Polar H10 RR", "heart", "rr"),
        (Stream("cohelm-sim-ecg", "ECG", 1, 500), "Simulated ECG", "heart", "ecg"),
        (Stream("amplifier", "ecg", 2, 512), "ECG", "heart", "ecg"),
        (Stream("cohelm-sim-gaze", "Gaze", 2, 250), "Simulated gaze", "gaze", "gaze"),
        (SMI, "SMI iViewX", "gaze", "gaze"),
        (TOBII, "Tobii Pro", "gaze", "gaze"),
        (EYELINK, "EyeLink", "gaze", "gaze"),
        (PUPIL, "Pupil surface", "gaze", "gaze"),
    ],
)
def test_built_in_devices(stream, name, sensor, signal):
    device = recognise(stream)
    assert (device.name, device.sensor, device.signal) == (name, sensor, signal)


@pytest.mark.parametrize(
    "stream",
    [
        Stream("Polar H10 8554112A_acc", "Accelerometer", 3, 200),
        Stream("pupil_capture", "Gaze", 22, 0, labels=PUPIL_LABELS),
        Stream("pupil_surface", "Gaze", 3, 0),
        Stream("tracker", "Gaze", 2, 250, labels=("x", "y")),
        Stream("Tobii", "Gaze", 32, 600),
        Stream("strap", "ECG", 1, 0),
        Stream("notes", "ECG", 1, 500, "string"),
    ],
)
def test_nothing_is_guessed(stream):
    assert recognise(stream) is None


@pytest.mark.parametrize(("stream", "lost"), [(SMI, 0), (EYELINK, 0), (EYELINK, -32768)])
def test_a_lost_eye_does_not_pull_the_gaze_aside(stream, lost):
    left = np.where((STAMPS % 2 < 1)[:, None], PIXELS, lost)
    assert_sees_the_simulated_gaze(measure(stream, np.hstack((left, PIXELS))))


def test_tobii_averages_its_two_eyes():
    pupil = np.full((len(STAMPS), 1), 3.5)
    columns = np.hstack((FRACTIONS - 0.3, pupil, FRACTIONS + 0.3, pupil))
    assert_sees_the_simulated_gaze(measure(TOBII, columns))


def test_pupil_counts_from_the_bottom_and_needs_confidence():
    columns = np.column_stack((np.ones(len(STAMPS)), FRACTIONS[:, 0], 1 - FRACTIONS[:, 1]))
    assert_sees_the_simulated_gaze(measure(PUPIL, columns))
    columns[STAMPS > 15.001, 0] = 0.5
    assert_allclose(measure(PUPIL, columns)["gaze_quality"], [1, 0.5])


def test_eyelink_samples_that_were_polled_twice_count_once():
    columns = np.column_stack((PIXELS, np.zeros((len(STAMPS), 6)), STAMPS)).repeat(2, axis=0)
    stamps = np.column_stack((STAMPS, STAMPS + 0.001)).ravel()
    assert_sees_the_simulated_gaze(measure(EYELINK, columns, stamps))


def test_a_labs_own_device_wins_and_reads_its_channel():
    text = 'name = "Amp"\nsignal = "ecg"\nstream_name = "amp [1]*"\nchannel = "chest"'
    own = Device.model_validate(tomllib.loads(text))
    stream = Stream("Amp [1] left", "ECG", 2, 500, labels=("skin", "chest"))
    assert recognise(stream, [own]) is own
    assert Device.model_validate(own.model_dump()) == own
    stamps, ecg, _ = rigs.simulated_ecg(10)
    found = rigs.measure_all(open_meter(own, stream, rigs.TASK), stamps, np.hstack((0 * ecg, ecg)))
    assert found["hr_bpm"][0] == pytest.approx(72, abs=1)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"signal": "ecg"}, "would match any stream"),
        ({"signal": "gaze", "stream_type": "Gaze", "eyes": [[0, 1]]}, "needs unit"),
        ({"signal": "ecg", "stream_type": "ECG", "scale_s": 0.001}, "takes no scale_s"),
        ({"signal": "ecg", "stream_type": "ECG", "channel": -1}, "greater than or equal to 0"),
    ],
)
def test_a_bad_declaration_is_refused(keys, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Device(name="mine", **keys)


@pytest.mark.parametrize(
    ("channel", "rate_hz", "complaint"),
    [(2, 500, "no channel 2"), ("II", 500, r"no channel 'II' .*\(a, b\)"), (0, 50, "is 50 Hz")],
)
def test_a_device_that_does_not_fit_its_stream_says_why(channel, rate_hz, complaint):
    own = Device(name="mine", signal="ecg", stream_type="ECG", channel=channel)
    stream = Stream("amp", "ECG", 2, rate_hz, labels=("a", "b"))
    with pytest.raises(CohelmError, match=complaint):
        open_meter(recognise(stream, [own]), stream, rigs.TASK)


def test_the_heart_meters_need_no_package_that_is_slow_to_import():
    code = "import sys, cohelm_models.signals.heart_meters; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sleepecg", "scipy.signal", "scipy.stats"} & set(loaded)
