import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cohelm_models.errors import CohelmError
from cohelm_offline.importing.sources import import_windows
from tests.offline.importing.studies import game, heart, joined, markers, study, write_xdf


@pytest.fixture(scope="module")
def study_file(tmp_path_factory):
    return write_xdf(tmp_path_factory.mktemp("study") / "sub-P01_run-1.xdf", study())


@pytest.fixture
def imported(tmp_path):
    return lambda *streams: import_windows([write_xdf(tmp_path / "a.xdf", streams)])


def test_a_study_splits_into_missions_each_against_its_own_rest(study_file):
    table = import_windows([study_file])
    assert table.frame[["mission", "window", "mode", "end"]].to_numpy().tolist() == [
        *(["sub-P01_run-1-1", window, "manual", "quit"] for window in range(3)),
        *(["sub-P01_run-1-2", window, "auto", "battery"] for window in range(2)),
    ]
    assert_allclose(table.frame["HRn"], [10, 10, 10, 30, 30], atol=0.1)
    assert table.frame[["nav", "fires"]].to_numpy().tolist() == [[20, 1]] * 5
    assert (set(table.frame["participant"]), table.notes) == ({"P01"}, ())


def test_a_sensor_on_a_drifting_clock_that_resets_gives_the_same_table(imported, study_file):
    sensor, *others = study()
    sensor.clock = lambda t: np.where(t < 98, 1.0002 * t + 700, t - 98)
    expected = import_windows([study_file]).frame["HRn"]
    assert_allclose(imported(sensor, *others).frame["HRn"], expected, atol=0.1)


def test_a_game_that_restarts_as_new_streams_is_the_same_game(imported):
    again = [replace(s, description=replace(s.description, source_id="b")) for s in game(40, 10)]
    assert imported(*game(0, 20), *again).frame["mission"].tolist() == ["a-1", "a-1", "a-2"]


def test_a_repeated_or_late_message_starts_no_mission(imported):
    clock, words = game(0, 30)
    order = [*range(15), 14, 12, *range(15, 30), 29]
    clock.times_s = np.array([*range(1, 16), 15.1, 15.2, *range(16, 31), 70])
    clock.values = clock.values[order]
    assert imported(clock, words).frame["nav"].tolist() == [20, 20, 20]


def test_settings_that_are_guessed_through_a_gap_are_named(imported):
    clock, words = game(0, 50, auto=1)
    heard = (clock.times_s <= 10) | (clock.times_s > 30)
    table = imported(
        replace(clock, times_s=clock.times_s[heard], values=clock.values[heard]), words
    )
    assert set(table.frame["mode"]) == {"auto"}
    assert "does not give mode in window 1, 2." in table.notes[0]


def test_a_false_start_is_left_out_and_named(imported):
    table = imported(*map(joined, game(0, 4), game(20, 10)))
    assert table.frame["mission"].tolist() == ["a-2"]
    assert "Left out mission a-1" in table.notes[0]


@pytest.mark.parametrize(
    ("events", "heart_from_s", "cause"),
    [
        ([(1, "restBegin")], 0, "No rest is marked"),
        ([(1, "restBegin"), (9, "restEnd")], 0, "No rest is marked"),
        ([(1, "restBegin"), (61, "restEnd")], 45, "too poor"),
    ],
)
def test_without_a_baseline_the_heart_features_are_unmeasured(
    imported, events, heart_from_s, cause
):
    table = imported(heart(heart_from_s, 80), *game(66, 10), markers(*events))
    assert "HRn" not in table.features
    assert cause in table.notes[0]


def test_a_participant_comes_from_the_option_or_the_name_or_the_folder(study_file, tmp_path):
    assert set(import_windows([study_file], participant="P9").frame["participant"]) == {"P9"}
    for code in ("A", "B"):
        (tmp_path / f"sub-{code}/eeg").mkdir(parents=True)
        shutil.copy(study_file, tmp_path / f"sub-{code}/eeg/run.xdf")
    missions = import_windows([tmp_path]).frame["mission"].unique().tolist()
    assert missions == ["A/run-1", "A/run-2", "B/run-1", "B/run-2"]


def test_a_file_with_no_mission_costs_a_folder_nothing_but_a_note(study_file, tmp_path):
    shutil.copy(study_file, tmp_path)
    (tmp_path / "._sub-P01_run-1.xdf").write_bytes(b"\0\5")
    (tmp_path / "killed.xdf").touch()
    rest = write_xdf(tmp_path / "rest.xdf", [heart(0, 5)])
    table = import_windows([tmp_path])
    assert len(table.frame) == 5
    assert [note.split(":")[0] for note in table.notes] == ["killed.xdf", "rest.xdf"]
    with pytest.raises(CohelmError, match=r"no game stream \(nodejsFloat\)"):
        import_windows([rest])
