"""The example task from random collection to control, by the commands of docs/own-task.md."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
import pytest

from cohelm_models import CohelmError, Task, load_bundle
from cohelm_offline import replay
from cohelm_service import Outlet
from tests.own_task import EEG, EXAMPLE, SORTING, with_meter
from tests.processes import replayed, result_of, run, serving

LAB = EXAMPLE / "lab.toml"
POLICY = "adaptive"
"""So few missions may well select a fixed policy, which would read no sensor."""


def example(script, *options):
    return [sys.executable, str(EXAMPLE / script), *map(str, options)]


@contextmanager
def game(served, seed):
    command = example("game.py", "--fast", "--link", served.link, "--seed", seed)
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def operate(served, data, *options):
    url = str(served.http.base_url).rstrip("/")
    subprocess.run(example("operate.py", "--url", url, "--data", data, *options), check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sorting")
    with serving(folder / "data", "--config", LAB) as served, game(served, seed=0):
        operate(served, folder / "data", "--people", 6)
    table = folder / "windows.csv"
    result_of("import", folder / "data", "--config", LAB, "--out", table)
    quickly = ("--models=10", "--episodes=300", "--jobs=1", "--all-sensors")
    result_of("train", table, "--task", EXAMPLE / "task.toml", *quickly, "--out", folder / "b")
    return folder


@pytest.fixture(scope="module")
def bundle(folder):
    return load_bundle(folder / "b")


def test_random_collection_gives_a_table_and_a_bundle_of_that_task(folder, bundle):
    table = pd.read_csv(folder / "windows.csv")
    assert (table["participant"].nunique(), table["mission"].nunique()) == (6, 12)
    assert set(table["aid"]) == {"off", "hints", "full"}
    assert table["action_probability"][table["window"] > 0].to_numpy() == pytest.approx(1 / 3)
    assert 0.9 < table["theta"].notna().mean() < 1  # The rest are blinks.
    assert (bundle.task, bundle.simulated) == (SORTING, True)
    assert bundle.provenance.recipe == "default"
    assert {"theta", "alpha"} <= set(bundle.features)
    assert replay(folder / "windows.csv", bundle)["belief"].count() == len(table)


def test_the_bundle_refuses_poor_streams_then_controls_and_replays_exactly(folder):
    data = folder / "live"
    with serving(data, "--config", LAB, "--bundle", folder / "b") as served:

        def refusal():
            reply = served.http.post("/api/start", json={"policy": POLICY})
            assert reply.status_code == 409
            return reply.json()["detail"]

        assert "no eeg stream (type EEG, with Fz, Pz) is found for" in refusal()
        wrong_cap = Outlet(replace(EEG, labels=("Cz", "Fz", "Oz"), source_id="wrong-cap"))
        served.wait_for(lambda status: status["alerts"])
        assert "no channel 'Pz' among its 3 (Cz, Fz, Oz)" in refusal()
        del wrong_cap

        with game(served, seed=1):
            served.wait_for_streams("eeg")
            operate(served, data, "--policy", POLICY, "--people=1", "--missions-each=1")
        decisions = served.get("decisions")

    live = {key: [decision[key] for decision in decisions] for key in ("belief", "action")}
    assert len(set(live["belief"])) > 10
    assert [decision["applied"]["aid"] for decision in decisions[1:]] == live["action"][:-1]
    assert replayed(data, "--config", LAB) == live


def test_a_recording_names_its_meter_and_cannot_bring_its_code(folder, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    finished = run("replay", folder / "data", "--out", "out.csv", cwd=tmp_path)
    assert finished.returncode == 1
    assert "band-power version 1, which is not here" in finished.stderr


def with_theta(**changes):
    declared = SORTING.model_dump()
    declared["features"]["theta"] |= changes
    return Task.model_validate(declared)


@pytest.mark.parametrize(
    ("task", "complaint"),
    [
        (with_theta(version=2), "theta was version 1 in training and is version 2"),
        (with_theta(minus_rest=False), "definition of theta was eeg of theta_db minus rest"),
        (with_meter(version=2), "eeg meter was band-power version 1 .* band-power version 2"),
        (with_meter(channels=["Pz", "Fz"]), "eeg channels was Fz, Pz in training and is Pz, Fz"),
        (with_meter(options={"reject_uv": 80}), "reject_uv = 100 in training"),
    ],
)
def test_the_bundle_refuses_features_that_mean_something_else(bundle, task, complaint):
    with pytest.raises(CohelmError, match=complaint):
        bundle.check_can_control(task)
