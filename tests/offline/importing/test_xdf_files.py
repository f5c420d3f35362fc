import gzip
from dataclasses import replace

import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from cohelm_models.errors import CohelmError
from cohelm_models.signals.sources import StreamDescription
from cohelm_offline.importing.clocks import ClockOffsets
from cohelm_offline.importing.measuring import measure_recording
from cohelm_offline.importing.reading import read_recording
from tests.offline.importing.studies import (
    BOUNDARY,
    CODES,
    EPOCH_S,
    Stream,
    game,
    gaze,
    heart,
    markers,
    write_xdf,
)


def counter(seconds=40, kind="int32", **changes):
    """Each value is its sample's number, so a loss shows exactly."""
    numbers = np.arange(1, 10 * seconds + 1)
    description = StreamDescription("counter", "Test", 1, 10.0, kind)
    return Stream(description, numbers / 10, numbers[:, None], **changes)


@pytest.fixture
def read_one(tmp_path):
    def read(stream):
        recording = read_recording(write_xdf(tmp_path / "a.xdf", [stream]))
        return recording.streams[1].timed.times_s - EPOCH_S, recording.notes

    return read


def assert_reads_as_pyxdf_does(path):
    expected, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    recording = read_recording(path)
    assert len(recording.streams) == len(expected) > 0
    assert recording.notes == ()
    for stream in expected:
        ours = recording.streams[stream["info"]["stream_id"]]
        assert_array_equal(ours.stamps, stream["time_stamps"])
        assert ours.values.tolist() == [list(row) for row in stream["time_series"]]
        assert_array_equal(ours.offsets.offsets_s, stream["clock_values"])


@pytest.mark.parametrize("name", ["minimal", "empty_streams", "sub001"])
def test_real_files_read_as_in_pyxdf(real_data, name):
    assert_reads_as_pyxdf_does(real_data / f"signals/xdf/{name}.xdf")


def test_every_format_and_omitted_stamps_read_as_in_pyxdf(tmp_path):
    stamps = np.where(np.arange(120) % 7, np.nan, np.arange(1, 121) / 10)
    streams = [counter(12, kind, stamps=stamps) for kind in CODES]
    assert_reads_as_pyxdf_does(
        write_xdf(tmp_path / "a.xdf", [*streams, markers((1, "é"), (2, ""))])
    )


@pytest.mark.parametrize(
    "clock",
    [
        lambda t: 1.0005 * t + 300,
        lambda t: np.where(t < 22, t + 900, t - 22),
        lambda t: np.where(t < 22, t, t - 12),
        lambda t: np.where(t < 24, t, t - 3),
        lambda t: np.where(t < 22, t, t + 200_000),
    ],
    ids=["drifts", "restarts", "repeats its stamps", "steps back", "leaps"],
)
def test_a_clock_is_followed_by_its_offsets(read_one, clock):
    times_s, notes = read_one(counter(clock=clock))
    assert_allclose(times_s, counter().times_s, atol=0.003)
    assert notes == ()


def test_a_computer_that_slept_resumes_under_its_new_offset():
    pairs = [(at_s, 0 if at_s < 20 else 100) for at_s in range(0, 40, 5)]
    stamps = counter().times_s
    assert_allclose(ClockOffsets.of(pairs).correct(stamps), stamps + 100 * (stamps >= 20))


@pytest.mark.parametrize(("at", "error_s"), [(4, 0.3), (4, 5000), (8, 5000), (0, -70)])
def test_one_bad_offset_moves_no_sample(at, error_s):
    pairs = np.column_stack((5.0 * np.arange(9), np.full(9, 2.0)))
    pairs[at] += (-error_s, error_s)
    stamps = counter(43).times_s
    assert_allclose(ClockOffsets.of(pairs).correct(stamps), stamps + 2)


@pytest.mark.parametrize(
    ("jump_s", "moved"),
    [(-15, np.s_[200:]), (200_000, np.s_[200:]), (200_000, np.s_[200:250]), (-EPOCH_S, np.s_[0])],
)
def test_stamps_that_jump_on_their_own_are_closed_up_and_reported(read_one, jump_s, moved):
    stamps = counter().times_s
    stamps[moved] += jump_s
    times_s, notes = read_one(counter(stamps=stamps))
    assert_allclose(times_s, counter().times_s, atol=1e-6)
    assert "The stamps of counter jump" in notes[0]


