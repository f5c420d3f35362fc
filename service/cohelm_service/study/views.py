"""The views of a study, made from its runner."""

from itertools import count

from cohelm_models.study.definition import PlacedStep, Screen, Study, default_screens
from cohelm_models.study.records import Attempt, Participant
from cohelm_models.study.schedule import balance_advice, rows_of
from cohelm_models.study.texts import Text, in_language
from cohelm_service.study import view_models
from cohelm_service.study.answering import form_key
from cohelm_service.study.launching import planned_s
from cohelm_service.study.logbook import seconds_since
from cohelm_service.study.runner import Runner

_CONSOLE_LANGUAGE = "en"


def study_view(runner: Runner) -> view_models.StudyView:
    state, study = runner.state, runner.study
    taken = {code.upper() for code in state.participants}
    people = state.participants.values()
    return view_models.StudyView(
        title=study.title,
        hash=study.hash,
        pilot=study.pilot,
        simulated=state.frozen.simulated,
        blinded=state.blinded,
        designed_blind=study.blinded,
        bundle=state.frozen.bundle.name if state.frozen.bundle else None,
        consent_version=study.consent_version,
        languages=list(study.languages),
        without=list(study.without),
        planned=study.participants,
        finished=sum(person.standing == "finished" and not person.pilot for person in people),
        next_code=next(code for at in count(1) if (code := f"P{at:02}") not in taken),
        backup=str(study.backup) if study.backup else None,
        session=_session(runner, *runner.session) if runner.session else None,
    )


def listings(runner: Runner) -> list[view_models.Listing]:
    return [
        view_models.Listing(
            **dict(person),
            steps_passed=len(person.passed),
            steps=len(runner.study.steps),
            missions_counted=sum(attempt.counts for attempt in person.attempts),
            erasure_pending=person.left is not None,
        )
        for person in runner.state.participants.values()
    ]


def dossier(runner: Runner, code: str) -> view_models.Dossier:
    person, study = runner.person(code, erased_too=True), runner.study
    forms = [
        view_models.FormSlot(
            step=step.id,
            form=step.form,
            title=_for_console(step.screen.title) + f", try {attempt}" * (len(attempts) > 1),
            block=step.block,
            attempt=attempt,
            reached=person.has_reached(step.id),
            answered=person.has_answered(step.id, attempt),
        )
        for step in study.steps.values()
        if step.form
        for attempts in [person.attempts_asked_about(step)]
        for attempt in attempts
    ]
    deviations = [each for each in runner.state.deviations if each.participant == code]
    return view_models.Dossier(
        **dict(person.model_copy(deep=True)), forms=forms, deviations=deviations
    )


def schedule(runner: Runner) -> view_models.Schedule:
    study = runner.study
    holders = [person for person in runner.state.participants.values() if person.is_analysed]
    rows = [
        view_models.Row(
            row=at, conditions=row, participants=[p.code for p in holders if p.row == at]
        )
        for at, row in enumerate(rows_of(study))
    ]
    advice = balance_advice(study)
    return view_models.Schedule(
        order=study.order, planned=study.participants, rows=rows, advice=advice
    )


def participant_view(runner: Runner | None) -> view_models.ParticipantView:
    if runner is None:
        return _screen("waiting", default_screens()["waiting"], _CONSOLE_LANGUAGE)
    study = runner.study
    if not runner.session:
        last = next(reversed(runner.state.participants.values()), None)
        if last and last.language:
            return _screen("done", study.screen("done"), last.language)
        return _screen("waiting", study.screen("waiting"), study.languages[0])
    person, step = runner.session
    language = person.language or study.languages[0]
    if person.tries and not person.running:
        view = _screen("waiting", study.screen("waiting"), language)
    elif step.kind == "form" or step.kind == "break":
        view = _screen(step.kind, step.screen, language)
    elif person.running:
        view = _screen("rest" if step.kind == "rest" else "mission", step.screen, language)
    else:
        view = _screen("instructions", step.screen, language)
    view.participant, view.remaining_s = person.code, _remaining_s(runner, person, step)
    if step.form:
        view.form, view.key = study.forms[step.form].shown_in(language), form_key(person, step)
    return view


def _screen(
    name: view_models.ScreenName, screen: Screen, language: str
) -> view_models.ParticipantView:
    title, text = in_language(screen.title, language), in_language(screen.text, language)
    return view_models.ParticipantView(screen=name, language=language, title=title, text=text)


def _session(runner: Runner, person: Participant, step: PlacedStep) -> view_models.Session:
    steps = {each.id: _step(runner, person, each) for each in runner.study.steps.values()}
    latest = person.tries[-1] if person.tries else None
    return view_models.Session(
        **runner.offers(person, step)._asdict(),
        participant=person.code,
        language=person.language or "",
        pilot=person.pilot,
        steps=list(steps.values()),
        step=steps[step.id],
        remaining_s=_remaining_s(runner, person, step),
        expect=person.turn,
        rests=[rest.model_copy() for rest in person.rests],
        acceptable=[rest.id for rest in person.usable_rests],
        attempt=latest.model_copy() if isinstance(latest, Attempt) else None,
    )


def _step(runner: Runner, person: Participant, step: PlacedStep) -> view_models.StepView:
    return view_models.StepView(
        id=step.id,
        kind=step.kind,
        title=_title(runner.study, step),
        block=step.block,
        duration_s=planned_s(runner.rig.task, step),
        form=step.form,
        state="current" if step.id == person.step else person.passed.get(step.id, "pending"),
        tries=person.tries_at(step.id),
    )


def _title(study: Study, step: PlacedStep) -> str:
    """The participant's titles of these two would tell the operator nothing."""
    own = {"consent": "Consent", "check": "Data check"}.get(step.kind)
    is_usual = step.screen.title == study.screen(step.kind).title
    return own if own and is_usual else _for_console(step.screen.title)


def _for_console(text: Text) -> str:
    if isinstance(text, str):
        return text
    return text.get(_CONSOLE_LANGUAGE) or next(iter(text.values()))


def _remaining_s(runner: Runner, person: Participant, step: PlacedStep) -> float | None:
    """A rest and a mission count in the streams' time, and a break in the wall's."""
    if not (duration_s := planned_s(runner.rig.task, step)):
        return None
    if step.kind == "break" and person.step_since:
        return max(0.0, duration_s - seconds_since(person.step_since))
    if not person.running:
        return None
    progress = runner.rig.progress()
    return 0.0 if progress is None else duration_s * (1 - progress)
