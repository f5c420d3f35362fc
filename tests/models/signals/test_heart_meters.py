"""Simulated ECG and RR streams, on good days and bad."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sleepecg import detect_heartbeats

from cohelm_models.signals.beats import propose_beats
from tests.models.signals.rigs import (
    VENTRICULAR_WAVES,
    draw_beats,
    ecg_meter,
    in_bursts,
    measure_all,
    rr_meter,
    simulated_beats,
    simulated_ecg,
    true_heart,
)

STAMPS, ECG, BEATS_S = simulated_ecg(40)
TRUTH = true_heart(BEATS_S, 40)
EDGES_S = np.arange(0, 41, 10.0)


def assert_right(found, truth=TRUTH, measured=(True,) * 4, bpm=1.0, ms=8):
    """The tolerances leave room for the beats that a fault takes out of a window."""
    measured = np.array(measured)
    assert np.isfinite(found["hr_bpm"]).tolist() == measured.tolist()
    assert_allclose(found["hr_bpm"][measured], truth["hr_bpm"][measured], atol=bpm)
    assert_allclose(found["rmssd_ms"][measured], truth["rmssd_ms"][measured], atol=ms)


@pytest.mark.parametrize("rate_hz", [125, 130, 250, 500, 1000])
def test_beats_are_timed_to_a_millisecond_at_any_rate(rate_hz):
    stamps, ecg, beats_s = simulated_ecg(20, rate_hz)
    meter = ecg_meter(rate_hz)
    measure_all(meter, stamps, ecg)
    expected = (beats_s[1:] > 10) & (beats_s[1:] < 19.9)
    assert_allclose(meter.last_intervals.rr_s, np.diff(beats_s)[expected], atol=0.001)
    assert_allclose(meter.last_intervals.end_s, beats_s[1:][expected], atol=0.003)
    assert meter.last_intervals.normal.all()


@pytest.mark.parametrize("bpm", [33, 45, 60, 110, 160, 200])
def test_slow_and_fast_hearts(bpm):
    stamps, ecg, beats_s = simulated_ecg(40, bpm=bpm)
    assert_right(measure_all(ecg_meter(), stamps, ecg), true_heart(beats_s, 40), ms=15)


@pytest.mark.parametrize(
    "ecg",
    [
        pytest.param(-ECG, id="upside down"),
        pytest.param(1e-3 * ECG + 0.3, id="volts with an offset"),
        pytest.param((4000 * ECG + 20_000).astype(np.int16), id="int16"),
        pytest.param(ECG + np.sin(100 * np.pi * STAMPS)[:, None], id="mains hum"),
        pytest.param(ECG + draw_beats(STAMPS, BEATS_S, [(0.24, 0.035, 1.2)]), id="tall T waves"),
        pytest.param(np.where(np.arange(20_000)[:, None] % 97, ECG, np.nan), id="stray NaN"),
        pytest.param(np.where(np.arange(20_000)[:, None] % 5003, ECG, 1e6), id="huge spikes"),
    ],
)
def test_the_recording_does_not_change_the_answer(ecg):
    assert_right(measure_all(ecg_meter(), STAMPS, ecg))


def test_the_detector_stage_agrees_with_sleepecgs_public_function():
    ecg = draw_beats(STAMPS, BEATS_S, [(0, 0.011, 1)]).ravel()
    assert_allclose(propose_beats(ecg, 500.0), detect_heartbeats(ecg, 500.0), atol=1)


@pytest.mark.parametrize("value", [0.0, 5.0, np.nan, np.inf])
def test_a_dead_stretch_spoils_only_its_own_window(value):
    ecg = np.where(((STAMPS > 11) & (STAMPS < 19))[:, None], value, ECG)
    assert_right(measure_all(ecg_meter(), STAMPS, ecg), measured=[True, False, True, True])


@pytest.mark.parametrize(
    "draw",
    [
        pytest.param(lambda rng: rng.normal(size=20_000), id="white noise"),
        pytest.param(lambda rng: rng.normal(size=20_000).cumsum(), id="drift"),
        pytest.param(lambda rng: rng.standard_cauchy(20_000), id="crackle"),
        pytest.param(lambda _: np.sin(100 * np.pi * STAMPS), id="mains"),
        pytest.param(lambda _: np.sin(7.5 * STAMPS), id="a sine at a heart's rate"),
    ],
)
def test_what_has_no_heart_in_it_has_no_rate(draw):
    found = measure_all(ecg_meter(), STAMPS, draw(np.random.default_rng(0))[:, None])
    assert np.isnan(found["hr_bpm"]).all()


@pytest.mark.parametrize("ventricular", [False, True])
def test_a_premature_beat_and_its_pause_are_left_out(ventricular):
    early_s = BEATS_S[17:18] - 0.22
    ecg = draw_beats(STAMPS, np.delete(BEATS_S, 17))
    ecg += draw_beats(STAMPS, early_s, *[VENTRICULAR_WAVES] * ventricular)
    found = measure_all(ecg_meter(), STAMPS, ecg)
    assert_right(found)
    assert found["heart_quality"][1] < 0.9


@pytest.mark.parametrize("size", [0.5, 1, 2, 4])
def test_an_ectopic_beat_after_each_normal_one_is_not_half_the_rate(size):
    beats_s = np.arange(0.3, 40, 1.6)
    ecg = draw_beats(STAMPS, beats_s) + size * draw_beats(STAMPS, beats_s + 0.55, VENTRICULAR_WAVES)
    assert np.isnan(measure_all(ecg_meter(), STAMPS, ecg)["hr_bpm"]).all()


@pytest.mark.parametrize(("packet", "jitter_s"), [(100, 0.05), (280, 0.1), (500, 0.02)])
def test_bursts_are_not_losses(packet, jitter_s):
    stamps = in_bursts(STAMPS, packet, jitter_s)
    found = measure_all(ecg_meter(), stamps, ECG, EDGES_S)
    assert_right(found)
    assert (found["heart_quality"] > 0.8).all()


@pytest.mark.parametrize(("lost", "packet"), [(20, 1), (100, 100), (300, 300)])
def test_no_interval_spans_lost_samples(lost, packet):
    stamps = in_bursts(STAMPS, packet, 0.04) if packet > 1 else STAMPS
    kept = np.r_[:7500, 7500 + lost : len(STAMPS)]
    meter = ecg_meter()
    measure_all(meter, stamps[kept], ECG[kept], [10, 20])
    normal_s = meter.last_intervals.rr_s[meter.last_intervals.normal]
    assert len(normal_s) >= 8
    assert abs(normal_s[:, None] - np.diff(BEATS_S[10:26])).min(axis=1).max() < 0.001
    assert not meter.last_intervals.normal.all()


@pytest.mark.parametrize("declared_hz", [250, 480, 512, 1000])
def test_a_wrong_declared_rate_is_unmeasured(declared_hz):
    assert np.isnan(measure_all(ecg_meter(declared_hz), STAMPS, ECG)["hr_bpm"]).all()


@pytest.mark.parametrize("jump_s", [200_000, -200_000])
def test_a_jumped_clock_is_unmeasured_until_the_windows_follow_it(jump_s):
    meter = ecg_meter()
    meter.push(STAMPS[:6000], ECG[:6000])
    assert meter.measure(0, 10)["hr_bpm"] == pytest.approx(TRUTH["hr_bpm"][0], abs=0.5)
    assert np.isnan(meter.measure(10, 20)["hr_bpm"])
    found = measure_all(meter, STAMPS[6000:] + jump_s, ECG[6000:], EDGES_S[2:] + jump_s)
    assert_allclose(found["hr_bpm"], TRUTH["hr_bpm"][2:], atol=0.5)


@pytest.mark.parametrize("stamp", [2e5, -2e5, np.nan])
def test_one_wild_stamp_does_not_stall_the_meter(stamp):
    stamps = np.where(np.arange(20_000) == 9000, stamp, STAMPS)
    assert_right(measure_all(ecg_meter(), stamps, ECG))


@pytest.mark.parametrize(
    ("keys", "encode"),
    [
        ({}, lambda rr_s: rr_s),
        ({}, lambda rr_s: np.round(1000 * rr_s)),
        ({"scale_s": 1 / 1024, "offset": 32768}, lambda rr_s: np.round(1024 * rr_s) - 32768),
    ],
)
def test_rr_in_any_declared_unit(keys, encode):
    found = measure_all(rr_meter(**keys), BEATS_S[1:], encode(np.diff(BEATS_S))[:, None], EDGES_S)
    assert_right(found, bpm=0.05, ms=1)


@pytest.mark.parametrize("period_s", [0.2, 1.0])
def test_rr_stamped_with_its_packet(period_s):
    stamps = np.ceil(BEATS_S[1:] / period_s) * period_s
    assert_right(measure_all(rr_meter(), stamps, np.diff(BEATS_S)[:, None], EDGES_S))


@pytest.mark.parametrize("keys", [{"scale_s": 0.0005}, {"scale_s": 0.0015}, {"offset": 32768}])
def test_rr_in_a_wrong_unit_is_unmeasured(keys):
    found = measure_all(rr_meter(**keys), BEATS_S[1:], 1000 * np.diff(BEATS_S)[:, None], EDGES_S)
    assert np.isnan(found["hr_bpm"]).all()


def test_rr_on_either_side_of_a_lost_packet_are_not_adjacent():
    rr_s = np.array([0.8] * 6 + [0.83] + [0.86] * 5)
    stamps, values = np.delete(rr_s.cumsum(), 6), np.delete(rr_s, 6)[:, None]
    assert measure_all(rr_meter(), stamps, values)["rmssd_ms"].tolist() == [0]


@pytest.mark.parametrize("fault", ["missed", "false"])
def test_a_straps_own_mistakes_are_left_out(fault):
    beats_s = (
        np.delete(BEATS_S, 17) if fault == "missed" else np.insert(BEATS_S, 17, BEATS_S[17] - 0.1)
    )
    assert_right(measure_all(rr_meter(), beats_s[1:], np.diff(beats_s)[:, None], EDGES_S))


def test_deep_breathing_is_normal_and_chaos_is_not():
    deep_s = simulated_beats(40, swing=0.1)
    found = measure_all(rr_meter(), deep_s[1:], np.diff(deep_s)[:, None], EDGES_S)
    assert_right(found, true_heart(deep_s, 40), bpm=1e-6, ms=1e-6)
    rr_s = np.random.default_rng(0).uniform(0.4, 1.2, 60)
    assert np.isnan(measure_all(rr_meter(), rr_s.cumsum(), rr_s[:, None], EDGES_S)["hr_bpm"]).all()
