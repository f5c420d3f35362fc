import shutil
from contextlib import closing

import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.study.counting import counted_in, judge_missions
from cohelm_models.study.log import LOG_FILE
from cohelm_models.study.reading import StoredMission, read_study
from cohelm_offline.importing.source_files import find_files
from cohelm_offline.importing.sources import import_windows
from cohelm_offline.replaying import replay
from cohelm_service.cli.importing import import_sources
from cohelm_service.missions.store import Store
from tests.service.study.labs import do, go_to, lab, short_study
from tests.studies import pass_for_real, rewrite_log


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Of the block's missions, only P01's second counts."""
    folder = tmp_path_factory.mktemp("played")
    with lab(folder, short_study()) as runner:
        runner.enrol("P01")
        go_to(runner, "block1-mission")
        runner.rig.hangs = True
        do(runner, "start")
        do(runner, "abort", "A sneeze")
        runner.rig.hangs = False
        for _ in range(2):
            do(runner, "redo", "An electrode was loose")
            go_to(runner, "block1-break")
        go_to(runner, "check")
        do(runner, "verify")
        do(runner, "next", "The aborted mission has no file")
        for code, pilot in (("P02", True), ("P03", False)):
            runner.enrol(code, pilot=pilot)
            go_to(runner, "block1-break")
            if pilot:
                go_to(runner, "check")
                do(runner, "verify")
                do(runner, "next", "Only a pilot")
        runner.exclude("P03", "Fell asleep")
    return folder


@pytest.fixture
def data(played, tmp_path):
    return shutil.copytree(played, tmp_path / "lab" / "data")


@pytest.mark.parametrize("way", [".", "recordings", ".."])
def test_a_study_gives_the_missions_that_count_and_says_what_it_left_out(data, way):
    table = import_windows(data / way)
    second = read_study(data).participants["P01"].attempts_in(1)[1]
    assert set(table.frame["mission"]) == {second.id}
    reasons = "6 practice; 1 aborted; 1 played twice; 1 pilot; 1 excluded"
    assert reasons in table.notes[0]


def test_a_named_file_is_taken_and_a_replay_takes_them_all(data):
    files = sorted((data / "recordings").iterdir())
    assert len(files) == 4
    assert find_files(files, only_counted=True) == (files, [])
    assert replay(data)["mission"].nunique() == 4


def test_a_lost_recording_is_named(data):
    stored = read_study(data)
    ((_, attempt),) = stored.counted()
    stored.recording(attempt).unlink()
    with pytest.raises(CohelmError, match=f"lacks missions that count: {attempt.id}"):
        import_windows(data)


def test_with_no_study_a_stopped_mission_is_left_out(data):
    (data / LOG_FILE).unlink()
    stopped, *whole = sorted((data / "recordings").iterdir())
    with closing(Store(data)) as store, store._database as database:
        database.execute("UPDATE missions SET \"end\" = 'stopped' WHERE id = ?", [stopped.stem])
        database.execute("DELETE FROM missions WHERE id = ?", [whole.pop().stem])
    files, notes = find_files([data], only_counted=True)
    assert sorted(files) == whole
    assert "1 stopped; 1 not run in this folder" in notes[-1]


def test_simulated_missions_count_only_while_no_real_one_is_whole():
    missions = [StoredMission("demo", 60, "time", True), StoredMission("cut", 9, None, False)]
    assert counted_in(judge_missions(missions)) == ["demo"]
    missions.append(StoredMission("real", 12, "heat", False))
    assert counted_in(judge_missions(missions)) == ["real"]


def test_a_blind_study_is_read_only_with_a_logged_reason(data, tmp_path):
    def blind(entry):
        return entry | {"study": entry["study"] | {"blinded": True}} if "study" in entry else entry

    pass_for_real(data)
    rewrite_log(data, blind)
    for read in (import_windows, replay):
        with pytest.raises(CohelmError, match="is blinded"):
            read(data)
    import_sources([data], tmp_path / "windows.csv", unblind="An interim model")
    stored = read_study(data)
    assert (tmp_path / "windows.csv").exists()
    assert stored.blinded
    assert stored.deviations[-2].text == "An interim model"
