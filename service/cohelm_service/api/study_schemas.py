"""The bodies of the study's requests."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from cohelm_service.api.schemas import Request
from cohelm_service.study.view_models import Verb

Words = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\S", max_length=2000)]


class Template(BaseModel):
    name: str
    description: str
    needs_bundle: bool


class BeginRequest(Request):
    template: str
    title: Words | None = None
    bundle: str | None = Field(default=None, description="A name from /api/bundles.")
    participants: int | None = Field(default=None, ge=1, le=10_000)
    consent_version: Words | None = None
    pilot: bool | None = None
    blinded: bool | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**32, description="By default a fresh one.")
    longest_s: float | None = Field(
        default=None, ge=1, le=86_400, description="Shortens every step to this, for a dry run."
    )


class EnrolRequest(Request):
    code: str = Field(pattern=r"^[A-Za-z0-9]{1,32}$", description="Letters and digits; no name.")
    language: str | None = Field(default=None, description="By default the study's first.")
    pilot: bool = False


class CommandRequest(Request):
    expect: str = Field(description="The session's `expect`, as last seen.")
    verb: Verb
    reason: Words | None = None
    without: list[str] = Field(default=[], description="At a mission's start; needs a reason.")
    baseline: str | None = Field(default=None, description="To accept; by default the latest.")


class ReasonRequest(Request):
    reason: Words


class NoteRequest(Request):
    text: Words


class WithdrawRequest(Request):
    confirm: str = Field(description="The code again, since nothing can undo this.")


class _Answers(Request):
    ratings: dict[str, int]
    choices: dict[str, str] = Field(default={}, description="By pair, the id of the chosen item.")


class ScreenAnswers(_Answers):
    key: str


class PaperAnswers(_Answers):
    step: str
    attempt: int | None = Field(default=None, ge=1, description="By default its block's latest.")
    language: str | None = Field(default=None, description="By default the participant's.")
    reason: Words | None = Field(default=None, description="Needed to correct earlier answers.")


class ParticipantPage(BaseModel):
    url: str = Field(description="On this daemon, with the participant's token.")
    token: str
    open: bool = Field(description="Whether it has been heard from in the last few seconds.")
