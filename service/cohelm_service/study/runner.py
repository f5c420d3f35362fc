"""Taking participants through a study, one logged move at a time."""

from collections.abc import Sequence
from functools import partial

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Stepped
from cohelm_models.study import log
from cohelm_models.study.definition import PlacedStep, Study
from cohelm_models.study.records import Participant
from cohelm_models.study.schedule import order_of
from cohelm_models.study.state import StudyState
from cohelm_service.missions.bundles import NamedBundle
from cohelm_service.study import launching
from cohelm_service.study.data_check import data_check, verify_data
from cohelm_service.study.logbook import Logbook
from cohelm_service.study.offers import Offers, offers_at, redo_target
from cohelm_service.study.rig import Rig
from cohelm_service.study.view_models import Verb


class UnknownNameError(CohelmError):
    """No participant or form is called so."""


class Runner:
    """For one thread at a time. All that it knows is in the log, so a crash loses nothing."""

    def __init__(self, logbook: Logbook, rig: Rig, named_bundle: NamedBundle | None = None) -> None:
        self.logbook = logbook
        self.rig = rig
        self.named_bundle = named_bundle

    @property
    def state(self) -> StudyState:
        return self.logbook.state

    @property
    def study(self) -> Study:
        return self.state.study

    @property
    def session(self) -> tuple[Participant, PlacedStep] | None:
        person = self.state.active
        return (person, self.study.steps[person.step]) if person and person.step else None

    def person(self, code: str, erased_too: bool = False) -> Participant:
        if not (person := self.state.participants.get(code)):
            raise UnknownNameError(f"No participant has the code {code!r}.")
        if person.standing == "withdrawn" and not erased_too:
            raise CohelmError(f"{code} has withdrawn, so nothing more is kept about them.")
        return person

    def record(self, entry: log.Logged) -> None:
        before = self._place
        self.logbook.add(entry)
        if (after := self._place) != before:
            if before:
                self.rig.mark(before.model_copy(update={"edge": "end"}))
            if after:
                self.rig.mark(after)

    def catch_up(self, abort_reason: str | None = None) -> None:
        """Log the end of a rest or a mission that is over."""
        if (person := self.state.active) and person.running and self.rig.progress() is None:
            self.record(
                launching.conclusion(self.rig.store, person.code, person.running, abort_reason)
            )

    def enrol(self, code: str, language: str | None = None, pilot: bool = False) -> None:
        state, languages = self.state, self.study.languages
        if state.active:
            raise CohelmError(f"{state.active.code} is in session. Finish it, or exclude them.")
        # Codes that differ only in case would share a folder on Windows.
        if code.lower() in map(str.lower, state.participants) or self.rig.store.knows(code):
            raise CohelmError(f"The code {code} has been used. Give another.")
        if language and language not in languages:
            raise CohelmError(f"The study is worded in {', '.join(languages)} only.")
        slot, replaces = (None, None) if pilot else state.free_slot()
        self.record(
            log.Enrolled(
                participant=code,
                language=language or languages[0],
                slot=slot,
                conditions=tuple(order_of(self.study, slot, code)),
                replaces=replaces,
            )
        )

    def exclude(self, code: str, reason: str) -> None:
        if (person := self.person(code)).standing == "excluded":
            raise CohelmError(f"{code} is already excluded.")
        if person.running:
            self.abort(reason)
        self.record(log.Excluded(participant=code, reason=reason))

    def abort(self, reason: str) -> None:
        self.rig.stop()
        self.catch_up(reason)

    def remark(self, person: Participant, kind: log.Remark, text: str) -> None:
        self.record(log.Remarked(participant=person.code, kind=kind, step=person.step, text=text))

    def offers(self, person: Participant, step: PlacedStep, without: Sequence[str] = ()) -> Offers:
        blockers = partial(self._blockers, person, step, (*self.study.without, *without))
        return offers_at(self.study, person, step, blockers)

    def command(
        self,
        expect: str,
        verb: Verb,
        reason: str | None = None,
        without: Sequence[str] = (),
        baseline: str | None = None,
    ) -> None:
        if not self.session or self.session[0].turn != expect:
            raise CohelmError("The session has moved on since then, so nothing was done.")
        person, step = self.session
        offers = self.offers(person, step, without)
        on_offer = {offer.verb: offer for offer in (offers.next, *offers.others) if offer}
        if not (offer := on_offer.get(verb)):
            raise CohelmError(f"At {step.id} you can {' or '.join(on_offer)}, but not {verb}.")
        if without and (verb, step.kind) != ("start", "mission"):
            raise CohelmError("Only the start of a mission can do without a sensor.")
        if not reason and (offer.blockers or offer.needs_reason or without):
            way_out = "Put that right, or give a reason." if offer.blockers else "Give a reason."
            raise CohelmError(" ".join([*offer.blockers, way_out]))
        self._carry_out(person, step, verb, reason or "", without, baseline)
        remark = partial(log.Remarked, participant=person.code, step=step.id)
        if offer.blockers:
            self.record(
                remark(kind="check-overruled", text=f"{reason} ({' '.join(offer.blockers)})")
            )
        if without:
            self.record(remark(kind="without", text=f"{', '.join(without)}: {reason}"))

    def verify(self, person: Participant) -> None:
        if self.state.active and self.state.active.running:
            raise CohelmError("Copying could disturb the recording. Wait until it is over.")
        self.record(verify_data(self.rig.folder, self.logbook, person))

    @property
    def _place(self) -> Stepped | None:
        if not self.session:
            return None
        person, step = self.session
        return Stepped(mission="", participant=person.code, step=step.id, edge="begin")

    def _blockers(self, person: Participant, step: PlacedStep, without: Sequence[str]) -> list[str]:
        if step.kind == "check":
            return data_check(self.rig, self.state.frozen, person).problems
        faults = self.rig.failed_checks(without)
        if step.kind == "mission":
            faults += launching.baseline_faults(self.rig.task, person, without)
        return faults

    def _carry_out(
        self,
        person: Participant,
        step: PlacedStep,
        verb: Verb,
        reason: str,
        without: Sequence[str],
        baseline: str | None,
    ) -> None:
        code = person.code
        match verb, step.kind:
            case "start" | "redo", "rest":
                self._launch(code, launching.rest_launch(self.rig, person, step))
            case "start", _:
                lacking = tuple(dict.fromkeys((*self.study.without, *without)))
                setting = self.rig, self.state.frozen, self.named_bundle
                self._launch(code, launching.mission_launch(*setting, person, step, lacking))
            case "next", "rest":
                usable = [rest.id for rest in person.usable_rests]
                if baseline and baseline not in usable:
                    raise CohelmError(f"Accept one of this step's baselines: {', '.join(usable)}.")
                self.record(
                    log.Passed(participant=code, step=step.id, baseline=baseline or usable[-1])
                )
            case "next", _:
                self.record(log.Passed(participant=code, step=step.id))
            case "skip", _:
                self.record(log.Skipped(participant=code, step=step.id, reason=reason))
            case "redo", _:
                back_to, why = redo_target(self.study, step), reason or "It did not finish."
                self.record(log.Redone(participant=code, step=step.id, back_to=back_to, reason=why))
            case "abort", _:
                self.abort(reason)
            case "verify", _:
                self.verify(person)

    def _launch(self, code: str, launch: launching.Launch) -> None:
        entry, start = launch
        self.record(entry)
        try:
            start()
        except (CohelmError, OSError):
            self.record(log.Refused(participant=code))
            raise
