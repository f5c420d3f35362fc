"""Bad days, with the daemon and a simulated game in processes of their own."""

import psutil
import pytest

from cohelm_models.journal import Decided
from cohelm_offline.importing.reading import read_recording
from cohelm_offline.replaying import replay
from tests.processes import result_of, run, serving, started, wait_until

ROLES = ("heart", "gaze", "nodejsFloat", "nodejsString")
POLICY = "pomdp-0.98"
SEED = 3
"""A player who lives through the first minutes under any action."""


def game_for(served, *faults, speed=40):
    options = [f"--fault={fault}" for fault in faults]
    return started(
        "game", "--headless", f"--link={served.link}", f"--speed={speed}", f"--seed={SEED}",
        "--fast-rest", *options,
    )  # fmt: skip


def begin(served):
    served.wait_for(lambda status: status["game"]["connected"])
    served.wait_for_streams(*ROLES)
    served.post("baseline")
    served.wait_for_idle()
    return served.post("start", policy=POLICY)["mission"]


def after_window(served, window):
    def has_closed(status):
        assert status["phase"] == "mission", status["mission"]
        return (status["mission"]["window"] or 0) >= window

    return served.wait_for(has_closed)


def stop_and_check_replay(served):
    """The mission's decisions, which must be all there, answered and exactly replayable."""
    served.http.post("/api/stop")
    decisions = served.get("decisions")
    assert [decision["window"] for decision in decisions] == list(range(len(decisions)))
    assert all(decision["acknowledgement"] for decision in decisions[:-1])
    replayed = replay(served.get("status")["mission"]["recording"])
    for column in ("belief", "action"):
        assert replayed[column].tolist() == [decision[column] for decision in decisions]
    return decisions


def test_with_one_sensor_lost_it_carries_on_and_with_both_it_falls_back(tmp_path):
    faults = ("heart-dropout@10", "gaze-flatline@70", "heart-flatline@70")
    with serving(tmp_path, "--bundle=demo") as served, game_for(served, *faults, speed=15):
        begin(served)
        served.wait_for(lambda status: any("the fallback" in a for a in status["alerts"]))
        after_window(served, 12)
        decisions = stop_and_check_replay(served)

    for decision in decisions[1:5]:
        assert (decision["missing"], decision["features"]["HRn"]) == (["heart"], None)
        assert decision["observation"] is not None
    blind = decisions[7:11]
    assert [decision["observation"] for decision in blind] == [None] * 4
    assert [decision["fallback"] for decision in blind] == [False, False, True, True]
    assert blind[-1]["action"] == "auto-on"
    assert not decisions[12]["fallback"]
    assert decisions[12]["observation"] is not None


def test_bursts_jumps_and_a_late_game_change_no_heart_rate(tmp_path):
    faults = ("heart-bursts@0", "gaze-bursts@0", "heart-jump@45", "gaze-jump@45", "game-late@80")

    def first_windows(folder, *faults):
        with serving(folder, "--bundle=demo") as served, game_for(served, *faults, speed=100):
            served.wait_for_streams(*ROLES)
            served.post("start", policy="auto-on")
            after_window(served, 9)
            return stop_and_check_replay(served)[:10]

    runs = first_windows(tmp_path / "clean"), first_windows(tmp_path / "spoilt", *faults)
    for clean, spoilt in zip(*runs, strict=True):
        assert spoilt["features"]["tank"] == clean["features"]["tank"]
        if clean["window"] != 4:
            assert spoilt["measures"]["hr_bpm"] == pytest.approx(clean["measures"]["hr_bpm"], abs=1)
            dwell_s = clean["features"]["dAOI2"]
            assert spoilt["features"]["dAOI2"] == pytest.approx(dwell_s, abs=0.5)


