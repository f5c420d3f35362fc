import numpy as np
import pytest
import pyxdf

from cohelm_models.bundle import load_bundle
from cohelm_models.journal import Decided
from cohelm_offline.builtin import demo_fingerprint
from cohelm_offline.importing.reading import read_recording
from tests.processes import replayed, result_of, run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def demo(folder):
    return result_of("demo", "--headless", "--data", folder, "--speed=200", "--seed=1")


def decisions_of(result):
    return read_recording(result["recording"]).entries(Decided)


def test_every_window_gets_one_command_and_its_acknowledgement(demo):
    assert demo["windows"] == demo["commands"] == demo["acknowledged"] > 10
    assert demo["simulated"]
    assert 0 < demo["latency_ms"]["p50"] <= demo["latency_ms"]["p99"]
    decisions = decisions_of(demo)
    assert [d.applied for d in decisions[1:]] == [d.settings for d in decisions[:-1]]
    assert np.mean([None not in d.features.values() for d in decisions]) > 0.8
    assert 0 <= demo["score"] - decisions[-1].score <= 2


def test_the_recording_holds_every_raw_sample(demo):
    streams, _ = pyxdf.load_xdf(demo["recording"])
    counts = {stream["info"]["name"][0]: len(stream["time_stamps"]) for stream in streams}
    seconds = counts["nodejsFloat"]
    assert seconds // 10 == counts["cohelm-decisions"] == demo["windows"]
    assert counts["nodejsString"] == seconds
    assert counts["cohelm-sim-ecg"] // 500 == counts["cohelm-sim-gaze"] // 250 == seconds


def test_a_seed_gives_the_same_mission_at_any_speed(demo, tmp_path):
    faster = result_of("demo", "--headless", "--data", tmp_path, "--speed=2000", "--seed=1")
    assert faster["score"] == demo["score"]
    beliefs = [[decision.belief for decision in decisions_of(each)] for each in (demo, faster)]
    assert beliefs[0] == pytest.approx(beliefs[1])


def test_the_recording_and_its_table_replay_to_what_ran(demo, folder, tmp_path):
    imported = result_of("import", folder, "--out", tmp_path / "windows.csv")
    assert (imported["windows"], imported["simulated"]) == (demo["windows"], True)
    live = decisions_of(demo)
    for source in ([demo["recording"]], [tmp_path / "windows.csv", "--bundle=demo"]):
        assert replayed(*source) == {
            "belief": [decision.belief for decision in live],
            "action": [decision.action for decision in live],
        }


def test_an_unknown_policy_is_refused_with_the_choices(tmp_path):
    refused = run("demo", "--headless", "--data", tmp_path, "--policy=best")
    assert refused.returncode == 1
    assert "pomdp-0.98" in refused.stderr


def test_the_demo_bundle_was_trained_with_todays_players_features_and_recipe():
    bundle = load_bundle("demo")
    assert bundle.simulated
    assert bundle.provenance.extra["fingerprint"] == demo_fingerprint(), "run `make bundles`"
