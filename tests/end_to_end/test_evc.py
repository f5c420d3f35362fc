import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from cohelm_models.errors import CohelmError
from cohelm_service.cli.main import app
from tests.processes import result_of


def evc(*arguments):
    """In this process, which saves a start-up for each call."""
    return CliRunner().invoke(app, ["evc", *map(str, arguments)], catch_exceptions=False).stdout


def test_a_table_gives_a_labelled_policy_and_its_guarantee(tmp_path):
    table, out = tmp_path / "steps.csv", tmp_path / "policy.csv"
    episode = "hall,walk,0,door\ndoor,knock,-1,door\ndoor,open,10,garden\nhall,open,-1,hall\n"
    table.write_text("state,action,reward,next_state\n" + episode * 200)
    result = result_of("evc", table, "--terminal=garden", "--start=hall", "--out", out)
    assert result["policy"] == {"door": {"open": 1}, "hall": {"walk": 1}}
    assert pd.read_csv(out).to_numpy().tolist() == [["door", "open", 1], ["hall", "walk", 1]]
    assert result["guarantee"] == pytest.approx({"at_least": 9, "probability": 0.7425}, rel=0.02)
    assert result["models_sampled"] == sum(one["models"] for one in result["candidates"].values())
    assert (result["cap_hit"], result["simulated"]) == (False, False)


def test_a_built_in_environment_follows_the_options_but_not_the_jobs():
    options = "--env=chain", "--episodes=3", "--risk=cvar", "--level=0.1", "--cap=500"
    one, two = (
        json.loads(evc(*options, "--deterministic", f"--jobs={n}", "--json")) for n in (1, 2)
    )
    assert one | {"select_s": 0} == two | {"select_s": 0}
    assert (one["cap_hit"], one["simulated"], one["transitions"]) == (True, True, 24)
    assert one["optimal_value"] == pytest.approx(23.858198)
    assert one["selected"] == max(one["candidates"], key=lambda n: one["candidates"][n]["cvar"])
    assert "spibb" not in str(one["candidates"])


def test_the_plain_report_names_the_choice_and_says_that_it_is_simulated():
    text = evc("--env=ring")
    assert "56 simulated transitions" in text
    assert f"Selected {text.splitlines()[2].split()[0]}." in text


def test_the_experiment_writes_its_tables_and_figure(tmp_path):
    result = json.loads(
        evc("--experiment", tmp_path, "--env=ring", "--batches=1", "--jobs=1", "--json")
    )
    assert pd.read_csv(tmp_path / "evc-gains.csv").to_dict("records") == result["gains"]
    assert pd.read_csv(tmp_path / "evc-trials.csv")["transitions"].nunique() == 7
    assert (tmp_path / "evc-selection-rates.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "Give a table"),
        ("steps.csv --env ring", "A file does not go with --env"),
        ("--experiment out --level 0.5", "--level does not go with --experiment"),
        ("steps.csv --out steps.csv", "also an input"),
        ("steps.csv --episodes 3", "--episodes does not go with a file"),
        ("--env pond", "no environment 'pond'"),
    ],
)
def test_a_mistake_gets_a_plain_message(tmp_path, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CohelmError, match=complaint):
        evc(*arguments.split())
