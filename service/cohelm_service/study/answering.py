"""Taking a form's answers, from the participant's screen or from paper."""

from collections.abc import Mapping
from typing import Literal

from cohelm_models.errors import CohelmError
from cohelm_models.study.definition import PlacedStep
from cohelm_models.study.log import Answered
from cohelm_models.study.records import Participant
from cohelm_service.study.runner import Runner


def form_key(person: Participant, step: PlacedStep) -> str:
    return f"{person.code}/{step.id}/{person.attempt_behind(step.block) or 0}"


def answer_on_screen(
    runner: Runner, key: str, ratings: Mapping[str, int], choices: Mapping[str, str]
) -> None:
    if runner.session:
        person, step = runner.session
        if step.form and key == form_key(person, step):
            attempt = person.attempts_asked_about(step)[-1]
            _take(runner, person, step, attempt, "screen", person.language, ratings, choices)
            return
        # A page that lost the reply sends the same again.
        for given in person.answers:
            same = (given.ratings, given.choices) == (ratings, choices)
            if same and key.startswith(f"{person.code}/{given.step}/"):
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
    attempt: int | None = None,
) -> None:
    person, placed = runner.person(code), runner.study.steps.get(step)
    if not (placed and placed.form and person.has_reached(step)):
        raise CohelmError(f"{step!r} is no form that {code} has come to.")
    if language and language not in runner.study.languages:
        raise CohelmError(f"The study is worded in {', '.join(runner.study.languages)} only.")
    attempts = person.attempts_asked_about(placed)
    if (attempt := attempt or attempts[-1]) not in attempts:
        raise CohelmError(f"{step} can only be about the attempt that counts, or the latest.")
    if person.has_answered(step, attempt) and not reason:
        raise CohelmError(f"{code} has answered {step}. To correct the answers, give a reason.")
    language = language or person.language
    _take(runner, person, placed, attempt, "paper", language, ratings, choices, reason)


def _take(
    runner: Runner,
    person: Participant,
    step: PlacedStep,
    attempt: int | None,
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
            attempt=attempt,
            reason=reason,
        )
    )
