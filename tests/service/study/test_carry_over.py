"""Studies under the policies that learn of a person. The people are simulated."""

import pandas as pd
import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Decided
from cohelm_models.meta.supervision import Supervision
from cohelm_models.study.definition import Study
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.exporting.export import export
from cohelm_offline.replaying import replay
from cohelm_service.api.blinding import masked
from cohelm_service.missions.bundles import load_named_bundle
from cohelm_service.missions.carry_over import from_single_missions
from cohelm_service.study.freezing import amendment, frozen_as
from cohelm_service.study.withdrawing import withdraw
from tests.service.study.labs import demo_bundle, do, go_to, lab, whole_session

EAGER = Supervision(question_cost=0, steering_cost=0, quiet_windows=0, steer_windows=1)


def study(policy="personal", practice="personal", seconds=20, **keys):
    settings = "\n".join(f"{key} = {value}" for key, value in keys.items())
    return Study.from_toml(f"""
        title = "Learning"
        seed = 1
        participants = 1
        consent_version = "1"
        pilot = true
        repeats = 3
        {settings}
        conditions.only = "{policy}"
        opening = [
            {{ kind = "consent" }},
            {{ kind = "rest", duration_s = 10 }},
            {{ kind = "mission", policy = "{practice}", duration_s = 10 }},
        ]
        block = [{{ kind = "mission", duration_s = {seconds} }}, {{ kind = "break" }}]
        closing = [{{ kind = "check" }}]
    """)


def sources(runner, person):
    """For each attempt, the place of the one that it started from."""
    ids = [each.id for each in person.attempts]
    journals = map(runner.rig.store.journal, ids)
    starts = (journal[0].carried_over if journal else None for journal in journals)
    return [ids.index(start.mission) if start else None for start in starts]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"policy": "supervised"}, "blinded study cannot run supervised"),
        ({"practice": "supervised"}, "blinded study cannot run supervised"),
        ({"policy": "selected", "carry_over": "true"}, "carry_over needs a condition"),
    ],
)
def test_a_study_file_is_refused_as_it_is_read(keys, complaint):
    with pytest.raises(CohelmError, match=complaint):
        study(**keys)


def test_nothing_carries_over_unless_the_study_asks(tmp_path):
    with lab(tmp_path, study()) as runner:
        assert sources(runner, whole_session(runner, "P01")) == [None] * 4


@pytest.mark.parametrize(("counts", "counted"), [("first-complete", 1), ("last-complete", 2)])
def test_a_block_starts_from_the_last_mission_that_counts(tmp_path, counts, counted):
    with lab(tmp_path, study(carry_over="true", counts=f'"{counts}"')) as runner:
        runner.enrol("P01", pilot=True)
        go_to(runner, "block1-break")
        do(runner, "redo", "Once more")
        go_to(runner, "block2-mission")
        runner.rig.hangs = True
        do(runner, "start")
    with lab(tmp_path) as runner:  # As after a crash.
        person = go_to(runner, "check")
        assert person.attempts[3].outcome == "interrupted"
        assert sources(runner, person) == [None, None, None, None, counted, 4]
        earlier, last = (runner.rig.store.journal(each.id) for each in person.attempts[-2:])

    weights = last[0].carried_over.weights
    assert weights == earlier[-1].weights != earlier[0].carried_over.weights
    beliefs = [entry.belief for entry in last if isinstance(entry, Decided)]
    replayed = replay(tmp_path / person.attempts[-1].file, demo_bundle().bundle)
    assert replayed["belief"].tolist() == beliefs
    shown = masked([entry.model_dump(mode="json") for entry in last])
    assert (shown[0]["carried_over"], shown[-1]["weights"]) == (None, None)


def test_weights_are_one_persons_under_one_bundle_until_they_withdraw(tmp_path):
    def holders():
        files = (path for path in tmp_path.rglob("*") if path.is_file())
        return [path for path in files if repr(max(carried.weights)).encode() in path.read_bytes()]

    with lab(tmp_path, study(carry_over="true")) as runner:
        store, named_bundle = runner.rig.store, runner.named_bundle
        last = whole_session(runner, "P01").attempts[-1]
        runner.rig.seat(4)
        assert sources(runner, whole_session(runner, "P02")) == [None, None, 1, 2]
        carried = from_single_missions(store, named_bundle, "P01", simulated=True)
        assert carried.mission == last.id
        assert from_single_missions(store, named_bundle, "P01", simulated=False) is None
        assert (
            from_single_missions(store, load_named_bundle("thesis"), "P01", simulated=True) is None
        )
        assert holders()
        withdraw(runner, "P01")
        assert holders() == []


def test_a_supervised_study_is_frozen_and_exported_with_its_questions(tmp_path):
    design = study("supervised", seconds=60, blinded="false", carry_over="true")
    with lab(tmp_path, design, supervision=EAGER) as runner:
        person = whole_session(runner, "P01")
        usual = frozen_as(design, runner.rig.task, runner.named_bundle, tmp_path)
        with pytest.raises(CohelmError, match=r"changed: the lab file's \[supervision\]"):
            amendment(runner.state, usual, None)

    asked = Dataset(tmp_path).windows.dropna(subset="question")
    assert set(asked["answer"][::2]) <= {"manual", "auto"}
    assert set(asked["answer"][1::2]) == {"expired"}
    folder = export(tmp_path, shareable=True).folder
    events = pd.concat(pd.read_csv(path, sep="\t") for path in folder.rglob("*_events.tsv"))
    assert sorted(events["answer"].dropna()) == sorted(asked["answer"])
    shared = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert [each.id for each in person.attempts if each.id.encode() in shared] == []
