"""The accuracy targets, on public recordings of real people."""

import numpy as np
import pyxdf
from numpy.testing import assert_allclose
from sleepecg import detect_heartbeats

from tests.models.signals import labelled
from tests.models.signals.rigs import ecg_meter, measure_all, rr_meter, true_heart


def test_sinus_rhythm(real_data):
    score = labelled.heart_score(labelled.ecg_records(real_data, "sinus"))
    assert min(score.measured, score.with_rmssd) >= 0.97
    assert score.hr_error_bpm <= 0.2
    assert score.rmssd_error_ms <= 4


def test_noise_at_6_db(real_data):
    score = labelled.heart_score(labelled.ecg_records(real_data, "noise"))
    assert score.measured >= 0.7
    assert score.wrong <= 0.03


def test_arrhythmia_is_seldom_measured_wrongly(real_data):
    assert labelled.heart_score(labelled.ecg_records(real_data, "abnormal")).wrong <= 0.03


def test_fixations_agree_with_coder_ra(real_data):
    assert labelled.gaze_kappa(labelled.gaze_records(real_data)) >= 0.85


def test_the_variability_of_healthy_people_is_not_taken_for_ectopy(real_data):
    errors_ms = []
    for path in sorted(real_data.glob("signals/workload/*.npz")):
        with np.load(path) as person:
            beats_s = person["sitting_beats"] / person["fs"]
        found = measure_all(rr_meter(), beats_s[1:], np.diff(beats_s)[:, None])
        errors_ms.append(found["rmssd_ms"] - true_heart(beats_s, 120)["rmssd_ms"])
    assert np.abs(errors_ms).mean() < 1


def test_a_polar_strap_with_bursty_stamps(real_data):
    streams, _ = pyxdf.load_xdf(real_data / "signals/xdf/sub001.xdf", dejitter_timestamps=False)
    (strap,) = (stream for stream in streams if stream["info"]["type"] == ["ECG"])
    stamps, ecg = strap["time_stamps"] - strap["time_stamps"][0], strap["time_series"]
    found = measure_all(ecg_meter(130), stamps, ecg, 10.0 * np.arange(9))
    whole_file = true_heart(detect_heartbeats(ecg[:, 0].astype(float), 130) / 130 - 0.6, 80)
    assert_allclose(found["hr_bpm"], whole_file["hr_bpm"], atol=1)
    assert (found["heart_quality"] > 0.85).all()
