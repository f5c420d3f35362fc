import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.signals.baseline import RestMeter
from cohelm_models.signals.cutter import WindowCutter
from cohelm_models.signals.tracks import SensorTrack
from tests.streams import HEART, NUMBERS, TASK, TEXTS, ecg, numbers, texts


def new_cutter(*sources, rest=None):
    cutter = WindowCutter(TASK, rest or {})
    for source in (NUMBERS, TEXTS, *sources):
        cutter.attach(source)
    return cutter


def push_game(cutter, seconds):
    cutter.push(NUMBERS.role, *numbers(seconds))
    cutter.push(TEXTS.role, *texts(seconds))


def due_windows(cutter):
    windows = []
    while cutter.is_due:
        windows.append(cutter.cut())
    return windows


def test_a_window_holds_the_ten_messages_up_to_its_end():
    cutter = new_cutter()
    push_game(cutter, range(26))
    first, second = due_windows(cutter)
    assert (first.index, first.start_s, first.end_s, second.end_s) == (0, 0, 10, 20)
    for window in (first, second):
        assert [window.features[name] for name in ("nav", "fires", "dtank")] == [20, 1, -5]
        assert math.isnan(window.features["HRn"])


def test_the_mode_is_that_of_most_of_the_window():
    cutter = new_cutter()
    cutter.push(NUMBERS.role, *numbers(range(1, 4), auto=0))
    cutter.push(NUMBERS.role, *numbers(range(4, 10), auto=1))
    cutter.push(NUMBERS.role, *numbers([10], auto=0))
    assert cutter.cut().reported == {"mode": "auto"}


def test_a_window_waits_for_each_live_stream_and_a_dead_one_only_once():
    cutter = new_cutter(HEART, rest={"hr_bpm": 70.0})
    cutter.push(NUMBERS.role, *numbers(range(1, 11)))
    cutter.push("heart", *ecg(0, 9.996, bpm=80))
    assert cutter.awaited() == [TEXTS.role, "heart"]
    cutter.push(TEXTS.role, *texts(range(1, 11)))
    cutter.push("heart", *ecg(9.996, 10, bpm=80))
    assert cutter.awaited() == []
    assert cutter.cut().features["HRn"] == pytest.approx(10, abs=0.2)

    push_game(cutter, range(11, 21))
    assert (cutter.awaited(), cutter.is_overdue) == (["heart"], False)
    push_game(cutter, [21])
    assert cutter.is_overdue
    assert math.isnan(cutter.cut().features["HRn"])
    push_game(cutter, range(22, 31))
    assert cutter.awaited() == []


def test_a_sensor_on_another_clock_is_cut_by_its_offset():
    cutter = new_cutter(HEART)
    cutter.offsets_s["heart"] = -500.0
    push_game(cutter, range(1, 11))
    cutter.push("heart", *ecg(480, 500, bpm=60))
    cutter.push("heart", *ecg(500, 510, bpm=90))
    assert cutter.cut().measures["hr_bpm"] == pytest.approx(90, abs=1)


def test_a_gap_in_the_game_is_unmeasured_and_the_next_window_keeps_its_number():
    cutter = new_cutter()
    push_game(cutter, [*range(1, 14), *range(29, 41)])
    windows = due_windows(cutter)
    assert [window.end_s for window in windows] == [10, 20, 30, 40]
    np.testing.assert_equal([w.features["nav"] for w in windows], [20, np.nan, np.nan, 20])


def test_joining_a_running_game_starts_at_its_window():
    cutter = new_cutter()
    push_game(cutter, range(164, 181))
    late, whole = due_windows(cutter)
    assert (late.index, whole.index, whole.features["nav"]) == (16, 17, 20)
    assert math.isnan(late.features["nav"])


