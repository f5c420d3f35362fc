"""Starting a study's rests and missions, and finding out how they ended."""

from collections.abc import Callable, Sequence
from functools import partial

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Baseline, Stepped, StudyPlace
from cohelm_models.signals.baseline import resting_roles
from cohelm_models.study.counting import INTERRUPTED, STOPPED
from cohelm_models.study.definition import PlacedStep
from cohelm_models.study.log import Concluded, Frozen, Launched, Outcome
from cohelm_models.study.records import Participant, RestRun, Run
from cohelm_models.study.schedule import drawn
from cohelm_models.task import Task
from cohelm_service.missions.assignment import Assignment, new_id, rest_file
from cohelm_service.missions.bundles import NamedBundle
from cohelm_service.missions.carry_over import from_earlier_blocks
from cohelm_service.missions.plan import Plan, unmeasurable
from cohelm_service.missions.station import BASELINE_LIFE_S
from cohelm_service.missions.store import Store
from cohelm_service.study.logbook import seconds_since
from cohelm_service.study.rig import Rig

Launch = tuple[Launched, Callable[[], None]]
"""What to log, and then what to call."""

_BROKEN_OFF = "The daemon or the game stopped."


def planned_s(task: Task, step: PlacedStep) -> float | None:
    usual_s = {"rest": task.rest_s, "mission": task.horizon * task.window_s}
    return step.duration_s or usual_s.get(step.kind)


def baseline_faults(task: Task, person: Participant, without: Sequence[str]) -> list[str]:
    if set(resting_roles(task)) <= set(without):
        return []
    if not (baseline := _accepted(person)):
        return ["There is no baseline, so the features that need one will be unmeasured."]
    if (age_s := seconds_since(baseline.taken_at)) > BASELINE_LIFE_S:
        return [f"The baseline is {age_s / 60:.0f} minutes old."]
    return []


def rest_launch(rig: Rig, person: Participant, step: PlacedStep) -> Launch:
    marker = Stepped(mission=new_id(), participant=person.code, step=step.id, edge="begin")
    entry = Launched(
        participant=person.code, step=step.id, id=marker.mission, file=rest_file(marker.mission)
    )
    return entry, partial(rig.start_rest, marker, step.duration_s or rig.task.rest_s)


def mission_launch(
    rig: Rig,
    frozen: Frozen,
    named_bundle: NamedBundle | None,
    person: Participant,
    step: PlacedStep,
    without: tuple[str, ...],
) -> Launch:
    study = frozen.study
    task, baseline, number = rig.task, _accepted(person), person.tries_at(step.id) + 1
    condition = person.conditions[step.block - 1] if step.block else None
    seed = drawn(study.seed, person.code, step.id, number)
    # Every condition must be able to run, or a refusal would tell which one this is.
    policies = [step.policy] if step.policy else list(study.conditions.values())
    learned = None
    if study.carry_over:
        learned = from_earlier_blocks(rig.store, named_bundle, person, step.block)
    plans = {
        policy: Plan(
            task, policy, named_bundle, person.code, seed, without, frozen.supervision, learned
        )
        for policy in policies
    }
    controllers = (plan.controller for plan in plans.values())
    needs = [name for each in controllers if each.is_adaptive for name in each.needs]
    levels = baseline.levels if baseline else {}
    if causes := unmeasurable(task, dict.fromkeys(needs), rig.sensors(), levels):
        raise CohelmError(
            f"The mission cannot start: {'; '.join(causes)}. Put that right, or start without "
            "that sensor."
        )
    plan = plans[study.conditions[condition] if condition else policies[0]]
    windows = round((step.duration_s or 0) / task.window_s)
    place = StudyPlace(
        hash=study.hash,
        step=step.id,
        block=step.block,
        attempt=number,
        condition=condition,
        pilot=study.pilot or person.pilot,
    )
    job = Assignment(new_id(), baseline, windows if 0 < windows < task.horizon else None, place)
    entry = Launched(
        participant=person.code,
        step=step.id,
        id=job.id,
        file=job.file,
        baseline=baseline.id if baseline else None,
        without=without,
    )
    return entry, partial(rig.start_mission, plan, job)


def conclusion(store: Store, code: str, run: Run, abort_reason: str | None = None) -> Concluded:
    """How a run ended, from the database alone. So it is the same after a crash."""
    outcome: Outcome = "aborted" if abort_reason else "interrupted"
    broken = Concluded(participant=code, outcome=outcome, reason=abort_reason or _BROKEN_OFF)
    if isinstance(run, RestRun):
        baseline = next((each for each in store.baselines(code) if each.id == run.id), None)
        if baseline is None:
            return broken
        if baseline.usable:
            return Concluded(participant=code, outcome="complete", baseline=baseline)
        reason = "The signal was too poor for a baseline."
        return Concluded(participant=code, outcome="unusable", reason=reason, baseline=baseline)
    if not (mission := store.mission(run.id)):
        return broken
    is_whole = mission.end not in (None, STOPPED, INTERRUPTED)
    entry = Concluded(participant=code, outcome="complete") if is_whole else broken
    figures = mission.model_dump(include={"end", "windows", "score", "simulated"})
    return entry.model_copy(update=figures)


def _accepted(person: Participant) -> Baseline | None:
    rest = person.rest_named(person.baseline)
    return rest.baseline if rest else None
