"""What is known of each participant."""

from typing import Literal

from pydantic import BaseModel, Field

from cohelm_models.journal import Baseline
from cohelm_models.study.definition import PlacedStep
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
    tries: list[RestRun | Attempt] = Field(default=[], exclude=True)
    """At the current step, since the session last came to it."""
    rests: list[RestRun] = []
    attempts: list[Attempt] = []
    answers: list[Answer] = []
    verified: Verified | None = None
    backups: set[str] = Field(default=set(), exclude=True)
    to_see_to: tuple[str, ...] = Field(default=(), description="What a withdrawal did not reach.")
    left: Traces | None = Field(default=None, exclude=True)

    @property
    def running(self) -> RestRun | Attempt | None:
        return self.tries[-1] if self.tries and self.tries[-1].outcome == "running" else None

    @property
    def runs(self) -> list[RestRun | Attempt]:
        """Oldest first."""
        runs: list[RestRun | Attempt] = [*self.rests, *self.attempts]
        return sorted(runs, key=lambda run: run.started_at)

    @property
    def usable_rests(self) -> list[RestRun]:
        """Those of the current step."""
        return [run for run in self.tries if isinstance(run, RestRun) and run.outcome == "complete"]

    @property
    def turn(self) -> str:
        """Names the session's present state, which never comes again."""
        return f"{self.code}/{self.step}/{self.moves}"

    @property
    def is_analysed(self) -> bool:
        return not self.pilot and self.standing in ("active", "finished")

    def attempts_in(self, block: int | None) -> list[Attempt]:
        return [attempt for attempt in self.attempts if block and attempt.block == block]

    def attempt_behind(self, block: int | None) -> int | None:
        """The number of the mission that a form of this block asks about: the latest."""
        return next((attempt.number for attempt in reversed(self.attempts_in(block))), None)

    def attempts_asked_about(self, step: PlacedStep) -> list[int | None]:
        """Those that a form can be answered for: the one that counts, and last the latest."""
        if step.before_mission:
            return [None]
        counted = [each.number for each in self.attempts_in(step.block) if each.counts]
        return list(dict.fromkeys([*counted, self.attempt_behind(step.block)]))

    def tries_at(self, step: str) -> int:
        return sum(run.step == step for run in (*self.rests, *self.attempts))

    def has_reached(self, step: str) -> bool:
        return step == self.step or step in self.passed

    def has_answered(self, step: str, attempt: int | None) -> bool:
        return any((answer.step, answer.attempt) == (step, attempt) for answer in self.answers)

    def has_counted_answer(self, step: str) -> bool:
        return any(answer.step == step and answer.counts for answer in self.answers)

    def rest_named(self, rest_id: str | None) -> RestRun | None:
        return next((rest for rest in self.rests if rest.id == rest_id), None)
