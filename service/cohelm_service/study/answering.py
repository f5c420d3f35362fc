"""Taking a form's answers, from the participant's screen or from paper."""

from collections.abc import Mapping
from typing import Literal

from cohelm_models.errors import CohelmError
from cohelm_models.study.definition import PlacedStep
from cohelm_models.study.log import Answered
from cohelm_models.study.records import Participant
from cohelm_service.study.runner import Runner


def form_key(person: Participant, step: PlacedStep) -> str:
    return _key(person.code, step.id, person.attempt_behind(step.block))


def answer_on_screen(
    runner: Runner, key: str, ratings: Mapping[str, int], choices: Mapping[str, str]
) -> None:
    if runner.session:
        person, step = runner.session
        if step.form and key == form_key(person, step):
            _take(runner, person, step, "screen", person.language, ratings, choices)
            return
        # A page that lost the reply sends the same again.
        for given in person.answers:
            same = (given.ratings, given.choices) == (ratings, choices)
            if same and key == _key(person.code, given.step, given.attempt):
                return
    raise CohelmError("That form is no longer open.")


def answer_on_paper(
    runner: Runner,
    code: str,
    step: str,
    ratings: Mapping[str, int],
    choices: Mapping[str, str],
    language: str | None = None,
    reason: str | None = None,
) -> None:
    person, placed = runner.person(code), runner.study.steps.get(step)
    if not (placed and placed.form and person.has_reached(step)):
        raise CohelmError(f"{step!r} is no form that {code} has come to.")
    if language and language not in runner.study.languages:
        raise CohelmError(f"The study is worded in {', '.join(runner.study.languages)} only.")
    if person.has_answered(step, placed.block) and not reason:
        raise CohelmError(f"{code} has answered {step}. To correct the answers, give a reason.")
    _take(runner, person, placed, "paper", language or person.language, ratings, choices, reason)


def _key(code: str, step: str, attempt: int | None) -> str:
    return f"{code}/{step}/{attempt or 0}"


def _take(
    runner: Runner,
    person: Participant,
    step: PlacedStep,
    source: Literal["screen", "paper"],
    language: str | None,
    ratings: Mapping[str, int],
    choices: Mapping[str, str],
    reason: str | None = None,
) -> None:
    assert step.form
    assert language
    runner.study.forms[step.form].check(ratings, choices)
    runner.record(
        Answered(
            participant=person.code,
            step=step.id,
            language=language,
            ratings=dict(ratings),
            choices=dict(choices),
            source=source,
            attempt=person.attempt_behind(step.block),
            reason=reason,
        )
    )
