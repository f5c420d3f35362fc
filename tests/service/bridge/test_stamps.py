import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.firefighter.original import split_fields
from cohelm_models.signals.cutter import WindowCutter
from cohelm_models.task import firefighter_task
from cohelm_service.bridge.stamps import Stamper
from tests.service.bridge.stand_in import message


def stamps_of(reads):
    """For pairs of the game's seconds in a read, and when that read arrived."""
    stamper = Stamper()
    return [stamp for seconds, arrival_s in reads for stamp in stamper.stamp(seconds, arrival_s)]


def on_time(seconds, lag_s=100):
    return [([second], second + lag_s) for second in seconds]


def test_punctual_messages_keep_their_arrivals_though_the_game_drifts():
    arrivals = [100 + 1.01 * second + 0.03 * (second % 3) for second in range(600)]
    assert stamps_of(([second], at_s) for second, at_s in enumerate(arrivals)) == arrivals


def test_messages_that_arrive_together_are_dated_by_the_clock():
    reads = [*on_time([1, 2]), ([3, 4, 5, 6], 106), *on_time([7])]
    assert stamps_of(reads) == pytest.approx(np.arange(101, 108))


def test_a_backlog_that_comes_in_pieces_is_soon_made_up_for():
    backlog = [([second], 110) for second in range(3, 11)]
    stamps = stamps_of([*on_time([1, 2]), *backlog, *on_time(range(11, 21))])
    assert stamps == pytest.approx(np.arange(101, 121), abs=2)
    assert stamps[-4:] == pytest.approx([117, 118, 119, 120])


def test_stamps_follow_a_game_that_stood_still():
    stamps = stamps_of([*on_time([1, 2]), *on_time(range(3, 8), lag_s=160)])
    assert stamps[-3:] == [165, 166, 167]


def test_a_new_mission_starts_at_its_arrival():
    assert stamps_of([*on_time([599, 600]), *on_time([1, 2], lag_s=900)])[2:] == [901, 902]


@given(st.lists(st.tuples(st.integers(1, 15), st.integers(1, 15)), min_size=30, max_size=30))
def test_held_up_messages_land_in_their_own_windows(holdups):
    """Each hold-up is so many seconds of messages, which then come in reads of some size."""
    reads, second = [], 1
    for held, size in holdups:
        seconds = list(range(second, second := second + held))
        reads += [(seconds[at : at + size], seconds[-1]) for at in range(0, held, size)]
    stamps = np.array(stamps_of(reads))
    sent = [split_fields(message(600 - at, keys=["front"] * at)) for at in range(1, second)]

    cutter = WindowCutter(firefighter_task(), rest={})
    cutter.push("nodejsString", stamps, np.array([each.texts for each in sent], dtype=object))
    cutter.push("nodejsFloat", stamps, np.array([each.numbers for each in sent]))
    for window in range(len(sent) // 10):
        assert cutter.cut().features["nav"] == sum(range(10 * window + 1, 10 * window + 11))
