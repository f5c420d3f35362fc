import json

import pytest
from typer.testing import CliRunner

from cohelm_models.errors import CohelmError
from cohelm_offline.meta import Domain, Process, Uct
from cohelm_offline.meta.experiment import Run, Settings
from cohelm_offline.meta.terminal import TerminalOracle
from cohelm_service.cli.main import app

SMALL = "--env blocks --size 2 --episodes 2 --runs 2"


def meta(line, *more, typed=None):
    outcome = CliRunner().invoke(app, ["meta", *line.split(), *more], typed, catch_exceptions=False)
    assert outcome.exit_code == 0
    return outcome


def test_a_seed_fixes_the_result():
    first, again, other = (meta(f"{SMALL} --json --seed {seed}").stdout for seed in (1, 1, 2))
    assert first == again != other
    result = json.loads(first)
    assert result["queries"] == sum(result["methods"]["meta"]["by_episode"]["queries"]) > 0
    assert list(result["methods"]) == ["meta", "never", "always", "informed"]


def test_it_plots_queries_against_length(tmp_path):
    shown = meta(f"{SMALL} --size 4 --particles 10 --plot", str(tmp_path / "q.png")).stdout
    assert "simulated" in shown
    assert "curvature" in shown
    assert (tmp_path / "q.png").read_bytes().startswith(b"\x89PNG")


def test_a_person_may_mistype_and_answer_by_name_or_number():
    line = f"{SMALL} --count arm=1 --oracle person --yes-no-cost 9 --json"
    by_name = meta(line, typed="pick red\n\n99\n Pick(left,RED) \n" + "1\n" * 30)
    assert by_name.stderr.count("did not understand") == 3
    assert "Episode 2" in by_name.stderr
    assert by_name.stdout == meta(line, typed="1\n" * 31).stdout
    assert json.loads(by_name.stdout)["episodes"] == 2


@pytest.mark.parametrize("typed", ["", "q\n", b"\xff\n"])
def test_a_person_may_leave(typed):
    result = json.loads(meta(f"{SMALL} --oracle person --json", typed=typed).stdout)
    assert (result["episodes"], result["success_rate"]) == (0, None)
    assert "No episode" in meta(f"{SMALL} --oracle person", typed=typed).stdout


@pytest.mark.parametrize("yes_no_cost", [None, 0.2])
def test_a_person_is_told_which_answer_would_have_taught_more(yes_no_cost):
    domain = Domain.built_in("blocks").with_counts({"block": 2, "arm": 1})
    planner, said = Uct(Process(domain.with_terms(yes_no_cost=yes_no_cost))), []
    run = Run(planner, Settings(episodes=1), 0)
    right, wrong = planner.process.unknowns.spelt_out(run.truth)["below"]

    def misleading():
        while True:
            question = next(line for line in reversed(said) if line.startswith(("Is", "What")))
            if question.startswith("Is"):
                yield "y" if wrong in question else "n"
            else:
                yield from (f"pick left {wrong}", f"stack left {wrong}")

    TerminalOracle(planner.process, misleading(), said.append).teach(run)
    tips = [
        f"At step 1, pick(left, {right}) would have taught me more than pick(left, {wrong}).",
        f"At step 1, asked about pick(left, {wrong}), no would have taught me more than yes.",
        f"At step 1, asked about pick(left, {right}), yes would have taught me more than no.",
    ]
    where = " That was here:\n  free(left)  on_table(green)  on_table(red)"
    assert any(f"\n{tip}{where}" in said for tip in (tips[1:] if yes_no_cost else tips[:1]))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "either a domain file"),
        ("box", "give --env box"),
        ("--env tower", "Choose from: blocks, box"),
        ("--env box --size 9", "from 1 to 8"),
        ("--env box --count arm", "as arm=1"),
        ("--env box --count leg=1", "no type 'leg'"),
        ("--env box --size 2 --count part=3", "given twice"),
        ("--env box --trust 1", "trust"),
        ("--env box --oracle me", "no oracle"),
        ("--env box --plot notes.txt", "ends in .png"),
        ("--env box --plot q.png --size 3", "--size 4"),
    ],
)
def test_a_refusal_names_its_cause(line, complaint):
    with pytest.raises(CohelmError, match=complaint):
        meta(line)