def test_a_sensor_that_returns_under_a_new_id_and_a_frozen_game_are_taken_back(tmp_path):
    with (
        serving(tmp_path, "--bundle=demo") as served,
        game_for(served, "heart-new-id@12", "game-silent@25", speed=10),
    ):
        begin(served)
        served.wait_for(lambda status: any("No game is on the link" in a for a in status["alerts"]))
        served.wait_for(lambda s: "again" in str(s["streams"]["roles"][0]["stream"]))
        wait_until(lambda: any(d["features"]["HRn"] for d in served.get("decisions")[2:]))
        decisions = stop_and_check_replay(served)
    assert decisions[1]["missing"] == ["heart"]


def test_a_game_may_come_late_and_a_restarted_one_interrupts_the_mission(tmp_path):
    with serving(tmp_path) as served:
        served.post("start", policy="auto-on")
        with game_for(served) as game:
            after_window(served, 1)
            game.kill()
        before = served.get("decisions")
        assert before[0]["applied"] == {"mode": "auto", "alarms": "on"}
        with game_for(served):
            status = served.wait_for_idle()
        assert status["mission"]["end"] == "interrupted"
        assert served.get("decisions")[: len(before) - 1] == before[:-1]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_costs_the_recording_and_not_the_mission(tmp_path):
    with serving(tmp_path, "--bundle=demo") as served, game_for(served, speed=20):
        recording = begin(served)["recording"]
        after_window(served, 2)
        wait_until(lambda: len(read_recording(recording).entries(Decided)) > 1)
        daemon = psutil.Process(served.process.pid)
        daemon.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
        status = served.wait_for(
            lambda s: any("no longer being recorded" in a for a in s["alerts"])
        )
        status = after_window(served, status["mission"]["window"] + 2)
        assert any("database could not be written" in alert for alert in status["alerts"])
        daemon.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        assert served.post("stop")["mission"]["end"] == "stopped"
    assert len(replay(recording)) > 1


def has_long_been_silent(role):
    return role["stream"] is None or role["silent_s"] > 1.2


def test_after_a_kill_all_but_the_last_second_is_there(tmp_path):
    with serving(tmp_path, "--bundle=demo") as served, game_for(served, speed=20) as game:
        recording = begin(served)["recording"]
        after_window(served, 2)
        # The game is held still, so that "the last second" can be told from outside.
        psutil.Process(game.pid).suspend()
        seen = served.wait_for(
            lambda status: all(map(has_long_been_silent, status["streams"]["roles"]))
        )
        decisions = served.get("decisions")
        served.process.kill()
        game.kill()

    streams = {s.description.name: s for s in read_recording(recording).streams.values()}
    assert len(streams["nodejsFloat"].stamps) == seen["mission"]["elapsed_s"]
    assert len(streams["cohelm-sim-ecg"].stamps) >= 500 * (seen["mission"]["elapsed_s"] - 1)
    assert replay(recording)["belief"].tolist() == [decision["belief"] for decision in decisions]
    with serving(tmp_path) as restarted:
        assert restarted.get("missions")[0]["end"] == "interrupted"
        assert restarted.get("decisions") == decisions


def test_the_demo_rehearses_a_slow_console_and_a_full_disk_without_missing_a_command(tmp_path):
    faults = ("--fault=slow-console@0", "--fault=disk-full@100", "--fault=gaze-dropout")
    result = result_of("demo", "--headless", "--data", tmp_path, "--speed=200", *faults)
    assert result["windows"] == result["commands"] == result["acknowledged"] > 15
    recorded = read_recording(result["recording"]).entries(Decided)
    assert len(recorded) < result["windows"]
    assert recorded[3].missing == ("gaze",)


def test_the_demo_rehearses_a_restarted_game(tmp_path):
    result = result_of("demo", "--headless", "--data", tmp_path, "--fault=game-restart")
    assert result["end"] == "interrupted"


def test_an_unknown_fault_is_refused_with_the_choices(tmp_path):
    refused = run("demo", "--headless", "--data", tmp_path, "--fault=flood")
    assert "heart-dropout" in refused.stderr
