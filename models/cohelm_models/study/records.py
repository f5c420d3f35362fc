"""What is known of each participant."""

from typing import Literal

from pydantic import BaseModel, Field

from cohelm_models.journal import Baseline
from cohelm_models.study.log import Outcome, Traces, Verified

Standing = Literal["active", "finished", "excluded", "withdrawn"]


class Run(BaseModel):
    id: str
    step: str
    block: int | None = Field(description="From 1; null outside the blocks.")
    number: int = Field(description="From 1, among the tries at this step.")
    file: str = Field(description="Its XDF, from the data folder.")
    started_at: str
    outcome: Outcome | Literal["running"] = "running"
    reason: str | None = None


class RestRun(Run):
    baseline: Baseline | None = None
    used: bool = Field(default=False, description="Whether a mission was read against it.")


class Attempt(Run):
    """A mission; `id` is the mission's. One outside the blocks is practice, and never counts."""

    condition: str | None
    baseline: str | None = Field(description="The id of the rest that it used.")
    without: tuple[str, ...]
    end: str | None = None
    windows: int = 0
    score: float = 0.0
    simulated: bool = False
    counts: bool = Field(default=False, description="By the study's rule, within its block.")


class Answer(BaseModel):
    step: str
    form: str
    block: int | None
    attempt: int | None = Field(description="The `number` of the mission that it is about.")
    version: str
    language: str
    source: Literal["screen", "paper"]
    opened_at: str | None = Field(description="Null for paper.")
    answered_at: str
    ratings: dict[str, int] = Field(description="As given: not reversed.")
    choices: dict[str, str]
    scores: dict[str, float]
    counts: bool = Field(default=False, description="Not corrected, and of an attempt that counts.")


class Deviation(BaseModel):
    at: str
    participant: str | None
    step: str | None
    kind: str
    text: str


class Participant(BaseModel):
    code: str
    standing: Standing = "active"
    pilot: bool = Field(description="Outside the schedule.")
    simulated: bool = Field(description="Whether the person, or any stream of theirs, was.")
    slot: int | None
    row: int | None = Field(description="Of the Williams square, from 0.")
    replaces: str | None = None
    language: str | None = None
    conditions: tuple[str, ...] = Field(default=(), description="Block by block.")
    enrolled_at: str | None = None
    consent_version: str | None = None
    consented_at: str | None = None
    exclusion: str | None = None
    step: str | None = Field(default=None, description="The current one, while active.")
    step_since: str | None = None
    passed: dict[str, Literal["done", "skipped"]] = {}
    moves: int = Field(default=0, description="How often the session's state has changed.")
    baseline: str | None = Field(default=None, description="The accepted rest.")
    latest: RestRun | Attempt | None = Field(default=None, exclude=True)
    """The last try at the current step, since the session came to it."""
    rests: list[RestRun] = []
    attempts: list[Attempt] = []
    answers: list[Answer] = []
    verified: Verified | None = None
    backups: set[str] = Field(default=set(), exclude=True)
    left: Traces | None = Field(default=None, exclude=True)

    @property
    def running(self) -> RestRun | Attempt | None:
        return self.latest if self.latest and self.latest.outcome == "running" else None

    @property
    def is_analysed(self) -> bool:
        return not self.pilot and self.standing in ("active", "finished")

    def attempts_in(self, block: int | None) -> list[Attempt]:
        return [attempt for attempt in self.attempts if block and attempt.block == block]

    def rest_named(self, rest_id: str | None) -> RestRun | None:
        return next((rest for rest in self.rests if rest.id == rest_id), None)
