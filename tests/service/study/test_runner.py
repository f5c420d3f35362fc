import random
import shutil
from types import SimpleNamespace

import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.journal import StudyPlace
from cohelm_models.study.definition import Study
from cohelm_models.study.log import LOG_FILE
from cohelm_models.study.reading import DATABASE_FILE, read_missions, read_study
from cohelm_models.task import firefighter_task
from cohelm_service.missions.assignment import Assignment
from cohelm_service.missions.bundles import load_named_bundle
from cohelm_service.missions.plan import Plan
from cohelm_service.missions.station import Station
from cohelm_service.study import views
from cohelm_service.study.answering import answer_on_paper, answer_on_screen, form_key
from cohelm_service.study.data_check import data_check
from cohelm_service.study.logbook import Logbook, seconds_since
from cohelm_service.study.withdrawing import withdraw
from tests.processes import wait_until
from tests.service.study.labs import do, go_to, lab, lowest_answers, short_study, whole_session


@pytest.fixture
def runner(tmp_path):
    with lab(tmp_path, short_study()) as runner:
        runner.enrol("P01")
        yield runner


def kinds(runner):
    return [each.kind for each in runner.state.deviations]


def test_nothing_is_recorded_before_consent(runner):
    for verb in ("start", "skip"):
        with pytest.raises(CohelmError, match="At consent you can next"):
            do(runner, verb, "In a hurry")
    do(runner, "next")
    assert runner.person("P01").consent_version == "1"


def test_a_repeated_command_skips_nothing(runner):
    expect = runner.state.active.turn
    runner.command(expect, "next")
    with pytest.raises(CohelmError, match="moved on"):
        runner.command(expect, "next")
    assert runner.state.active.step == "briefing"


@pytest.mark.parametrize(
    ("step", "verb"), [("sensors", "next"), ("rest", "start"), ("block1-mission", "start")]
)
def test_a_failed_check_blocks_unless_a_reason_is_given(runner, step, verb):
    go_to(runner, step)
    runner.rig.faults = ["No gaze."]
    with pytest.raises(CohelmError, match=r"No gaze\. Put that right, or give a reason"):
        do(runner, verb)
    do(runner, verb, "Thick glasses")
    (deviation,) = runner.state.deviations
    assert (deviation.step, deviation.text) == (step, "Thick glasses (No gaze.)")


def test_an_aborted_mission_is_redone_from_a_new_baseline(runner):
    person = go_to(runner, "block1-mission")
    runner.rig.hangs = True
    do(runner, "start")
    with pytest.raises(CohelmError, match="Give a reason"):
        do(runner, "abort")
    do(runner, "abort", "A sneeze")
    runner.rig.hangs = False
    do(runner, "redo")
    assert person.step == "block1-rest"
    go_to(runner, "block1-break")
    first, second = person.attempts_in(1)
    assert (first.outcome, first.reason, first.counts) == ("aborted", "A sneeze", False)
    assert (second.number, second.counts) == (2, True)
    assert first.baseline != second.baseline == person.rests[-1].id
    assert kinds(runner) == ["aborted", "redo"]


@pytest.mark.parametrize(("rule", "number"), [("first-complete", 1), ("last-complete", 2)])
def test_the_rule_says_which_attempt_counts_and_its_forms_follow(tmp_path, rule, number):
    with lab(tmp_path, short_study(counts=rule)) as runner:
        runner.enrol("P01")
        go_to(runner, "block1-break")
        do(runner, "redo", "An electrode was loose")
        person = go_to(runner, "block1-break")
    assert [attempt.number for _, attempt in runner.state.counted()] == [number]
    answers = [(each.attempt, each.counts) for each in person.answers if each.block]
    assert answers == [(1, number == 1), (2, number == 2)]


@pytest.mark.parametrize(("rule", "rating"), [("first-complete", 2), ("last-complete", 3)])
def test_a_form_before_a_mission_goes_with_the_attempt_that_follows(tmp_path, rule, rating):
    block = [{"kind": "rest"}, {"kind": "form", "form": "kss"}, {"kind": "mission"}]
    block = [step | {"duration_s": 10} if "form" not in step else step for step in block]
    settings = short_study(counts=rule).model_dump() | {"block": [*block, {"kind": "break"}]}
    with lab(tmp_path, Study.model_validate(settings)) as runner:
        runner.enrol("P01")
        for attempt in (1, 2, 3):
            person = go_to(runner, "block1-kss")
            answer_on_screen(runner, form_key(*runner.session), {"sleepiness": attempt}, {})
            runner.rig.hangs = attempt == 1
            do(runner, "start")
            if runner.rig.hangs:
                do(runner, "abort", "A sneeze")
            do(runner, "redo", "Once more")
    counted = [each.ratings for each in person.answers if each.block and each.counts]
    assert counted == [{"sleepiness": rating}]


