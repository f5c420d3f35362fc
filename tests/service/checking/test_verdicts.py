"""Each fault of a sensor, from its samples to the verdict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.firefighter.players.sitting import Sitting
from cohelm_models.signals.inputs import Input, as_input
from cohelm_models.signals.sources import StreamDescription
from cohelm_service.checking import verdicts
from cohelm_service.checking.excerpt import Excerpt
from cohelm_service.checking.signals import Signal, extremes
from cohelm_service.missions.config import LabConfig
from cohelm_service.streams.recent import KEPT_S, Recent
from tests.streams import HEART, TASK, ecg

GAZE = as_input(StreamDescription("eye", "Gaze", 2, 250.0, labels=("x_px", "y_px")), TASK)


def excerpt_of(source, stamps, values, silent_s=0.0, lag_s=0.0):
    """As if the samples had come in real time."""
    recent = Recent()
    for part in np.array_split(np.arange(len(stamps)), min(100, len(stamps))):
        recent.add(stamps[part[-1]], stamps[part], values[part])
    taken_s = stamps[-1] + silent_s + lag_s
    return Excerpt(source, tuple(recent.chunks), len(stamps), silent_s, 0.0, taken_s)


def failures(excerpt, task=TASK, busy_s=None):
    stream = verdicts.sensor_stream(excerpt.source.role, excerpt, None, busy_s)
    signal = verdicts.sensor_signal(stream, Signal(task, excerpt.source.device, excerpt))
    failed = [check for check in (stream, signal) if check.verdict == "fail"]
    assert all(check.remedy for check in failed)
    return " ".join(check.detail for check in failed)


def view_of(excerpt):
    return Signal(TASK, excerpt.source.device, excerpt).view


def test_a_clean_ecg_passes_with_each_beat_marked_on_its_spike():
    excerpt = excerpt_of(HEART, *ecg(0, 20, bpm=72))
    view = view_of(excerpt)
    assert not failures(excerpt)
    assert (view.hr_bpm, view.rejected_share) == (pytest.approx(72, abs=0.2), 0)
    assert (excerpt.flow.measured_hz, excerpt.flow.gaps) == (pytest.approx(250), 0)
    assert len(view.beats) == 12
    assert len(view.ecg) <= 1000
    assert min(np.interp([beat.time_s for beat in view.beats], view.times_s, view.ecg)) > 0.8


def test_a_declared_channel_is_drawn_whatever_the_case_of_its_label():
    stream = replace(HEART.description, labels=("LEAD2",))
    source = Input("heart", stream, HEART.device.model_copy(update={"channel": "lead2"}))
    assert max(view_of(excerpt_of(source, *ecg(0, 12))).ecg) > 0.8


def test_bursts_are_no_gaps_and_losses_are():
    stamps, values = ecg(0, 20)
    arrivals_s = np.ceil(stamps / 0.5) * 0.5
    bursts = excerpt_of(HEART, arrivals_s - 1e-4 * (arrivals_s - stamps), values)
    assert (bursts.flow.gaps, failures(bursts)) == (0, "")
    kept = (abs(stamps - 12.2) > 0.05) & (abs(stamps - 17.2) > 0.1)
    assert excerpt_of(HEART, stamps[kept], values[kept]).flow.gaps == 2


def test_each_fault_of_an_ecg_is_named():
    stamps, values = ecg(0, 20)
    noise = np.random.default_rng(0).normal(size=values.shape)
    cases = {
        "nothing for 5 s": excerpt_of(HEART, stamps, values, silent_s=5),
        "125 Hz, not 250": excerpt_of(HEART, stamps[::2], values[::2]),
        "40 s behind": excerpt_of(HEART, stamps, values, lag_s=40),
        "No beats": excerpt_of(HEART, stamps, values * np.nan),
        "too poor": excerpt_of(HEART, stamps, noise),
        "Less than 10 s": excerpt_of(HEART, *ecg(0, 4)),
    }
    for words, excerpt in cases.items():
        assert words in failures(excerpt)


def test_only_a_simulated_sensor_may_be_silent_and_only_while_idle():
    simulated = replace(HEART, description=replace(HEART.description, source_id="cohelm-sim-1"))
    excerpt = excerpt_of(simulated, *ecg(0, 20), silent_s=60)
    assert not failures(excerpt)
    assert "nothing for 60 s" in failures(excerpt, busy_s=10)


def test_a_strap_that_sends_intervals_has_beats_and_no_trace():
    strap = as_input(StreamDescription("strap", "RR", 1, 0.0), TASK)
    rr_ms = 800 + 20 * np.sin(np.arange(30.0))
    excerpt = excerpt_of(strap, rr_ms.cumsum() / 1000, rr_ms[:, None])
    assert not failures(excerpt)
    assert (view_of(excerpt).hr_bpm, view_of(excerpt).ecg) == (pytest.approx(75, abs=1), [])


def test_gaze_is_placed_on_its_area_and_fails_when_half_is_lost():
    rest = Sitting(0).rest(20)
    points = np.array([300, 800]) + np.random.default_rng(0).normal(size=rest.gaze.shape)
    excerpt = excerpt_of(GAZE, rest.gaze_s, points)
    view = view_of(excerpt)
    assert not failures(excerpt)
    assert [area.name for area in view.areas if area.share > 0.9] == ["tank"]
    assert view.points[-1] == pytest.approx((300 / 1920, 800 / 1080), abs=0.01)
    points[rest.gaze_s % 2 < 1] = np.nan
    assert "50% of the gaze is valid" in failures(excerpt_of(GAZE, rest.gaze_s, points))


def test_a_labs_own_sensor_is_judged_by_its_own_meter():
    task = LabConfig.read(Path(__file__).parents[3] / "docs/examples/sorting/lab.toml").task
    [own] = task.meters.values()
    stream = StreamDescription(
        "cap", own.stream_type, len(own.channels), 250.0, labels=own.channels
    )
    stamps = np.arange(5000) / 250
    values = 10 * np.random.default_rng(0).normal(size=(5000, len(own.channels)))
    assert not failures(excerpt_of(as_input(stream, task), stamps, values), task)
    assert "too poor" in failures(excerpt_of(as_input(stream, task), stamps, 0 * values), task)


def test_a_games_stream_may_be_silent_between_missions_and_the_disk_may_not_be_full():
    excerpt = excerpt_of(HEART, *ecg(0, 1), silent_s=60)
    found = [verdicts.game_stream("game", excerpt, None, at_s).verdict for at_s in (None, 1, 9)]
    assert found == ["standby", "pass", "fail"]
    assert [verdicts.disk(free_mb).verdict for free_mb in (100, 5000)] == ["fail", "pass"]


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=200), st.integers(2, 50))
def test_thinning_keeps_the_extremes(values, most):
    kept = extremes(np.array(values), most)
    assert len(kept) <= most
    assert {min(values), max(values)} <= {values[at] for at in kept}


@given(st.lists(st.floats(-30, 30), min_size=1, max_size=50))
def test_the_oldest_chunk_kept_is_recent_however_the_clock_jumps(steps_s):
    recent = Recent()
    for stamp_s in np.cumsum(steps_s):
        recent.add(0.0, np.array([stamp_s]), np.zeros((1, 1)))
        assert recent.chunks[-1].end_s == stamp_s
        assert abs(stamp_s - recent.chunks[0].end_s) <= KEPT_S
