from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.firefighter.original import MARKERS, MarkerReader, MessageReader, split_fields
from tests.service.bridge.stand_in import message, recorded_missions

cuts = st.lists(st.floats(0, 1), max_size=30)
noise = st.binary(max_size=40) | st.text("0159 '-,.etrufals", max_size=40).map(str.encode)


@st.composite
def missions(draw):
    """A few seconds in a row, often where the clock loses a digit."""
    first_s = draw(st.sampled_from([599, 102, 38, 12, 7]) | st.integers(7, 599))
    keys = st.lists(st.sampled_from(["front", "left", "space"]), max_size=40)
    return [
        message(first_s - second, draw(st.integers(0, 1)), draw(keys))
        for second in range(draw(st.integers(3, 7)))
    ]


def read(reader, sent, fractions=()):
    edges = [0, *sorted(round(fraction * len(sent)) for fraction in fractions), len(sent)]
    return [item for start, end in pairwise(edges) for item in reader.feed(sent[start:end])]


def after_a_whole_message(mission):
    """A reader that knows the clock, as it does from a connection's second message on."""
    reader = MessageReader()
    assert reader.feed(mission[0].encode()) == [split_fields(mission[0])]
    return reader


def test_a_message_is_given_with_its_last_byte():
    reader, sent = MessageReader(), message(437, keys=["front", "space"]).encode()
    assert not any(reader.feed(bytes([byte])) for byte in sent[:-1])
    [(numbers, texts)] = reader.feed(sent[-1:])
    assert numbers == [437, 0, 2.5, -8.3e-7, 1.05, 64, 50, 30, 12.5]
    assert texts[3:] == ["'front,space'", "'push'", "'-1'", "'keyboard'"]


@given(missions(), cuts, st.sampled_from(["", "\n", "\r\n"]))
def test_messages_survive_any_splitting_and_joining(mission, fractions, between):
    reader = MessageReader()
    found = read(reader, between.join(mission).encode(), fractions)
    assert found == [split_fields(each) for each in mission]
    assert (reader.skipped, reader.pending) == (0, "")


@given(missions(), cuts, st.data())
def test_noise_between_messages_loses_none(mission, fractions, data):
    sent = b"".join(data.draw(noise) + b" " + each.encode() for each in mission)
    assert read(MessageReader(), sent, fractions) == [split_fields(each) for each in mission]


@pytest.mark.parametrize("first_s", [599, 438, 102, 101, 38, 12, 11, 7])
def test_a_message_cut_off_anywhere_costs_only_itself(first_s):
    mission = [message(first_s - second) for second in range(3)]
    for length in range(len(mission[1])):
        sent = (mission[1][:length] + mission[2]).encode()
        assert after_a_whole_message(mission).feed(sent) == [split_fields(mission[2])], length


@given(missions(), cuts, noise, st.floats(0, 1))
def test_noise_inside_a_message_spares_its_neighbours(mission, fractions, garbage, place):
    hit, at = mission[1].encode(), round(place * len(mission[1]))
    sent = hit[:at] + garbage + hit[at:] + b" " + "".join(mission[2:]).encode()
    found = read(after_a_whole_message(mission), sent, fractions)
    assert found[2 - len(mission) :] == [split_fields(each) for each in mission[2:]]
    assert len(found) < len(mission)


@pytest.mark.parametrize("last_s", [0, 10, 100, 300])
def test_a_new_mission_starts_the_clock_again(last_s):
    found = MessageReader().feed((message(last_s) + message(599) + message(598)).encode())
    assert [each.numbers[0] for each in found] == [last_s, 599, 598]


@pytest.mark.parametrize("flood", [b"7", b"x", b"'", b"\xff", b"599 0 '", b"599 0 '-1' 1 1 1 "])
def test_a_flood_takes_bounded_memory(flood):
    reader = MessageReader()
    for _ in range(10):
        assert reader.feed(flood * (20_000 // len(flood))) == []
        assert len(reader.pending) < 20_000
    assert reader.feed(message(599).encode()) == [split_fields(message(599))]


def test_a_game_that_writes_14_fields_shows_within_seconds():
    reader, old = MessageReader(), message(599).rsplit(" ", 2)[0]
    assert reader.feed(old.encode() * 2) == []
    assert reader.skipped > 0


@given(st.lists(st.tuples(noise, st.sampled_from(MARKERS))), cuts)
def test_markers_survive_splitting_and_noise(parts, fractions):
    reader = MarkerReader()
    sent = b"".join(garbage + word.encode() for garbage, word in parts) + b"restBeg" * 5
    assert read(reader, sent, fractions) == [word for _, word in parts]
    assert len(reader.pending) <= len("nasatlxBegin")


def test_recorded_missions_are_read_whole(real_data):
    sent = [" ".join(row) for rows in islice(recorded_missions(real_data), 40) for row in rows]
    for path in sorted((real_data / "missions/records").iterdir()):
        lines = path.read_text(encoding="utf-8").splitlines()[3:]
        sent += [f"{line.replace(', ', ' ')} '-1' '-1'" for line in lines]
    reader = MessageReader()
    found = read(reader, "".join(sent).encode(), [step / 5000 for step in range(5000)])
    assert found == [split_fields(each) for each in sent]
    assert len(found) > 10_000
    assert reader.skipped == 0