def test_paper_can_be_about_the_attempt_that_counts_after_a_redo(runner):
    go_to(runner, "block1-mission")
    do(runner, "start")
    person, step = runner.session
    do(runner, "skip", "On paper")
    do(runner, "redo", "An electrode was loose")
    go_to(runner, step.id)
    slots = [each for each in views.dossier(runner, "P01").forms if each.step == step.id]
    assert [(each.attempt, each.answered) for each in slots] == [(1, False), (2, False)]
    answers = lowest_answers(runner.study.forms[step.form])
    with pytest.raises(CohelmError, match="attempt that counts, or the latest"):
        answer_on_paper(runner, "P01", step.id, *answers, attempt=3)
    answer_on_paper(runner, "P01", step.id, *answers, attempt=1)
    assert (person.has_counted_answer(step.id), person.step) == (True, step.id)


def test_a_complete_mission_does_not_hang_on_the_write_ahead_log(runner, tmp_path_factory):
    """A power cut can take that log, which is not synced."""
    person, after = go_to(runner, "block1-break"), tmp_path_factory.mktemp("after")
    shutil.copy(runner.rig.folder / DATABASE_FILE, after)
    assert read_missions(after)[-1][:3] == (person.attempts[-1].id, 1, "time")


def test_the_console_is_told_which_sensors_a_study_does_without(tmp_path):
    with lab(tmp_path, short_study().model_copy(update={"without": ("gaze",)})) as runner:
        assert views.study_view(runner).without == ["gaze"]


def test_the_accepted_baseline_is_the_one_used(runner):
    person = go_to(runner, "block1-rest")
    do(runner, "start")
    do(runner, "redo")
    earlier, first, second = person.rests
    with pytest.raises(CohelmError, match="one of this step's"):
        do(runner, "next", baseline=earlier.id)
    do(runner, "next", baseline=first.id)
    do(runner, "start")
    started = runner.rig.store.journal(person.attempts[-1].id)[0]
    assert (started.baseline, started.rest) == (first.id, first.baseline.levels)
    assert (first.used, second.used, kinds(runner)) == (True, False, ["repeat"])


def test_a_refusal_is_the_same_in_every_condition(tmp_path):
    refusals, firsts = set(), set()
    with lab(tmp_path, short_study("thesis")) as runner:
        for code in ("P1", "P2", "P3", "P4"):
            runner.enrol(code)
            firsts.add(go_to(runner, "rest").conditions[0])
            while runner.state.active.step != "block1-mission":
                do(runner, "skip", "Short of time")
            with pytest.raises(CohelmError, match="cannot start: no baseline") as refusal:
                do(runner, "start", "Short of time")
            refusals.add(str(refusal.value))
            while runner.session:
                offers = runner.offers(*runner.session)
                can_skip = "skip" in [offer.verb for offer in offers.others]
                do(runner, "skip" if can_skip else offers.next.verb, "Short of time")
    assert (len(firsts), len(refusals)) == (4, 1)


def test_a_sensor_lost_at_the_last_moment_does_not_name_the_policy(tmp_path):
    task, named_bundle = firefighter_task(), load_named_bundle("demo")
    nothing_found = SimpleNamespace(survey=SimpleNamespace(inlets={}, faults={}))
    station = Station(task, tmp_path, None, None, nothing_found, None)
    plan = Plan(task, "mdp", named_bundle, "P01")
    place = StudyPlace(hash="", step="s", block=1, attempt=1, condition="mdp", pilot=True)
    with pytest.raises(CohelmError, match=r"^The mission cannot run: no heart stream"):
        station.start_mission(plan, Assignment("m", None, study=place))


