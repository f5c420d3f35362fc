"""What a controller may ask of its operator during a mission, and what comes back."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from cohelm_models.formats.declarations import Declaration

PERSONAL, SUPERVISED = "personal", "supervised"
LEARNING_POLICIES = PERSONAL, SUPERVISED
"""The policies that follow the posterior models. The second also asks."""


class Supervision(Declaration):
    """The lab file's `[supervision]`. Costs are in the task's reward."""

    question_cost: float = Field(default=0.01, ge=0)
    steering_cost: float = Field(default=0.08, ge=0)
    steer_windows: int = Field(default=3, ge=1)
    """How long the operator is asked to steer. No more of one override counts as a lesson."""
    quiet_windows: int = Field(default=5, ge=0)
    """How many must pass after a question before the next."""
    trust: float = Field(default=0.75, gt=0.5, lt=1)
    """How often the operator is taken to pick the better of two values."""


class Question(BaseModel):
    """Open until the next window closes."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["which", "steer"]
    """Which value the setting should have next, or a request to take over for `windows`."""
    setting: str
    options: tuple[str, ...]
    leaning: str
    """The option that the controller has just taken."""
    windows: int
    gain: float
    """What an answer is expected to add to the reward."""
    risk: float
    """What going on unhelped is expected to lose."""


class Guidance(NamedTuple):
    """What the operator has given since the last window closed."""

    answer: str | None = None
    """One of the open question's options."""
    override: str | None = None
    """The action that is held in place of the policy's."""
