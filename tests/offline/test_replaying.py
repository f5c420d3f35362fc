import csv
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from cohelm_models.bundle import load_bundle
from cohelm_models.errors import CohelmError
from cohelm_models.formats.tables import write_table
from cohelm_models.windows.reading import read_windows
from cohelm_offline.importing.reading import read_recording
from cohelm_offline.importing.sources import import_windows
from cohelm_offline.replaying import replay
from cohelm_offline.simulating import simulate
from tests.offline.importing.studies import study, write_xdf
from tests.processes import result_of
from tests.recordings import cut_mission


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data folder with a simulated mission, and its twin under another name."""
    folder = tmp_path_factory.mktemp("data")
    demo = result_of("demo", "--headless", "--data", folder, "--policy=random", "--speed=1000")
    path = Path(demo["recording"])
    twin = path.with_stem("9" + path.stem[1:])
    twin.write_bytes(path.read_bytes().replace(path.stem.encode(), twin.stem.encode()))
    return folder


@pytest.fixture(scope="module")
def recordings(folder):
    return sorted((folder / "recordings").glob("*.xdf"))


def test_a_data_folder_replays_every_mission_as_it_ran(folder, recordings, tmp_path):
    result = result_of("replay", folder, "--out", tmp_path / "out.csv")
    assert (result["missions"], result["simulated"], result["notes"]) == (2, True, [])
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    ran = [each for path in recordings for each in cut_mission(read_recording(path)).decisions]
    for row, decided in zip(rows, ran, strict=True):
        assert (row["mission"], int(row["window"])) == (decided.mission, decided.window)
        assert (float(row["belief"]), row["action"]) == (decided.belief, decided.action)
        assert all(
            value == (float(row[k]) if row[k] else None) for k, value in decided.features.items()
        )


def test_a_recording_and_its_window_table_give_the_same_decisions(recordings, tmp_path):
    import_windows(recordings[:1]).write(tmp_path / "windows.csv")
    direct, by_table = (
        replay(source, load_bundle("demo"), "selected")
        for source in (recordings[0], tmp_path / "windows.csv")
    )
    pd.testing.assert_frame_equal(direct, by_table, check_like=True)
    assert direct["action"].tolist() != replay(recordings[0])["action"].tolist()


def test_no_decision_comes_back_as_a_feature(recordings, tmp_path):
    write_table(replay(recordings[0]), tmp_path / "out.csv")
    assert read_windows(tmp_path / "out.csv").features == import_windows(recordings[:1]).features


def test_a_cut_off_recording_replays_as_far_as_it_goes(recordings, tmp_path):
    content = recordings[0].read_bytes()
    (tmp_path / "cut.xdf").write_bytes(content[: content.rindex(b'"event":"decision"')])
    notes = []
    whole, cut = replay(recordings[0]), replay(tmp_path / "cut.xdf", notify=notes.append)
    assert len(cut) < len(whole)
    pd.testing.assert_frame_equal(cut.drop(columns="end"), whole[: len(cut)].drop(columns="end"))
    assert "cut off" in notes[0]


def test_a_damaged_recording_is_cut_afresh_and_says_so(recordings, tmp_path):
    path = shutil.copy(recordings[0], tmp_path / "damaged.xdf")
    path.write_bytes(path.read_bytes().replace(b'"window":3,', b"\0" * 11))
    notes = []
    whole, afresh = replay(recordings[0]), replay(path, notify=notes.append)
    pd.testing.assert_frame_equal(afresh, whole, atol=1e-6)
    assert "1 of cohelm's own markers could not be read" in notes[0]
    assert "stand in for those of window 3" in notes[1]


def test_features_that_no_longer_come_out_as_they_ran_are_reported(recordings):
    recording = read_recording(recordings[0])
    (at, ecg), *_ = [(at, s) for at, s in recording.streams.items() if s.description.type == "ECG"]
    flat = replace(recording, streams=recording.streams | {at: replace(ecg, values=0 * ecg.values)})
    assert "feature values differ" in cut_mission(flat).notes[0]


def test_a_newer_format_and_a_changed_bundle_are_refused(recordings, tmp_path):
    content, path = recordings[0].read_bytes(), tmp_path / "a.xdf"
    digest = load_bundle("demo").hash.encode()
    for old, new, complaint in [
        (b'"started","format":1', b'"started","format":9', "A newer cohelm"),
        (digest, digest[::-1], "ran the bundle demo .* with --bundle"),
    ]:
        path.write_bytes(content.replace(old, new))
        with pytest.raises(CohelmError, match=complaint):
            replay(path)


def test_another_recorders_file_needs_a_bundle(tmp_path):
    with pytest.raises(CohelmError, match="Give --bundle"):
        replay(write_xdf(tmp_path / "a.xdf", study()))


@pytest.fixture(scope="module")
def windows():
    return simulate("random", people=2, missions=1).frame.groupby("mission").head(5)


def test_a_folder_of_tables_is_replayed_whole_and_says_what_it_assumes(windows, tmp_path):
    for name, rows in windows.drop(columns="alarms").groupby("mission"):
        write_table(rows, tmp_path / f"record_{name}.csv")
    notes = []
    assert len(replay(tmp_path, "demo", notify=notes.append)) == len(windows)
    assert notes == ["Replayed with alarms on throughout: these missions do not record alarms."]


def test_a_sensor_that_is_never_measured_is_absent_and_one_that_stops_is_lost(windows, tmp_path):
    sensed = windows.filter(regex="^HR|AOI").columns

    def replayed(frame):
        write_table(frame, tmp_path / "windows.csv")
        return replay(tmp_path / "windows.csv", "demo", "pomdp-0.98")

    empty = replayed(windows.assign(**dict.fromkeys(sensed, float("nan"))))
    pd.testing.assert_frame_equal(empty, replayed(windows.drop(columns=sensed)))
    assert not empty["fallback"].any()
    lost = replayed(windows.assign(**windows[sensed].where(windows["window"] == 0, axis=0)))
    assert lost["fallback"].tolist() == [False, False, False, True, True] * 2
    assert lost["probability"].isna().equals(lost["fallback"])
