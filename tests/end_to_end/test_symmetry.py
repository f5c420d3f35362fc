import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from cohelm_models.errors import CohelmError
from cohelm_offline.evc import read_transitions
from cohelm_service.cli.main import app

MIRROR = 'states = { west = "east", east = "west" }\nactions = { left = "right", right = "left" }'


def symmetry(*arguments):
    finished = CliRunner().invoke(
        app, ["symmetry", *map(str, arguments), "--json"], catch_exceptions=False
    )
    return json.loads(finished.stdout)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    there_and_back = "hall,left,0,west\nwest,right,1,hall\nhall,right,0,east\neast,left,1,hall\n"
    rows = there_and_back * 100 + "west,left,0,west\n"
    (tmp_path / "steps.csv").write_text("state,action,reward,next_state\n" + rows)
    (tmp_path / "mirror.toml").write_text(MIRROR)
    (tmp_path / "wrong.py").write_text("def transform(s, a, t):\n    return s, a, s\n")
    return tmp_path


def test_only_what_holds_is_added_unless_forced(folder):
    given = "steps.csv", "--map=mirror.toml", "--map=wrong.py", "--out=more.csv", "--arrays=a.npz"
    assert symmetry(*given)["augmented_with"] == ["mirror"]
    batch = read_transitions("more.csv")
    assert (batch.states[0], batch.actions[1]) == ("east", "right")
    assert (batch.counts.sum(), batch.counts[1, 0, 0]) == (401, 0.5)
    with np.load("a.npz") as arrays:
        assert (arrays["is_image"].sum(), arrays["state_labels"][0]) == (401, "east")
    forced = symmetry(*given, "--force")
    assert (forced["accepted"], forced["augmented_with"]) == (["mirror"], ["mirror", "wrong"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give a transformation"),
        (["--map=mirror.toml", "--out=steps.csv"], "also an input"),
        (["--map=mirror.toml", "--arrays=mine.npz"], "did not write it"),
        (["--map=script.py"], r"failed: SystemExit: 0 \(script.py, line 1\)"),
        (["--map=mirror.toml", "--steps=5"], "--steps does not go with"),
    ],
)
def test_mistakes_are_refused(folder, options, message):
    np.savez("mine.npz", x=1)
    (folder / "script.py").write_text("raise SystemExit(0)")
    with pytest.raises(CohelmError, match=message):
        symmetry("steps.csv", *options)


def test_a_window_table_shows_where_alarms_matter(tmp_path):
    generator, count = np.random.default_rng(0), 6_000
    mode, alarms = (
        generator.choice(["manual", "auto"], count),
        generator.choice(["on", "off"], count),
    )
    odds = np.where((mode == "manual") & (alarms == "on"), 0.7, 0.3)
    windows = {"mission": np.arange(count) // 50, "mode": mode, "alarms": alarms}
    table = pd.DataFrame(windows | {"fires": generator.binomial(1, odds)})
    table.to_csv(tmp_path / "windows.csv", index=False)
    tests = symmetry(tmp_path / "windows.csv")["equivalence"]
    assert tests["auto-on = auto-off"]["finding"] == "equivalent"
    assert tests["manual-on = manual-off"]["finding"] == "different"


def test_a_grid_needs_no_flow_and_no_table_library():
    script = (
        "import sys; sys.modules.update(torch=None, gymnasium=None, zuko=None, pandas=None)\n"
        "from cohelm_service.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "symmetry", "--env=grid", "--variant=2", "--only=TI"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "10,000 simulated transitions" in text
    assert text.splitlines()[2].split()[-3:-1] == ["equivalent", "yes"]


def test_a_function_may_print_and_import_its_neighbours(folder, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (folder / "mirror_pairs.py").write_text(MIRROR.replace("{", "dict(").replace("}", ")"))
    (folder / "loud.py").write_text(
        "from mirror_pairs import actions, states\n"
        "print('loaded')\n"
        "def transform(s, a, t):\n"
        "    print(s)\n"
        "    return states.get(s, s), actions[a], states.get(t, t)\n"
    )
    assert symmetry("steps.csv", "--map=loud.py", "--out=more.csv")["accepted"] == ["loud"]
