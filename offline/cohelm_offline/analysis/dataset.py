"""A study's data as tidy tables, and who among its participants is analysed."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Answered, Asked, Decided, Entry, Started
from cohelm_models.study.reading import read_study
from cohelm_models.study.records import Answer, Attempt, Participant
from cohelm_models.task import Task

EXPIRED = "expired"
"""Stands for the answer to a question that got none."""

Row: TypeAlias = dict[str, Any]
_Entry = TypeVar("_Entry", bound=Entry)


class Dataset:
    """Every table holds everybody. Its `analysed` column marks the rows that the analysis uses."""

    def __init__(self, folder: Path) -> None:
        self.stored = read_study(folder)
        self.study = self.stored.study
        self.stored.check_unblinded()
        self.people = list(self.stored.participants.values())
        self.attempts = [(person, each) for person in self.people for each in person.attempts]
        self.journals = {each.id: self.stored.journal(each.id) for _, each in self.attempts}
        self.starts = {start.mission: start for start in self.entries(Started, self.journals)}
        if not self.starts:
            raise CohelmError(f"The study in {folder} has no mission yet.")
        self.task: Task = list(self.starts.values())[-1].task
        self.simulated = all(
            person.simulated for person, each in self.attempts if each.outcome == "complete"
        ) and any(person.simulated for person in self.people)
        """Whether the whole study is."""
        self.mark = "Simulated" if self.simulated else "Pilot" * self.study.pilot
        """What every result must be labelled as, if anything."""
        self.left_out = {who.code: why for who in self.people if (why := self._why_left_out(who))}
        """Why, by code. Never in the operator's words, so that it can be shared."""
        self.analysed = [person for person in self.people if person.code not in self.left_out]
        self.counted = [(who, each) for who, each in self.attempts if self._counts(who, each)]

    def entries(self, kind: type[_Entry], missions: Iterable[str]) -> Iterator[_Entry]:
        return (each for name in missions for each in self.journals[name] if isinstance(each, kind))

    def _why_left_out(self, person: Participant) -> str | None:
        if person.standing in ("withdrawn", "excluded"):
            return person.standing
        if person.pilot:
            return "pilot"
        if person.simulated and not self.simulated:
            return "simulated"
        return None if any(each.counts for each in person.attempts) else "no complete mission"

    @cached_property
    def participants(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "participant": person.code,
                "standing": person.standing,
                "analysed": person.code not in self.left_out,
                "left_out": self.left_out.get(person.code),
                "exclusion": person.exclusion,
                "pilot": person.pilot or self.study.pilot,
                "simulated": person.simulated,
                "order": " ".join(person.conditions),
                "replaces": person.replaces,
                "language": person.language,
                "consent_version": person.consent_version,
                "enrolled_at": person.enrolled_at,
            }
            for person in self.people
        )

    @cached_property
    def missions(self) -> pd.DataFrame:
        return pd.DataFrame(self._mission(*pair) for pair in self.attempts)

    @cached_property
    def windows(self) -> pd.DataFrame:
        """Also a window table: no column of figures but the features could pass for one."""
        known = ["participant", "mission", "condition", "window", *self.task.settings]
        numbers = dict.fromkeys([*self.task.features, "evidence", "belief"], float)
        rest = ["action", "chosen_by", "missing", "doubted", "end", "analysed", "simulated"]
        rows = [
            {
                **decision.features,
                **decision.applied,
                **common,
                "window": decision.window,
                "evidence": decision.evidence,
                "belief": decision.belief,
                "action": decision.action,
                "chosen_by": decision.chosen_by,
                "missing": " ".join(decision.missing),
                "doubted": " ".join(decision.doubted),
            }
            for person, attempt in self.attempts
            for common in [self._common(person, attempt)]
            for decision in self.entries(Decided, [attempt.id])
        ]
        table = pd.DataFrame(rows, columns=[*known, *numbers, *rest]).astype(numbers)
        return self._with_questions(table)

    def _with_questions(self, windows: pd.DataFrame) -> pd.DataFrame:
        kinds = {(e.mission, e.window): e.question.kind for e in self.entries(Asked, self.journals)}
        answers = {(e.mission, e.window): e.answer for e in self.entries(Answered, self.journals)}
        keys = list(zip(windows["mission"], windows["window"], strict=True))
        if not kinds:
            return windows
        return windows.assign(
            question=pd.array([kinds.get(key) for key in keys], dtype=object),
            answer=pd.array(
                [answers.get(key, EXPIRED) if key in kinds else None for key in keys], dtype=object
            ),
        )

    @cached_property
    def answers(self) -> pd.DataFrame:
        """One row for each rating, each choice between two items, and each score."""
        rows = [
            about | {"kind": kind, "item": item, field: value}
            for person in self.people
            for answer in person.answers
            for about in [self._about(person, answer)]
            for kind, field, given in (
                ("rating", "value", answer.ratings),
                ("choice", "choice", answer.choices),
                ("score", "value", answer.scores),
            )
            for item, value in given.items()
        ]
        titles = (
            "participant step block condition mission form version language source answered_at "
            "answering_s kind item value choice analysed simulated"
        )
        return pd.DataFrame(rows, columns=titles.split()).astype({"value": float, "analysed": bool})

    @cached_property
    def deviations(self) -> pd.DataFrame:
        rows = [deviation.model_dump() for deviation in self.stored.deviations]
        return pd.DataFrame(rows, columns=["at", "participant", "step", "kind", "text"])

    def _counts(self, person: Participant, record: Attempt | Answer) -> bool:
        return record.counts and person.code not in self.left_out

    def _common(self, person: Participant, attempt: Attempt) -> Row:
        return {
            "participant": person.code,
            "mission": attempt.id,
            "condition": attempt.condition,
            "end": attempt.end if attempt.outcome == "complete" else None,
            "analysed": self._counts(person, attempt),
            "simulated": person.simulated,
        }

    def _mission(self, person: Participant, attempt: Attempt) -> Row:
        start = self.starts.get(attempt.id)
        return self._common(person, attempt) | {
            "step": attempt.step,
            "block": attempt.block,
            "attempt": attempt.number,
            "policy": start and start.policy,
            "outcome": attempt.outcome,
            "reason": attempt.reason,
            "windows": attempt.windows,
            "score": attempt.score if attempt.end else None,
            "without": " ".join(attempt.without),
            "rest": attempt.baseline,
            "carried_from": start and start.carried_over and start.carried_over.mission,
            "started_at": attempt.started_at,
            "recording": attempt.file,
            "bundle_hash": start and start.bundle and start.bundle.hash,
            "study_hash": start and start.study and start.study.hash,
            "cohelm_version": start and start.cohelm_version,
        }

    def _about(self, person: Participant, answer: Answer) -> Row:
        attempts = person.attempts_in(answer.block)
        opened, answered = answer.opened_at, datetime.fromisoformat(answer.answered_at)
        return answer.model_dump(exclude={"ratings", "choices", "scores"}) | {
            "participant": person.code,
            "condition": person.conditions[answer.block - 1] if answer.block else None,
            "mission": next((each.id for each in attempts if each.number == answer.attempt), None),
            "answering_s": opened and (answered - datetime.fromisoformat(opened)).total_seconds(),
            "analysed": self._counts(person, answer),
            "simulated": person.simulated,
        }
