"""The study's log: one JSON object a line, only ever added to, except by a withdrawal."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.journal import Baseline, BundleReference
from cohelm_models.meta.supervision import Supervision
from cohelm_models.study.definition import Study

LOG_FILE = "study-log.jsonl"
STUDY_FILE = "study.toml"
DERIVED_MARK = ".cohelm-derived"
"""A folder that holds this file can be made again from the data, and a withdrawal erases it."""

Outcome = Literal["complete", "aborted", "interrupted", "unusable"]
Remark = Literal["note", "override", "check-overruled", "without"]


class _Logged(BaseModel):
    model_config = ConfigDict(frozen=True)

    at: str = ""
    """UTC, in ISO 8601. The log sets it."""


class Frozen(_Logged):
    """All that must not change unnoticed. Any after the first is an amendment."""

    event: Literal["frozen"] = "frozen"
    format: Literal[1] = 1
    id: str
    study: Study
    bundle: BundleReference | None
    task_hash: str
    supervision: Supervision | None = None
    """The lab file's, if the study runs the policy that it governs."""
    cohelm_version: str
    simulated: bool = False
    changed: tuple[str, ...] = ()
    reason: str | None = None


class Unblinded(_Logged):
    event: Literal["unblinded"] = "unblinded"
    reason: str


class Reblinded(_Logged):
    event: Literal["reblinded"] = "reblinded"


class Personal(_Logged):
    participant: str


class Enrolled(Personal):
    event: Literal["enrolled"] = "enrolled"
    language: str
    slot: int | None
    """Their place in the schedule. A pilot has none."""
    conditions: tuple[str, ...]
    replaces: str | None = None


class Passed(Personal):
    event: Literal["passed"] = "passed"
    step: str
    baseline: str | None = None
    """At a rest, the one that was accepted."""


class Skipped(Personal):
    event: Literal["skipped"] = "skipped"
    step: str
    reason: str


class Redone(Personal):
    event: Literal["redone"] = "redone"
    step: str
    back_to: str
    reason: str


class Launched(Personal):
    """Logged before the recording exists, so that no file is ever without an owner."""

    event: Literal["launched"] = "launched"
    step: str
    id: str
    file: str
    baseline: str | None = None
    without: tuple[str, ...] = ()


class Refused(Personal):
    """What was launched last never started."""

    event: Literal["refused"] = "refused"


class Concluded(Personal):
    """What was launched last is over."""

    event: Literal["concluded"] = "concluded"
    outcome: Outcome
    reason: str | None = None
    baseline: Baseline | None = None
    end: str | None = None
    windows: int = 0
    score: float = 0.0
    simulated: bool = False


class Answered(Personal):
    event: Literal["answered"] = "answered"
    step: str
    language: str
    ratings: dict[str, int]
    choices: dict[str, str]
    source: Literal["screen", "paper"]
    attempt: int | None
    """In a block, the mission that it is about."""
    reason: str | None = None
    """For a correction."""


class Remarked(Personal):
    event: Literal["remarked"] = "remarked"
    kind: Remark
    step: str | None
    text: str


class Verified(Personal):
    event: Literal["verified"] = "verified"
    checksums: dict[str, str]
    """SHA-256, by file, as first taken."""
    damaged: tuple[str, ...] = ()
    """The files that no longer match."""
    backup: str | None
    """The folder to which a copy went, or may have."""
    backup_fault: str | None = None


class Excluded(Personal):
    event: Literal["excluded"] = "excluded"
    reason: str


class Traces(BaseModel):
    """What a withdrawal has yet to erase."""

    since: str
    files: tuple[str, ...] | None
    """Their recordings; None once the data folder is clean."""
    backups: tuple[str, ...]


class Withdrawn(Personal):
    """The stub, which takes the place of all else about this person."""

    event: Literal["withdrawn"] = "withdrawn"
    slot: int | None
    left: Traces | None = None
    to_see_to: tuple[str, ...] = ()
    """What the operator was told that cohelm cannot erase."""


Logged = (
    Frozen | Unblinded | Reblinded | Enrolled | Passed | Skipped | Redone | Launched | Refused
    | Concluded | Answered | Remarked | Verified | Excluded | Withdrawn
)  # fmt: skip
_LOGGED: TypeAdapter[Logged] = TypeAdapter(Annotated[Logged, Field(discriminator="event")])


def as_line(entry: Logged) -> bytes:
    return entry.model_dump_json().encode() + b"\n"


def read_log(path: Path) -> list[Logged]:
    """A last line that a crash cut short was never acted on, and is left out."""
    entries = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
        try:
            entries.append(_LOGGED.validate_json(line))
        except ValidationError as error:
            raise CohelmError(
                f"Line {number} of {path} is damaged, or a newer cohelm wrote it: "
                f"{describe_faults(error)[:200]}. Restore the file, or upgrade."
            ) from None
    return entries
