"""The bodies of requests, and the replies that exist only for the API."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from cohelm_models.journal import Acknowledged, Decided

ParticipantCode = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,31}$")]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @field_validator("*", mode="before")
    @classmethod
    def _take_whole_floats(cls, value: object) -> object:
        """To JSON, 3.0 is an integer."""
        if isinstance(value, dict):
            return {key: cls._take_whole_floats(each) for key, each in value.items()}
        return int(value) if isinstance(value, float) and value.is_integer() else value


class BaselineRequest(Request):
    participant: ParticipantCode | None = None


class StartRequest(Request):
    policy: str | None = Field(
        default=None, description="By default `selected`; `random` with no bundle."
    )
    bundle: str | None = Field(
        default=None, description="A name from /api/bundles; by default the daemon's."
    )
    participant: ParticipantCode | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**32, description="By default a fresh one.")
    without: list[str] = Field(default=[], description="Any of the task's sensors.")
    carry_over: bool = Field(
        default=False,
        description="Start from what the participant's last whole mission learned of them.",
    )


class OverrideRequest(Request):
    action: str


class AnswerRequest(Request):
    mission: str
    window: int = Field(description="As in the question.")
    answer: str = Field(description="One of its options.")


class BundleListing(BaseModel):
    name: str
    default: bool
    fault: str | None = Field(
        default=None, description="Why it cannot control a mission, if it cannot."
    )
    hash: str | None = None
    simulated: bool = False
    selected: str | None = None
    policies: list[str] = []
    features: list[str] = []


class Bundles(BaseModel):
    bundles: list[BundleListing]
    policies_without_bundle: list[str]


class AcknowledgedDecision(Decided):
    acknowledgement: Acknowledged | None


class Problem(BaseModel):
    detail: str
