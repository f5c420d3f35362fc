"""The bridge's configuration file."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, field_validator

from cohelm_models.errors import CohelmError
from cohelm_models.formats.declarations import Declaration
from cohelm_models.formats.respelling import Usually
from cohelm_models.task import firefighter_task
from cohelm_service.link.keys import check_keyed
from cohelm_service.link.protocol import DEFAULT_ADDRESS

HOST = "127.0.0.1"
"""The game's links have no authentication, so they stay on this machine."""

_Port = Annotated[int, Field(strict=True, ge=0, le=65535)]
_Int8 = Annotated[int, Field(strict=True, ge=-128, le=127)]


class Actions(Declaration):
    """How the game takes actions. The original's table and port are unpublished: no defaults."""

    codes: dict[Annotated[str, Usually(lambda: firefighter_task().actions)], _Int8]
    port: Annotated[_Port, Field(ge=1)] | None = None
    """Where the game listens. Without it, the codes go to LSL alone."""

    @field_validator("codes")
    @classmethod
    def _check_table(cls, codes: dict[str, int]) -> dict[str, int]:
        actions = firefighter_task().actions
        if unknown := [name for name in codes if name not in actions]:
            raise ValueError(f"{unknown[0]} is none of {', '.join(actions)}")
        if missing := [name for name in actions if name not in codes]:
            raise ValueError(f"there is no code for {', '.join(missing)}")
        if shared := [name for name in codes if list(codes.values()).count(codes[name]) > 1]:
            raise ValueError(f"each action needs a code of its own, unlike {', '.join(shared)}")
        return codes


class BridgeConfig(Declaration):
    format: Literal[1] = 1
    message_port: _Port = 1337
    marker_port: _Port = 1338
    """For both, 0 takes any free port."""
    link: str = DEFAULT_ADDRESS
    quit_after_s: PositiveFloat = 30.0
    """A game that is silent for this long in a mission has been left by its player."""
    actions: Actions | None = None
    """Without it, the bridge only listens."""

    @field_validator("link")
    @classmethod
    def _check_link(cls, link: str) -> str:
        try:
            check_keyed(link)
        except CohelmError as error:
            raise ValueError(str(error)) from None
        return link
