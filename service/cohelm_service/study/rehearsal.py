"""A whole study with simulated people, through the same runner as a real one."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Decided
from cohelm_models.study.definition import Study
from cohelm_models.study.forms import Form
from cohelm_models.study.reading import DATABASE_FILE, has_study
from cohelm_models.study.records import Participant
from cohelm_models.study.schedule import drawn
from cohelm_models.study.state import StudyState
from cohelm_models.task import firefighter_task
from cohelm_service.missions.bundles import BundleCatalog
from cohelm_service.missions.store import Store
from cohelm_service.study.answering import answer_on_screen, form_key
from cohelm_service.study.freezing import bundle_for, frozen_as
from cohelm_service.study.logbook import Logbook
from cohelm_service.study.runner import Runner
from cohelm_service.study.simulated_rig import SimulatedRig

_LEANINGS = {
    "kss": (0.3, 0.0),
    "nasa-tlx": (0.35, 0.3),
    "raw-tlx": (0.35, 0.3),
    "fluency": (0.7, -0.3),
}
"""Made up, to give an analysis something to find: where on its scale a form is answered after an
automatic mission, and how far a manual one moves that."""
_PERSON_SD, _ITEM_SD = 0.1, 0.12
_MOST_TRIES = 3


def rehearse(
    folder: Path,
    study: Study,
    participants: int,
    seed: int = 0,
    bundle: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> StudyState:
    """Unless the study or `bundle` names one, the bundle is `demo`. Nothing is backed up."""
    folder, study = folder.resolve(), study.model_copy(update={"backup": None})
    if has_study(folder) or (folder / DATABASE_FILE).exists():
        raise CohelmError(f"{folder} already holds data. Rehearse in a new folder.")
    task, logbook = firefighter_task(), Logbook(folder, durable=False)
    catalog = BundleCatalog(folder, task, bundle or (None if study.bundle else "demo"))
    named_bundle = bundle_for(study, catalog, logbook.state)
    frozen = frozen_as(study, task, named_bundle, folder, simulated=True)
    with closing(Store(folder)) as store:
        rig = SimulatedRig(folder, store)
        runner = Runner(logbook, rig, named_bundle)
        runner.record(frozen)
        for at in range(participants):
            rig.seat(drawn(seed, "person", at))
            runner.enrol(f"SIM{at + 1:0{len(str(participants))}}")
            go_through(runner, np.random.default_rng([seed, at]))
            if progress:
                progress("Simulated participants", at + 1, participants)
    return logbook.state


def go_through(runner: Runner, dice: np.random.Generator) -> None:
    """Be the operator, who always takes the next action, and the participant at each form."""
    habits = {name: dice.normal(0, _PERSON_SD) for name in runner.study.forms}
    while runner.session:
        person, step = runner.session
        if person.tries_at(step.id) > _MOST_TRIES:
            raise CohelmError(f"{step.id} keeps failing: {person.runs[-1].reason}")
        if step.form:
            usual, effect = _LEANINGS.get(step.form, (0.5, 0.0))
            level = usual + habits[step.form] + effect * _manual_share(runner, person, step.block)
            answers = _made_up(runner.study.forms[step.form], level, dice)
            answer_on_screen(runner, form_key(person, step), *answers)
        elif offer := runner.offers(person, step).next:
            runner.command(person.turn, offer.verb, "A rehearsal." if offer.blockers else None)
        runner.catch_up()


def _manual_share(runner: Runner, person: Participant, block: int | None) -> float:
    latest = person.attempts_in(block)[-1:]
    journal = (entry for each in latest for entry in runner.rig.store.journal(each.id))
    modes = [entry.applied["mode"] for entry in journal if isinstance(entry, Decided)]
    return modes.count("manual") / len(modes) if modes else 0.0


def _made_up(
    form: Form, level: float, dice: np.random.Generator
) -> tuple[dict[str, int], dict[str, str]]:
    points = form.scale.points
    places = np.clip(dice.normal(level, _ITEM_SD, len(form.items)), 0, 1) * (len(points) - 1)
    keyed = {item.id: points[round(at)] for item, at in zip(form.items, places, strict=True)}
    choices = {name: max(pair, key=keyed.__getitem__) for name, pair in form.pairs.items()}
    return form.keyed(keyed), choices
