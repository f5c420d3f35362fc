"""A study as the operator and the participant see it."""

from typing import Literal

from pydantic import BaseModel, Field

from cohelm_models.study.definition import Kind
from cohelm_models.study.forms import ShownForm
from cohelm_models.study.records import Attempt, Deviation, Participant, RestRun, Standing

Verb = Literal["next", "start", "abort", "redo", "skip", "verify"]
Stage = Literal["ready", "running", "review", "broken"]
ScreenName = Literal["waiting", "instructions", "rest", "mission", "form", "break", "done"]


class Offer(BaseModel):
    verb: Verb
    label: str
    needs_reason: bool = False
    blockers: list[str] = Field(default=[], description="With any, only a reason lets it through.")


class StepView(BaseModel):
    id: str
    kind: Kind
    title: str
    block: int | None
    duration_s: float | None
    form: str | None
    state: Literal["pending", "current", "done", "skipped"]
    tries: int


class Session(BaseModel):
    participant: str
    language: str
    pilot: bool
    steps: list[StepView]
    step: StepView
    stage: Stage
    instruction: str = Field(description="For the operator.")
    remaining_s: float | None
    expect: str = Field(description="Names this step in this state. Every command quotes it.")
    next: Offer | None = Field(description="Null while the session goes on by itself.")
    others: list[Offer]
    rests: list[RestRun] = Field(description="All of this person's so far, oldest first.")
    acceptable: list[str] = Field(description="The ids of those that `next` can accept now.")
    attempt: Attempt | None = Field(description="The running or broken one.")


class StudyView(BaseModel):
    title: str
    hash: str
    pilot: bool
    simulated: bool = Field(description="A rehearsal.")
    blinded: bool = Field(description="Now.")
    designed_blind: bool
    bundle: str | None
    consent_version: str
    languages: list[str]
    without: list[str] = Field(description="The sensors that the study does not use.")
    planned: int
    finished: int
    next_code: str
    backup: str | None
    session: Session | None


class Listing(BaseModel):
    code: str
    standing: Standing
    pilot: bool
    simulated: bool
    row: int | None
    replaces: str | None
    language: str | None
    conditions: tuple[str, ...] | None
    enrolled_at: str | None
    consent_version: str | None
    step: str | None
    steps_passed: int
    steps: int
    missions_counted: int
    erasure_pending: bool


class FormSlot(BaseModel):
    step: str
    form: str
    title: str
    block: int | None
    attempt: int | None = Field(description="The `number` of the mission that it is about.")
    reached: bool
    answered: bool


class Dossier(Participant):
    forms: list[FormSlot]
    deviations: list[Deviation]


class Row(BaseModel):
    row: int
    conditions: list[str] | None
    participants: list[str] = Field(description="Those who hold a place in it.")


class Schedule(BaseModel):
    order: Literal["williams", "random"]
    planned: int
    rows: list[Row]
    advice: str | None


class RecordingCheck(BaseModel):
    id: str
    step: str
    kind: Literal["rest", "mission"]
    number: int
    outcome: str
    counts: bool
    duration_s: float | None
    planned_s: float
    gaps: dict[str, int] = Field(description="Unmeasured windows, by sensor.")
    file: str
    found: bool
    bytes: int | None = Field(description="Null if the file is missing, or the study is blind.")
    sha256: str | None = Field(description="Null until verified.")


class DataCheck(BaseModel):
    participant: str
    recordings: list[RecordingCheck]
    missing_forms: list[str]
    verified_at: str | None
    backup: str | None
    backup_verified: bool
    problems: list[str]


class Erasure(BaseModel):
    participant: str
    erased: list[str] = Field(description="What was deleted, or had their rows taken out.")
    remaining: list[str] = Field(description="What the operator still has to see to, and why.")


class ParticipantView(BaseModel):
    screen: ScreenName
    language: str
    participant: str | None = None
    title: str
    text: str
    remaining_s: float | None = None
    form: ShownForm | None = None
    key: str | None = Field(default=None, description="Names this asking of the form.")
