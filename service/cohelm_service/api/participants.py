"""The operator's endpoints about participants, and the two that a participant may use."""

from fastapi import APIRouter

from cohelm_models.errors import CohelmError
from cohelm_service.api.study_schemas import (
    EnrolRequest,
    NoteRequest,
    PaperAnswers,
    ReasonRequest,
    ScreenAnswers,
    WithdrawRequest,
)
from cohelm_service.study import views
from cohelm_service.study.answering import answer_on_paper, answer_on_screen
from cohelm_service.study.data_check import data_check
from cohelm_service.study.manager import StudyManager
from cohelm_service.study.view_models import (
    DataCheck,
    Dossier,
    Erasure,
    Listing,
    ParticipantView,
    StudyView,
)
from cohelm_service.study.withdrawing import withdraw


def roster_router(manager: StudyManager) -> APIRouter:
    router = APIRouter(prefix="/study/participants", tags=["study"])

    @router.get("")
    def participants() -> list[Listing]:
        """Everyone, in the order of their enrolment."""
        with manager.runner() as runner:
            return views.listings(runner)

    @router.post("")
    def enrol(request: EnrolRequest) -> StudyView:
        """Open a session at its consent step, in the first free place of the schedule."""
        with manager.runner() as runner:
            if runner.state.frozen.simulated:
                raise CohelmError("This is a rehearsal. Real people need another data folder.")
            runner.enrol(**request.model_dump())
            return views.study_view(runner)

    @router.get("/{code}")
    def participant(code: str) -> Dossier:
        """Their rests, missions, answers and deviations."""
        with manager.runner() as runner:
            return views.dossier(runner, code)

    @router.post("/{code}/notes")
    def note(code: str, request: NoteRequest) -> Dossier:
        """Add a note, with the time and the current step."""
        with manager.runner() as runner:
            runner.remark(runner.person(code), "note", request.text)
            return views.dossier(runner, code)

    @router.post("/{code}/answers")
    def type_in(code: str, request: PaperAnswers) -> Dossier:
        """Type in a form that was answered on paper."""
        with manager.runner() as runner:
            answer_on_paper(runner, code, **request.model_dump())
            return views.dossier(runner, code)

    @router.get("/{code}/check")
    def check(code: str) -> DataCheck:
        """Durations, gaps, missing forms, checksums and the backup."""
        with manager.runner() as runner:
            return data_check(runner.rig, runner.state.frozen, runner.person(code))

    @router.post("/{code}/verify")
    def verify(code: str) -> DataCheck:
        """Take the checksums, and make and verify the backup copy."""
        with manager.runner() as runner:
            runner.verify(runner.person(code))
            return data_check(runner.rig, runner.state.frozen, runner.person(code))

    @router.post("/{code}/exclude")
    def exclude(code: str, request: ReasonRequest) -> Dossier:
        """End their session, keep their data out of the analysis, and free their place."""
        with manager.runner() as runner:
            runner.exclude(code, request.reason)
            return views.dossier(runner, code)

    @router.post("/{code}/withdraw")
    def withdraw_consent(code: str, request: WithdrawRequest) -> Erasure:
        """Erase their data everywhere, for good, and free their place."""
        with manager.runner() as runner:
            if request.confirm != runner.person(code, erased_too=True).code:
                raise CohelmError(f"To erase {code} for good, give that code as `confirm`.")
            return withdraw(runner, code)

    return router


def own_screen_router(manager: StudyManager) -> APIRouter:
    router = APIRouter(prefix="/participant", tags=["participant"])

    @router.get("")
    def screen() -> ParticipantView:
        """What the participant should see now, in their language. It takes their token."""
        with manager.turn() as runner:
            manager.hear_page()
            return views.participant_view(runner)

    @router.post("/answers")
    def answer(request: ScreenAnswers) -> ParticipantView:
        """Answer the open form. Sending the same again does no harm."""
        with manager.runner() as runner:
            answer_on_screen(runner, **request.model_dump())
            return views.participant_view(runner)

    return router