def test_a_dropout_stays_a_dropout(read_one):
    whole = counter(100)
    kept = (whole.times_s < 10) | (whole.times_s > 90)
    times_s, notes = read_one(
        replace(whole, times_s=whole.times_s[kept], values=whole.values[kept])
    )
    assert_allclose(times_s, whole.times_s[kept])
    assert notes == ()


def damaged(path, value, overwrite, before):
    """The file, with bytes changed shortly before the sample that has this value."""
    content = bytearray(path.read_bytes())
    at = content.index(np.float64(EPOCH_S + value / 10).tobytes()) - before
    content[at : at + len(overwrite)] = overwrite
    path.write_bytes(content)
    return read_recording(path)


@pytest.mark.parametrize(
    ("overwrite", "before", "last_lost"),
    [(b"\x07", 1, 125), (b"\xff" * 30, 25, 200), (bytes(300), 17, 200), (b"\x7f", 13, 200)],
    ids=["in a sample", "across a length", "zeros", "a length beyond the file"],
)
def test_damage_costs_a_chunk_or_all_up_to_a_boundary(tmp_path, overwrite, before, last_lost):
    recording = damaged(write_xdf(tmp_path / "a.xdf", [counter()]), 121, overwrite, before)
    lost = sorted(set(range(1, 401)) - set(recording.streams[1].values[:, 0].tolist()))
    assert lost[0] in (120, 121)
    assert lost[-1] == last_lost
    assert recording.damaged
    assert "damaged in 1 place" in recording.notes[0]
    assert f"counter lacks {last_lost - 120} of the 400 samples" in recording.notes[1]


def test_an_omitted_stamp_is_never_counted_across_damage(tmp_path):
    stamps = np.where(np.arange(400) % 20, np.nan, counter().times_s)
    recording = damaged(write_xdf(tmp_path / "a.xdf", [counter(stamps=stamps)]), 121, b"\x07", 1)
    timed = recording.streams[1].timed
    assert_allclose(timed.times_s - EPOCH_S, timed.values[:, 0] / 10)
    assert "15 samples of counter have no usable stamp" in recording.notes[-1]


def test_a_cut_off_file_says_so(tmp_path):
    path = write_xdf(tmp_path / "a.xdf", [counter()])
    content = path.read_bytes()
    path.write_bytes(content[: content.rindex(BOUNDARY) + 20])
    recording = read_recording(path)
    assert (len(recording.streams[1].stamps), recording.damaged) == (400, False)
    assert recording.notes == ("It is cut off or damaged: its last 4 bytes could not be read.",)


@pytest.mark.parametrize("name", ["a.xdfz", "a.xdf.gz"])
def test_a_compressed_file_reads_whole_or_cut_off(tmp_path, name):
    packed = gzip.compress(write_xdf(tmp_path / "plain.xdf", [counter()]).read_bytes())
    (path := tmp_path / name).write_bytes(packed)
    whole = read_recording(path)
    assert (whole.name, len(whole.streams[1].stamps), whole.notes) == ("a", 400, ())
    path.write_bytes(packed[: len(packed) // 2])
    half = read_recording(path)
    assert 100 < len(half.streams[1].stamps) < 300
    assert "Unpacking stopped" in half.notes[0]


@pytest.mark.parametrize("name", ["a.xdf", "a.xdfz"])
def test_another_kind_of_file_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mission,mode,fires")
    with pytest.raises(CohelmError, match=r"is not an? (compressed )?XDF file"):
        read_recording(tmp_path / name)


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    streams = [heart(0, 1), gaze(0.5), *game(0, 22), markers((0, "restBegin"), (1, "restEnd"))]
    return write_xdf(tmp_path_factory.mktemp("damage") / "a.xdf", streams)


@given(st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=9)), min_size=1))
def test_no_damage_makes_reading_fail(small_file, changes):
    content = bytearray(small_file.read_bytes())
    for share, noise in changes:
        at = 4 + int(share * (len(content) - 4))
        content[at : at + len(noise)] = noise
    (path := small_file.with_name("damaged.xdf")).write_bytes(content)
    measured = measure_recording(path)
    assert measured.windows["start_s"].notna().all()
    assert (measured.fixations["end_s"] > measured.fixations["start_s"]).all()
