"""One stored mission, window by window."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from cohelm_models.journal import (
    Acknowledged,
    Answered,
    Asked,
    Decided,
    Ended,
    Entry,
    Expired,
    Incident,
    Overridden,
    Started,
)


class ReviewedWindow(BaseModel):
    window: int
    end_s: float = Field(description="On the mission's clock.")
    features: dict[str, float | None]
    measures: dict[str, float | None]
    missing: tuple[str, ...]
    doubted: tuple[str, ...]
    evidence: float | None
    observation: int | None
    belief: float | None
    applied: dict[str, str] | None = Field(description="In force for most of this window.")
    action: str | None = Field(description="Sent at its end, for the next window.")
    probability: float | None = Field(description="That the policy gave this action.")
    acknowledged: dict[str, str] | None = Field(description="The game's answer to it.")
    fallback: bool | None
    overridden: bool
    answer: str | None = Field(description="The operator's, which the action obeyed.")
    score: float | None


class Happening(BaseModel):
    window: int = Field(description="The one that was running, or that it tells of.")
    kind: Literal["incident", "override", "release", "question", "answer", "expiry", "end"]
    message: str


class Review(BaseModel):
    mission: str
    participant: str | None
    started_at: str
    policy: str | None
    window_s: float
    horizon: int
    without: tuple[str, ...]
    rest: dict[str, float] = Field(description="The baseline's levels.")
    end: str | None = Field(description="Null while it runs.")
    windows: list[ReviewedWindow]
    happenings: list[Happening]


def review_of(started: Started, journal: Sequence[Entry]) -> Review:
    # Reversed, so that the first answer to a command is the one that stays.
    answers = {each.seq: each.applied for each in journal[::-1] if isinstance(each, Acknowledged)}
    windows: list[ReviewedWindow] = []
    happenings: list[Happening] = []
    for entry in journal:
        running = windows[-1].window + 1 if windows else 0
        if isinstance(entry, Decided):
            added = {
                "end_s": (entry.window + 1) * started.task.window_s,
                "probability": entry.probability,
                "acknowledged": answers.get(entry.seq),
            }
            windows.append(ReviewedWindow.model_validate(dict(entry) | added))
        elif happening := _happening(entry, running):
            happenings.append(happening)
    return Review(
        mission=started.mission,
        participant=started.participant,
        started_at=started.started_at,
        policy=started.policy,
        window_s=started.task.window_s,
        horizon=started.windows or started.task.horizon,
        without=started.without,
        rest=started.rest,
        end=next((entry.cause for entry in journal if isinstance(entry, Ended)), None),
        windows=windows,
        happenings=happenings,
    )


def _happening(entry: Entry, window: int) -> Happening | None:
    match entry:
        case Incident():
            kind, message = "incident", entry.message
        case Overridden(action=str()):
            kind, message = "override", f"The operator held {entry.action}."
        case Overridden(lapsed=True):
            kind, message = "release", "The steering was over, and the policy took control back."
        case Overridden():
            kind, message = "release", "The operator handed control back."
        case Asked(question=asked) if asked.kind == "steer":
            kind, message = "question", f"The controller asked to be shown the {asked.setting}."
        case Asked(question=asked):
            kind, message = "question", f"The controller asked: {' or '.join(asked.options)}?"
        case Answered():
            kind, message = "answer", f"The operator answered {entry.answer}."
        case Expired():
            kind, message = "expiry", "The question expired unanswered."
        case Ended():
            kind, message = "end", f"End: {entry.cause}."
        case _:
            return None
    return Happening.model_validate({"window": window, "kind": kind, "message": message})