def test_repeats_and_nonsense_are_dropped_and_a_restart_is_noticed():
    cutter = new_cutter()
    cutter.push(NUMBERS.role, *numbers([1, 2, 2, 1e9, np.nan, 3]))
    assert (cutter.elapsed_s, cutter.game_restarted) == (3, False)
    cutter.push(NUMBERS.role, *numbers([1]))
    assert cutter.game_restarted


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 12)), max_size=30))
def test_windows_do_not_depend_on_how_the_streams_interleave(arrivals):
    makers = [
        (NUMBERS.role, lambda a, b: numbers(range(a + 1, b + 1))),
        (TEXTS.role, lambda a, b: texts(range(a + 1, b + 1))),
        ("heart", ecg),
    ]

    def cut(order):
        cutter, reached, windows = new_cutter(HEART), [0, 0, 0], []
        for stream, seconds in [*order, (0, 30), (1, 30), (2, 30)]:
            role, make = makers[stream]
            until = min(30, reached[stream] + seconds)
            cutter.push(role, *make(reached[stream], until))
            reached[stream] = until
            while cutter.is_due and not cutter.awaited():
                windows.append(vars(cutter.cut()))
        return windows

    assert len(cut([])) == 3
    np.testing.assert_equal(cut(arrivals), cut([]))


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.integers(-5, 700)), max_size=40))
def test_any_clock_gives_consecutive_windows_inside_the_mission(messages):
    cutter = new_cutter(HEART)
    cutter.push("heart", *ecg(0, 12))
    for stamp, second in messages:
        cutter.push(NUMBERS.role, np.array([stamp]), numbers([second])[1])
    indices = [window.index for window in due_windows(cutter)]
    assert np.all(np.diff(indices) == 1)
    assert all(0 <= index < TASK.horizon for index in indices)


def test_a_baseline_is_the_mean_of_the_rest_and_needs_half_of_it():
    def levels(good_s):
        meter = RestMeter(TASK, SensorTrack(TASK, HEART.device, HEART.description))
        stamps, values = ecg(100, 160, bpm=72)
        values[stamps > 100 + good_s] = 0
        meter.push(stamps[:-1], values[:-1])
        assert meter.progress < 1
        meter.push(stamps[-1:], values[-1:])
        assert meter.progress == 1
        return meter.levels()

    assert levels(good_s=60)["hr_bpm"] == pytest.approx(72, abs=0.1)
    assert levels(good_s=20) == {}


def test_a_paused_game_loses_no_message():
    cutter = new_cutter()
    for role, (stamps, values) in (
        (NUMBERS.role, numbers(range(31))),
        (TEXTS.role, texts(range(31))),
    ):
        cutter.push(role, stamps + 45 * (stamps > 14.5), values)
    assert [window.features["nav"] for window in due_windows(cutter)] == [20, 20, 20]


def test_a_pause_leaves_the_sensors_unmeasured_and_a_ready_screen_does_not():
    cutter = new_cutter(HEART)
    cutter.push("heart", *ecg(0, 60))
    stamps, values = numbers([0] * 20 + list(range(1, 21)))
    cutter.push(NUMBERS.role, np.arange(40.0) + 5 * (stamps > 14), values)
    ready, paused = due_windows(cutter)
    assert (ready.start_s, ready.measures["hr_bpm"]) == (19, pytest.approx(60, abs=0.1))
    assert math.isnan(paused.measures["hr_bpm"])


@pytest.mark.parametrize("leftovers", [[37], [40], [39, 40], [599, 600]])
def test_the_last_ticks_of_a_stopped_game_do_not_start_the_mission(leftovers):
    cutter = new_cutter()
    cutter.push(NUMBERS.role, -np.ones(len(leftovers)), numbers(leftovers)[1])
    assert not cutter.is_due
    push_game(cutter, range(1, 11))
    (window,) = due_windows(cutter)
    assert (window.index, window.features["nav"], cutter.game_restarted) == (0, 20, False)


def test_a_game_that_ticks_faster_than_declared_loses_no_event():
    cutter, navs = new_cutter(), []
    for tenth in range(1, 301):
        cutter.push(TEXTS.role, np.array([tenth / 10]), texts([1])[1])
        cutter.push(NUMBERS.role, np.array([tenth / 10]), numbers([tenth // 10])[1])
        navs += [window.features["nav"] for window in due_windows(cutter)]
    assert navs[1:] == [200, 200]
