"""A lab's configuration file."""

from functools import cached_property
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from cohelm_models.errors import CohelmError
from cohelm_models.formats.declarations import Declaration
from cohelm_models.formats.respelling import Usually
from cohelm_models.meta.supervision import Supervision
from cohelm_models.signals.devices import Device
from cohelm_models.signals.inputs import StreamChoice, roles
from cohelm_models.signals.registry import check_measures, load_meter
from cohelm_models.task import Screen, Task, firefighter_task
from cohelm_models.task.checks import BUILT_IN_SENSORS
from cohelm_service.addresses import LOOPBACK
from cohelm_service.link.keys import KEY_PATTERN
from cohelm_service.link.protocol import DEFAULT_ADDRESS

_Host = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=253)]


class LabConfig(Declaration):
    format: Literal[1] = 1
    task_file: Path | None = Field(default=None, alias="task")
    """By default Firefighter."""
    meters: tuple[str, ...] = ()
    """The lab's own code, as `file.py:Class`. Nothing but this file may point at any."""
    port: int = Field(default=8577, ge=0, le=65535)
    """For the console and the API. 0 takes any free port."""
    listen: str = LOOPBACK
    """An address of this machine, at which others get the participant's page and nothing else."""
    lsl_peers: tuple[_Host, ...] = Field(default=(), max_length=16)
    """The other machines on which to look for streams."""
    link: str = DEFAULT_ADDRESS
    allowed_games: tuple[Annotated[str, Field(pattern=KEY_PATTERN)], ...] = ()
    """Public keys. With any, the link is encrypted and closed to all others."""
    publish_decisions: bool = False
    """Off by default, since other hosts can reach an LSL outlet whatever its scope."""
    supervision: Supervision = Supervision()
    screen: Screen | None = None
    streams: dict[Annotated[str, Usually(lambda: BUILT_IN_SENSORS)], StreamChoice] = Field(
        default_factory=dict
    )
    devices: tuple[Device, ...] = ()

    @field_validator("listen")
    @classmethod
    def _check_address(cls, listen: str) -> str:
        return str(IPv4Address(listen))

    @field_validator("meters")
    @classmethod
    def _check_form(cls, meters: tuple[str, ...]) -> tuple[str, ...]:
        for meter in meters:
            file, _, class_name = meter.rpartition(":")
            if not (file.endswith(".py") and class_name.isidentifier()):
                raise ValueError(f"{meter!r} is not of the form file.py:Class")
        return meters

    @classmethod
    def read(cls, path: Path, task_file: Path | None = None) -> Self:
        """Also runs the meters' files. Paths start from this file; `task_file` replaces its own."""
        config = super().read(path)
        if task_file or config.task_file:
            task_file = task_file or path.parent / str(config.task_file)
            config = config.model_copy(update={"task_file": task_file})
        try:
            config._load_meters(path.parent)
            config._check_fit()
        except CohelmError as error:
            raise CohelmError(f"{path}: {error}") from error
        return config

    @cached_property
    def task(self) -> Task:
        task = Task.read(self.task_file) if self.task_file else firefighter_task()
        return task.model_copy(update={"screen": self.screen}) if self.screen else task

    def _load_meters(self, folder: Path) -> None:
        loaded: dict[tuple[str, int], str] = {}
        for meter in self.meters:
            file, _, class_name = meter.rpartition(":")
            kind = load_meter(folder / file, class_name)
            if (first := loaded.setdefault((kind.id, kind.version), meter)) != meter:
                raise CohelmError(f"{first} and {meter} are both {kind.id} version {kind.version}.")

    def _check_fit(self) -> None:
        known = roles(self.task)
        if unknown := sorted(set(self.streams) - set(known)):
            raise CohelmError(f"[streams.{unknown[0]}] is none of {', '.join(known)}")
        for device in self.devices:
            if device.is_own and device.signal not in self.task.meters:
                raise CohelmError(
                    f"{device.name} sends {device.signal}, and the task has no "
                    f"[meters.{device.signal}]."
                )
        check_measures(self.task)
