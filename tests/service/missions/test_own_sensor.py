"""Missions of the example task on made-up streams, and what is later made of their recordings."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cohelm_models import CohelmError, Task, register_meter
from cohelm_models.journal import Decided, Incident
from cohelm_models.signals.registry import find_meter
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.measuring import measure_recording
from cohelm_offline.importing.reading import read_recording
from cohelm_offline.importing.sources import import_windows
from cohelm_service.game.playable import PlayableRecording
from cohelm_service.missions.recorder import Recorder
from cohelm_service.missions.rest import Rest
from tests.own_task import SORTING, play, take_rest, with_meter

DOUBLED_DB = 20 * np.log10(2)


@register_meter
class Brittle(find_meter(SORTING, "eeg")):
    id = "brittle"

    def measure(self, stamps, values):
        if 4 < stamps[0] < 8:
            raise RuntimeError("snapped")
        return super().measure(stamps, values)


@register_meter
class InBels(find_meter(SORTING, "eeg")):
    id, version = "in-bels", 2

    def measure(self, stamps, values):
        return {name: value / 10 for name, value in super().measure(stamps, values).items()}


def test_a_meter_that_raises_costs_a_window_and_not_the_mission(tmp_path):
    journal = play(tmp_path, with_meter(id="brittle"))
    live = pd.DataFrame(entry.features for entry in journal if isinstance(entry, Decided))
    assert live["theta"].isna().tolist() == [False, True, False, False]
    assert live["sorted"].tolist() == [8] * 4
    incidents = [entry.message for entry in journal if isinstance(entry, Incident)]
    assert "The eeg meter, brittle, raised RuntimeError: snapped" in incidents[0]

    table = import_windows(tmp_path / "recordings")
    pd.testing.assert_frame_equal(table.frame[live.columns], live, check_exact=True)
    (note,) = table.notes
    assert "RuntimeError: snapped" in note


def test_a_meter_that_raises_in_a_rest_is_among_the_doubts(tmp_path):
    baseline = take_rest(tmp_path, with_meter(id="brittle"))
    assert baseline.usable
    assert "RuntimeError: snapped" in baseline.doubts[0]


def test_a_file_with_no_mission_is_measured_by_the_task_that_is_given(tmp_path):
    take_rest(tmp_path, SORTING)
    measured = measure_recording(tmp_path / "rests" / "r.xdf", Lab(with_meter(id="brittle")))
    assert measured.windows["alpha_db"].notna().tolist() == [True, False, True, True, True]
    assert "RuntimeError: snapped" in measured.notes[0]


def test_another_recorders_file_is_played_by_the_task_that_is_given(tmp_path):
    play(tmp_path, SORTING)
    foreign = replace(read_recording(tmp_path / "recordings" / "m.xdf"), journal=())
    assert PlayableRecording(foreign).count == 0
    assert len(PlayableRecording(foreign, SORTING).mission(1).recorded.windows) == 4


def test_a_journal_that_leaps_ahead_with_a_fast_game_is_no_fault(tmp_path):
    recorder = Recorder(tmp_path / "m.xdf")
    for stamp_s in (0.0, 5000.0, 5001.0):
        recorder.note(Incident(mission="m", message="Hello."), stamp_s)
    recorder.keep_up(0.0, {})
    recorder.close()
    assert read_recording(tmp_path / "m.xdf").notes == ()


def test_recordings_keep_their_task_until_they_are_measured_again(tmp_path):
    play(tmp_path, SORTING)
    source, later = tmp_path / "recordings", with_meter(id="in-bels", version=2)
    kept = import_windows(source, lab=Lab(later))
    assert kept.frame["theta"].iloc[-1] == pytest.approx(DOUBLED_DB, abs=0.1)
    assert "--remeasure" in kept.notes[0]

    assert import_windows(source, lab=Lab(SORTING, remeasure=True)).digest == kept.digest
    again = import_windows(source, lab=Lab(later, remeasure=True))
    assert again.frame["theta"].tolist() == pytest.approx((kept.frame["theta"] / 10).tolist())

    with pytest.raises(CohelmError, match="played with another name"):
        import_windows(source, lab=Lab(remeasure=True))
    shutil.rmtree(tmp_path / "rests")
    with pytest.raises(CohelmError, match=r"put r\.xdf in"):
        import_windows(source, lab=Lab(later, remeasure=True))


def test_two_editions_of_a_meter_never_share_a_table(tmp_path):
    play(tmp_path / "old", SORTING)
    play(tmp_path / "new", with_meter(options={"reject_uv": 150}))
    with pytest.raises(CohelmError, match="define their meters differently"):
        import_windows([tmp_path / "old" / "recordings", tmp_path / "new" / "recordings"])


@pytest.fixture
def without_sensors():
    features = {"sorted": SORTING.features["sorted"]}
    return Task.model_validate(SORTING.model_dump() | {"meters": {}, "features": features})


def test_a_sensor_can_be_dropped_in_measuring_again(tmp_path, without_sensors):
    play(tmp_path, SORTING)
    table = import_windows(tmp_path / "recordings", lab=Lab(without_sensors, remeasure=True))
    assert (table.features, len(table.frame)) == (("sorted",), 4)


def test_a_rest_with_no_sensor_to_read_is_a_timed_pause(tmp_path, without_sensors):
    rest = Rest("r", "p1", without_sensors, Recorder(tmp_path / "r.xdf"))
    states = []
    for now_s in (100, 110, 120, 121):
        rest.advance(now_s)
        states.append((rest.progress, rest.is_over))
    rest.recorder.close()
    assert states == [(0, False), (0.5, False), (1, False), (1, True)]
    assert (rest.awaited_role(), rest.baseline("now", []).usable) == ("sorting-game", True)
