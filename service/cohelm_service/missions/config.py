"""A lab's configuration file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cohelm_models.declarations import Declaration
from cohelm_models.signals.devices import Device
from cohelm_models.signals.inputs import StreamChoice, roles
from cohelm_models.task import Screen, Task, firefighter_task
from cohelm_service.link.keys import KEY_PATTERN
from cohelm_service.link.protocol import DEFAULT_ADDRESS


class LabConfig(Declaration):
    format: Literal[1] = 1
    port: int = Field(default=8577, ge=0, le=65535)
    """For the console and the API. 0 takes any free port."""
    link: str = DEFAULT_ADDRESS
    allowed_games: tuple[Annotated[str, Field(pattern=KEY_PATTERN)], ...] = ()
    """Public keys. With any, the link is encrypted and closed to all others."""
    publish_decisions: bool = False
    """Off by default, since other hosts can reach an LSL outlet whatever its scope."""
    screen: Screen | None = None
    streams: dict[str, StreamChoice] = Field(default_factory=dict)
    devices: tuple[Device, ...] = ()

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        known = roles(self.task)
        if unknown := sorted(set(self.streams) - set(known)):
            raise ValueError(f"[streams.{unknown[0]}] is none of {', '.join(known)}")
        return self

    @property
    def task(self) -> Task:
        task = firefighter_task()
        return task.model_copy(update={"screen": self.screen}) if self.screen else task