def test_a_form_takes_a_repeat_and_paper_is_typed_in_later(runner):
    person = go_to(runner, "kss-before")
    key = form_key(*runner.session)
    for _ in range(2):
        answer_on_screen(runner, key, {"sleepiness": 3}, {})
    with pytest.raises(CohelmError, match="no longer open"):
        answer_on_screen(runner, key, {"sleepiness": 4}, {})
    with pytest.raises(CohelmError, match="no form that P01 has come to"):
        answer_on_paper(runner, "P01", "kss-after", {"sleepiness": 5}, {})
    go_to(runner, "kss-after")
    do(runner, "skip", "On paper")
    assert data_check(runner.rig, runner.state.frozen, person).missing_forms == ["kss-after"]
    answer_on_paper(runner, "P01", "kss-after", {"sleepiness": 5}, {}, "fr")
    with pytest.raises(CohelmError, match="give a reason"):
        answer_on_paper(runner, "P01", "kss-after", {"sleepiness": 6}, {})
    answer_on_paper(runner, "P01", "kss-after", {"sleepiness": 6}, {}, "fr", "A slip")
    sleepiness = [
        (each.source, each.language, each.scores["overall"], each.counts)
        for each in person.answers
        if each.form == "kss"
    ]
    assert sleepiness == [
        ("screen", "en", 3, True),
        ("paper", "fr", 5, False),
        ("paper", "fr", 6, True),
    ]


def test_a_replacement_inherits_the_row_and_a_pilot_uses_none(tmp_path):
    with lab(tmp_path, short_study("thesis")) as runner:
        runner.enrol("X1", pilot=True)
        runner.exclude("X1", "Only a try")
        runner.enrol("P1")
        with pytest.raises(CohelmError, match="P1 is in session"):
            runner.enrol("P2")
        runner.exclude("P1", "Felt ill")
        runner.enrol("P2")
        withdraw(runner, "P2")
        with pytest.raises(CohelmError, match="has been used"):
            runner.enrol("p2")
        runner.enrol("P3")
    pilot, first, _, third = runner.state.participants.values()
    assert (pilot.row, first.slot, third.slot, third.replaces) == (None, 0, 0, "P2")
    assert first.conditions == third.conditions


def test_the_last_step_finds_damage_and_keeps_it_from_the_backup(tmp_path):
    backup = tmp_path / "drive"
    with lab(tmp_path / "data", short_study(backup=str(backup))) as runner:
        runner.enrol("P01")
        person = go_to(runner, "check")
        do(runner, "verify")
        with pytest.raises(CohelmError, match=r"The backup to .*drive failed"):
            do(runner, "next")
        backup.mkdir()
        do(runner, "verify")
        check = data_check(runner.rig, runner.state.frozen, person)
        assert (check.problems, check.backup_verified) == ([], True)

        wait_until(lambda: seconds_since(person.verified.at) > 0.001)
        answer_on_paper(runner, "P01", "kss-after", {"sleepiness": 6}, {}, reason="A slip")
        with pytest.raises(CohelmError, match="The backup lacks the latest answers"):
            do(runner, "next")

        recording = runner.rig.folder / person.attempts[-1].file
        whole = recording.read_bytes()
        recording.write_bytes(whole[:-100])
        do(runner, "verify")
        with pytest.raises(CohelmError, match=r"is cut short.*has changed since its first check"):
            do(runner, "next")
    assert [copy.read_bytes() for copy in backup.rglob(recording.name)] == [whole]


def test_a_crash_at_any_byte_leaves_a_log_that_opens_and_goes_on(tmp_path):
    with lab(tmp_path, short_study()) as runner:
        whole_session(runner, "P01")
    path, entries = tmp_path / LOG_FILE, runner.logbook.entries
    whole = path.read_bytes()
    for size in random.Random(0).sample(range(whole.index(b"\n") + 1, len(whole)), 20):
        path.write_bytes(whole[:size])
        logbook, kept = Logbook(tmp_path, durable=False), whole[:size].count(b"\n")
        logbook.add(entries[kept])
        assert [each.event for each in Logbook(tmp_path).entries] == [
            each.event for each in entries[: kept + 1]
        ]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_operator_does_the_log_alone_gives_the_same_state(tmp_path, seed):
    dice = random.Random(seed)
    with lab(tmp_path, short_study(repeats=2)) as runner:
        runner.enrol("P01")
        while runner.session:
            person, step = runner.session
            offers = runner.offers(person, step)
            runner.rig.hangs = dice.random() < 0.3
            if step.form and dice.random() < 0.6:
                answers = lowest_answers(runner.study.forms[step.form])
                answer_on_screen(runner, form_key(person, step), *answers)
            else:
                choices = [offer for offer in (*3 * [offers.next], *offers.others) if offer]
                do(runner, dice.choice(choices).verb, "On a whim")
            assert views.participant_view(runner).title
            assert all(sum(each.counts for each in person.attempts_in(at)) <= 1 for at in (1, 2))
        stored = read_study(tmp_path)
    assert stored.participants == runner.state.participants
    assert stored.deviations == runner.state.deviations
    assert person.standing == "finished"
