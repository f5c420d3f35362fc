"""Which of a data folder's missions are trained on, from the console or the command line."""

from collections.abc import Iterable
from typing import Protocol

from cohelm_models.study.records import Attempt, Participant
from cohelm_models.study.state import StudyState

STOPPED = "stopped"
INTERRUPTED = "interrupted"

Verdicts = dict[str, str | None]
"""By mission, oldest first: why it is left out, or None if it counts."""

_AMONG_REAL = "simulated, among real ones"


class Listed(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def windows(self) -> int: ...
    @property
    def end(self) -> str | None: ...
    @property
    def simulated(self) -> bool: ...


def judge_missions(missions: Iterable[Listed]) -> Verdicts:
    """With no study, whole missions count, and simulated players never mix with real ones."""
    flaws = [(each, _flaw(each)) for each in missions]
    has_real = any(not (flaw or each.simulated) for each, flaw in flaws)
    return {
        each.id: flaw or (_AMONG_REAL if has_real and each.simulated else None)
        for each, flaw in flaws
    }


def judge_attempts(state: StudyState) -> Verdicts:
    """The study's own rule, with reasons that tell nothing of the conditions."""
    counted = {attempt.id for _, attempt in state.counted()}
    return {
        attempt.id: None if attempt.id in counted else _why_not(person, attempt)
        for person in state.participants.values()
        for attempt in person.attempts
    }


def counted_in(verdicts: Verdicts) -> list[str]:
    return [mission for mission, why_not in verdicts.items() if not why_not]


def _flaw(mission: Listed) -> str | None:
    if mission.end in (None, STOPPED, INTERRUPTED):
        return mission.end or "unfinished"
    return None if mission.windows else "shorter than a window"


def _why_not(person: Participant, attempt: Attempt) -> str:
    if attempt.block is None:
        return "practice"
    if not person.is_analysed:
        return "pilot" if person.pilot else person.standing
    if attempt.outcome != "complete":
        return "unfinished" if attempt.outcome == "running" else attempt.outcome
    return _AMONG_REAL if attempt.counts else "played twice"
