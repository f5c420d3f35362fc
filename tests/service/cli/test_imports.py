"""A command loads no library that it has no use for: each costs tenths of a second."""

import os
import subprocess
import sys

import pytest

from tests.docs.commands import COMMANDS

NUMERIC = {"numpy", "numba", "scipy", "pandas"}
LEARNING = {"sklearn", "hmmlearn", "statsmodels", "torch", "scipy.stats"}
SERVING = {"fastapi", "uvicorn", "zmq", "pylsl"}
UNRELATED = {"matplotlib", "sleepecg", "scipy.signal", *LEARNING, *SERVING}

RUN = """
import sys
from cohelm_service.cli.main import app

for line in sys.argv[1:]:
    assert not app(line.split(), standalone_mode=False), line
print(*sys.modules)
"""


def loaded_by(folder, *lines):
    environment = os.environ | {"COHELM_GAME_KEY": str(folder / "key")}
    command = [sys.executable, "-c", RUN, *lines]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_help_loads_only_typer(tmp_path):
    loaded = loaded_by(tmp_path, "--help", *(f"{name} --help" for name in COMMANDS))
    assert "typer" in loaded
    assert not loaded & {"pydantic", "rich", "cohelm_offline", *NUMERIC, *UNRELATED}


@pytest.mark.parametrize(
    ("lines", "used", "unused"),
    [
        (["study new", "study show"], "pydantic", NUMERIC),
        (["key"], "zmq", NUMERIC),
        (
            [
                "bundle show demo",
                "bundle export thesis --out model.pomdp",
                "solve model.pomdp --discount 0.1 --precision 1",
                "evaluate thesis --episodes 1",
                "explain features demo",
            ],
            "numpy",
            {"pandas", "joblib"},
        ),
    ],
    ids=["study", "key", "models"],
)
def test_a_command_loads_only_what_it_uses(tmp_path, lines, used, unused):
    loaded = loaded_by(tmp_path, *lines)
    assert used in loaded
    assert not loaded & (unused | UNRELATED - {used})
