"""What the operator may do now. A command is carried out only if it is on offer."""

from collections.abc import Callable
from typing import NamedTuple

from cohelm_models.study.definition import PlacedStep, Study
from cohelm_models.study.records import Participant
from cohelm_service.study.view_models import Offer, Stage


class Offers(NamedTuple):
    stage: Stage
    instruction: str
    next: Offer | None
    others: list[Offer]


Blockers = Callable[[], list[str]]
"""What stands in the way at this step. It is asked only where the answer matters."""


def offers_at(study: Study, person: Participant, step: PlacedStep, blockers: Blockers) -> Offers:
    if person.running:
        abort = Offer(verb="abort", label=f"Abort the {step.kind}", needs_reason=True)
        return Offers("running", f"The {step.kind} is running, and ends by itself.", None, [abort])
    if step.kind == "rest":
        return _at_rest(person, blockers)
    if step.kind == "mission":
        return _at_mission(study, person, step, blockers)
    if step.kind == "check":
        return _at_check(person, blockers)
    others = _block_redo(study, person, step)
    if step.kind == "form":
        instruction = "The participant is answering. For paper, skip and type it in later."
        return Offers("ready", instruction, None, [_skip(step.kind), *others])
    instruction, label = {
        "consent": (
            "Go through the information sheet and have the consent form signed.",
            f"Record consent (version {study.consent_version})",
        ),
        "briefing": ("Explain the task, and answer any question.", "Briefing done"),
        "sensors": ("Fit and calibrate the sensors until every check passes.", "Sensors ready"),
        "break": ("Offer the participant a break.", "End the break"),
    }[step.kind]
    blocked = blockers() if step.kind == "sensors" else []
    return Offers("ready", instruction, Offer(verb="next", label=label, blockers=blocked), others)


def redo_target(study: Study, step: PlacedStep) -> str:
    """A block's mission is tried again from its rest, so that it has a new baseline."""
    own = [each for each in study.steps.values() if step.block and each.block == step.block]
    lead_up = own[: next((at + 1 for at, each in enumerate(own) if each.kind == "mission"), 0)]
    rests = [each for each in lead_up if each.kind == "rest"]
    return (rests or lead_up or [step])[-1].id


def _block_redo(study: Study, person: Participant, step: PlacedStep) -> list[Offer]:
    attempts, label = person.attempts_in(step.block), "Redo this block"
    if study.counts == "first-complete" and any(attempt.counts for attempt in attempts):
        label += " (the complete mission still counts)"
    return [Offer(verb="redo", label=label, needs_reason=True)] if attempts else []


def _skip(kind: str) -> Offer:
    return Offer(verb="skip", label=f"Skip this {kind}", needs_reason=True)


def _at_rest(person: Participant, blockers: Blockers) -> Offers:
    if person.usable_rests:
        return Offers(
            "review",
            "Compare this baseline with the earlier ones. Accept it, or repeat the rest.",
            Offer(verb="next", label="Accept the baseline"),
            [Offer(verb="redo", label="Repeat the rest", blockers=blockers())],
        )
    start = Offer(verb="start", label="Start the rest", blockers=blockers())
    if person.tries:
        instruction = "That rest gave no baseline. Check the sensor, and start it again."
        return Offers("broken", instruction, start, [_skip("rest")])
    instruction = "Let the participant settle, then start the rest."
    return Offers("ready", instruction, start, [_skip("rest")])


def _at_mission(study: Study, person: Participant, step: PlacedStep, blockers: Blockers) -> Offers:
    if person.tries:
        instruction = "The mission did not finish. Its data is kept. Redo it, or go on without."
        redo = Offer(verb="redo", label="Redo the mission")
        return Offers("broken", instruction, redo, [_skip("mission")])
    others = [_skip("mission")]
    if redo_target(study, step) != step.id:
        others.append(Offer(verb="redo", label="Repeat the rest", needs_reason=True))
    start = Offer(verb="start", label="Start the mission", blockers=blockers())
    return Offers("ready", "Start when the participant is ready.", start, others)


def _at_check(person: Participant, blockers: Blockers) -> Offers:
    if not person.verified or person.verified.at < (person.step_since or ""):
        instruction = "Leave the sensors on until the data is confirmed."
        return Offers("ready", instruction, Offer(verb="verify", label="Check the data"), [])
    return Offers(
        "review",
        "Read the data check. Once it is confirmed, the sensors can come off.",
        Offer(verb="next", label="Confirm and finish", blockers=blockers()),
        [Offer(verb="verify", label="Check again")],
    )
