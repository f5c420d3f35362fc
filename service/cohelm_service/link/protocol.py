"""The messages of the game link, as docs/game-link.md specifies them: one JSON object a frame."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

PROTOCOL = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5577"
HEARTBEAT_S = 1.0
QUIET_AFTER_S = 3.0
MAX_MESSAGE_BYTES = 65_536
_LOCAL_PAGE = r"^http://(127\.0\.0\.1|localhost):[0-9]{1,5}/[A-Za-z0-9_./?#&=-]*$"

Phase = Literal["idle", "rest", "mission"]


class _Message(BaseModel):
    # Unknown keys are ignored, so that either side can gain some without a new version.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    protocol: int = PROTOCOL


class _FromGame(_Message):
    sent_s: float | None = None
    """The game's own monotonic clock, which the controller only ever echoes."""


class Hello(_FromGame):
    type: Literal["hello"] = "hello"
    game: str = Field(default="", max_length=100)
    page: str | None = Field(default=None, pattern=_LOCAL_PAGE, max_length=300)
    """Where a browser on the controller's machine shows the game, if one can."""


class GameHeartbeat(_FromGame):
    type: Literal["heartbeat"] = "heartbeat"


class Ack(_FromGame):
    type: Literal["ack"] = "ack"
    mission: str | None = None
    seq: int
    applied: dict[str, str]
    elapsed_s: float | None = None


class End(_FromGame):
    type: Literal["end"] = "end"
    mission: str
    cause: str
    score: float
    elapsed_s: float | None = None


class _FromController(_Message):
    echo_s: float | None = None
    """The last `sent_s` heard. By its own clock, the game can tell how old this message is."""


class Command(_FromController):
    """The whole state that the controller wants. A newer one replaces it entirely."""

    type: Literal["command"] = "command"
    controller: str
    seq: int
    phase: Phase
    mission: str | None
    """Names the rest or the mission; None while idle."""
    window: int | None
    """The last window that has closed."""
    settings: dict[str, str]
    duration_s: float | None = None
    """Of the rest or the mission, where it may not be the task's. The controller ends it."""


class ControllerHeartbeat(_FromController):
    type: Literal["heartbeat"] = "heartbeat"


class Refusal(_FromController):
    type: Literal["error"] = "error"
    message: str


GameMessage = Hello | GameHeartbeat | Ack | End
ControllerMessage = Command | ControllerHeartbeat | Refusal
GAME_MESSAGE: TypeAdapter[GameMessage] = TypeAdapter(
    Annotated[GameMessage, Field(discriminator="type")]
)
CONTROLLER_MESSAGE: TypeAdapter[ControllerMessage] = TypeAdapter(
    Annotated[ControllerMessage, Field(discriminator="type")]
)
