"""The state that a study's log adds up to. The runner and every reader share this one fold."""

from collections.abc import Iterable
from itertools import count, dropwhile

from cohelm_models.study import log
from cohelm_models.study.definition import Study
from cohelm_models.study.records import Answer, Attempt, Deviation, Participant, RestRun
from cohelm_models.study.schedule import row_of


class StudyState:
    def __init__(self, entries: Iterable[log.Logged]) -> None:
        self.versions: list[log.Frozen] = []
        self.participants: dict[str, Participant] = {}
        """In the order of their enrolment."""
        self.deviations: list[Deviation] = []
        self._is_unblinded = False
        for entry in entries:
            self.apply(entry)

    @property
    def frozen(self) -> log.Frozen:
        return self.versions[-1]

    @property
    def study(self) -> Study:
        return self.frozen.study

    @property
    def blinded(self) -> bool:
        return self.study.blinded and not self._is_unblinded

    @property
    def active(self) -> Participant | None:
        """One person at a time is in session, so it can only be the last."""
        last = next(reversed(self.participants.values()), None)
        return last if last and last.standing == "active" else None

    def free_slot(self) -> tuple[int, str | None]:
        """The first place in the schedule that nobody holds, and who held it last."""
        holders = {person.slot: person for person in self.participants.values()}
        slot = next(at for at in count() if at not in holders or not holders[at].is_analysed)
        return slot, holders[slot].code if slot in holders else None

    def counted(self) -> list[tuple[Participant, Attempt]]:
        """The missions to analyse and to train on. Simulated people never mix with real ones."""
        people = [each for each in self.participants.values() if each.is_analysed and each.attempts]
        people = [person for person in people if not person.simulated] or people
        return [(person, each) for person in people for each in person.attempts if each.counts]

    def apply(self, entry: log.Logged) -> None:
        match entry:
            case log.Frozen():
                self.versions.append(entry)
                if entry.reason:
                    self._deviate(entry, "amendment", f"{', '.join(entry.changed)}: {entry.reason}")
                if person := self.active:
                    self._move_on(person, entry.at)
            case log.Unblinded():
                self._is_unblinded = True
                self._deviate(entry, "unblinding", entry.reason)
            case log.Reblinded():
                self._is_unblinded = False
                self._deviate(entry, "blinding", "The conditions are hidden again.")
            case log.Enrolled():
                person = self._admit(entry)
                person.language, person.conditions = entry.language, entry.conditions
                person.enrolled_at, person.replaces = entry.at, entry.replaces
                self._move_on(person, entry.at)
            case log.Withdrawn():
                person = self._admit(entry)
                person.standing, person.left = "withdrawn", entry.left
                person.to_see_to = entry.to_see_to
                progress = "is not yet all erased" if entry.left else "is erased"
                self._deviate(entry, "withdrawal", f"Their data {progress}.")
            case log.Remarked():
                self._deviate(entry, entry.kind, entry.text, entry.step)
            case _:
                person = self.participants[entry.participant]
                person.moves += 1
                self._advance(person, entry)

    def _admit(self, entry: log.Enrolled | log.Withdrawn) -> Participant:
        person = self.participants[entry.participant] = Participant(
            code=entry.participant,
            pilot=entry.slot is None,
            simulated=self.frozen.simulated,
            slot=entry.slot,
            row=None if entry.slot is None else row_of(self.study, entry.slot),
        )
        return person

    def _advance(self, person: Participant, entry: log.Logged) -> None:
        match entry:
            case log.Passed():
                if self.study.steps[entry.step].kind == "consent":
                    person.consent_version = self.study.consent_version
                    person.consented_at = entry.at
                person.baseline = entry.baseline or person.baseline
                person.passed[entry.step] = "done"
            case log.Skipped():
                if self.study.steps[entry.step].kind == "rest":
                    person.baseline = None
                person.passed[entry.step] = "skipped"
                self._deviate(entry, "skip", entry.reason, entry.step)
            case log.Redone():
                for step in dropwhile(lambda step: step != entry.back_to, self.study.steps):
                    person.passed.pop(step, None)
                person.tries = []
                self._deviate(entry, "redo", entry.reason, entry.step)
            case log.Launched():
                self._launch(person, entry)
            case log.Refused():
                (person.rests if isinstance(person.tries.pop(), RestRun) else person.attempts).pop()
            case log.Concluded():
                self._conclude(person, entry)
            case log.Answered():
                self._answer(person, entry)
            case log.Verified():
                person.verified = entry
                person.backups |= {entry.backup} if entry.backup else set()
            case log.Excluded():
                person.standing, person.exclusion = "excluded", entry.reason
                self._deviate(entry, "exclusion", entry.reason, person.step)
        self._move_on(person, entry.at)

    def _move_on(self, person: Participant, at: str) -> None:
        steps = self.study.steps if person.standing == "active" else ()
        step = next((step for step in steps if step not in person.passed), None)
        if step != person.step:
            person.step, person.step_since, person.tries = step, at, []
        if step is None and person.standing == "active":
            person.standing = "finished"

    def _launch(self, person: Participant, entry: log.Launched) -> None:
        step = self.study.steps[entry.step]
        run = dict(entry, block=step.block, started_at=entry.at)
        run["number"] = person.tries_at(step.id) + 1
        if step.kind == "rest":
            person.rests.append(RestRun.model_validate(run))
            person.tries.append(person.rests[-1])
        else:
            condition = person.conditions[step.block - 1] if step.block else None
            person.attempts.append(Attempt.model_validate(run | {"condition": condition}))
            person.tries.append(person.attempts[-1])

    def _conclude(self, person: Participant, entry: log.Concluded) -> None:
        run = person.tries[-1]
        if isinstance(run, RestRun) and person.usable_rests:
            self._deviate(entry, "repeat", "The rest was taken again.", run.step)
        run.outcome, run.reason = entry.outcome, entry.reason
        if entry.outcome != "complete":
            self._deviate(entry, entry.outcome, entry.reason or "", run.step)
        if isinstance(run, RestRun):
            run.baseline = entry.baseline
            return
        run.end, run.windows, run.score = entry.end, entry.windows, entry.score
        run.simulated = entry.simulated
        person.simulated |= entry.simulated
        if rest := person.rest_named(run.baseline):
            rest.used = True
        if entry.outcome == "complete":
            person.passed[run.step] = "done"
        self._recount(person)

    def _answer(self, person: Participant, entry: log.Answered) -> None:
        step = self.study.steps[entry.step]
        assert step.form
        form = self.study.forms[step.form]
        person.answers.append(
            Answer(
                **dict(entry),
                form=step.form,
                block=step.block,
                version=form.version,
                opened_at=person.step_since if entry.source == "screen" else None,
                answered_at=entry.at,
                scores=form.scores(entry.ratings, entry.choices),
            )
        )
        # Paper about an earlier attempt leaves the form open for the latest.
        if entry.source == "screen" or entry.attempt == person.attempts_asked_about(step)[-1]:
            person.passed[step.id] = "done"
        if entry.reason:
            self._deviate(entry, "correction", entry.reason, step.id)
        self._recount(person)

    def _recount(self, person: Participant) -> None:
        complete = [each for each in person.attempts if each.block and each.outcome == "complete"]
        last_wins = complete[::-1] if self.study.counts == "first-complete" else complete
        counted = {each.block: each for each in last_wins}
        for attempt in person.attempts:
            attempt.counts = counted.get(attempt.block) is attempt
        standing = {
            answer.step: answer
            for answer in person.answers
            if not answer.block or _goes_with(answer, counted.get(answer.block))
        }
        for answer in person.answers:
            answer.counts = standing.get(answer.step) is answer

    def _deviate(self, entry: log.Logged, kind: str, text: str, step: str | None = None) -> None:
        who = entry.participant if isinstance(entry, log.Personal) else None
        self.deviations.append(
            Deviation(at=entry.at, participant=who, step=step, kind=kind, text=text)
        )


def _goes_with(answer: Answer, attempt: Attempt | None) -> bool:
    if attempt is None:
        return False
    if answer.attempt is None:  # Its form comes before the mission, and paper is typed in late.
        return answer.source == "paper" or answer.answered_at <= attempt.started_at
    return answer.attempt == attempt.number
