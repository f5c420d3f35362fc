"""Simulated gaze and fixation streams, on good days and bad."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cohelm_models.signals.gaze import gaze_measures
from tests.models.signals.rigs import (
    SCREEN_PX,
    TASK,
    fixation_meter,
    gaze_meter,
    in_bursts,
    measure_all,
    simulated_gaze,
    total,
)

STAMPS, PIXELS, FIXATIONS = simulated_gaze(30)
EDGES_S = np.arange(0, 31, 10.0)
NOISE_PX = np.random.default_rng(0).normal(0, 1.5, PIXELS.shape)
STARE = np.array([1300, 300]) + NOISE_PX


def assert_right(found, dwell=0.1):
    for name, truth in gaze_measures(FIXATIONS, EDGES_S, TASK.areas).items():
        share = dwell if name.endswith("dwell_s") else 0
        assert found[name].sum() == pytest.approx(truth.sum(), rel=share), name


def lose(pixels, start_s, end_s):
    return np.where(((start_s < STAMPS) & (end_s >= STAMPS))[:, None], np.nan, pixels)


@pytest.mark.parametrize(
    ("rate_hz", "noise_px", "dwell"),
    [(60, 8, 0.2), (120, 3, 0.1), (250, 0, 0.1), (250, 20, 0.2), (1000, 1.5, 0.1)],
)
def test_every_fixation_is_found_in_its_area(rate_hz, noise_px, dwell):
    stamps, pixels, _ = simulated_gaze(30, rate_hz, noise_px)
    found = measure_all(gaze_meter(rate_hz), stamps, pixels)
    assert_right(found, dwell)
    assert_allclose(found["gaze_quality"], 1)


@pytest.mark.parametrize("declared_hz", [0, 100, 500])
def test_even_stamps_are_believed_over_the_declared_rate(declared_hz):
    assert_right(measure_all(gaze_meter(declared_hz), STAMPS, PIXELS))


@pytest.mark.parametrize("packet", [5, 50])
def test_stamps_in_bursts(packet):
    assert_right(measure_all(gaze_meter(), in_bursts(STAMPS, packet, 0.01), PIXELS))


def test_uneven_samples_of_an_irregular_stream():
    stamps = np.sort(np.random.default_rng(0).uniform(0, 30, len(STAMPS)))
    pixels = np.column_stack([np.interp(stamps, STAMPS, axis) for axis in PIXELS.T])
    assert_right(measure_all(gaze_meter(0), stamps, pixels))


def test_wherever_the_edges_fall_each_fixation_counts_once():
    for edge_s in np.arange(9, 10, 0.0103):
        found = measure_all(gaze_meter(), STAMPS, PIXELS, [0, edge_s, 2 * edge_s, 30])
        assert total(found, "_fixations").sum() == len(FIXATIONS.x), edge_s


def test_a_long_stare_keeps_its_start_and_counts_once():
    meter = gaze_meter()
    found = measure_all(meter, STAMPS, STARE)
    assert found["camera_fixations"].tolist() == [1, 0, 0]
    assert_allclose(found["camera_dwell_s"], 10, atol=0.01)
    assert_allclose(meter.last_fixations.start_s, [0], atol=0.01)


def test_following_a_moving_target_is_looking_at_its_area():
    circle = 200 * np.column_stack((np.cos(3 * STAMPS), np.sin(3 * STAMPS)))  # 15 degrees a second
    assert_allclose(
        measure_all(gaze_meter(), STAMPS, STARE + circle)["camera_dwell_s"], 10, atol=0.01
    )


@pytest.mark.parametrize(("loss_s", "count", "dwell_s"), [(0.04, 1, 10), (0.2, 2, 9.8)])
def test_a_blink_ends_a_fixation_and_a_flicker_does_not(loss_s, count, dwell_s):
    found = measure_all(gaze_meter(), STAMPS, lose(STARE, 5.001, 5.001 + loss_s))
    assert found["camera_fixations"][0] == count
    assert found["camera_dwell_s"][0] == pytest.approx(dwell_s, abs=0.01)
    assert found["gaze_quality"][0] == pytest.approx(1 - loss_s / 10)


@pytest.mark.parametrize("fault", ["lost", "frozen", "absent", "far away"])
def test_a_poor_window_is_unmeasured_and_the_next_is_not(fault):
    bad = (STAMPS > 12.001) & (STAMPS < 16.001)
    filler = {"frozen": 500.0, "far away": 1e9}.get(fault, np.nan)
    kept = ~bad if fault == "absent" else slice(None)
    found = measure_all(gaze_meter(), STAMPS[kept], np.where(bad[:, None], filler, PIXELS)[kept])
    assert_allclose(found.pop("gaze_quality"), [1, 0.6, 1])
    assert all(np.isnan(values).tolist() == [False, True, False] for values in found.values())


def test_a_tracker_that_sends_noise_is_unmeasured():
    pixels = np.random.default_rng(0).random(PIXELS.shape) * SCREEN_PX
    found = measure_all(gaze_meter(), STAMPS, pixels)
    assert np.isnan(found["camera_dwell_s"]).all()
    assert not found["gaze_quality"].any()


def events(share=1.0):
    durations_s = share * (FIXATIONS.end_s - FIXATIONS.start_s)
    values = np.column_stack((FIXATIONS.x, FIXATIONS.y, 1000 * durations_s))
    return FIXATIONS.start_s + durations_s, values


def test_a_trackers_own_fixations():
    assert_right(measure_all(fixation_meter(), *events()))


def test_a_fixation_that_is_reported_as_it_grows_counts_once():
    stamps, values = (np.concatenate(pair) for pair in zip(events(0.6), events(), strict=True))
    order = stamps.argsort()
    assert_right(measure_all(fixation_meter(), stamps[order], values[order]))


def test_a_silent_event_stream_is_unmeasured():
    stamps, values = events()
    found = measure_all(fixation_meter(), stamps[stamps < 14], values[stamps < 14], EDGES_S)
    assert np.isnan(found["map_fixations"]).tolist() == [False, True, True]
