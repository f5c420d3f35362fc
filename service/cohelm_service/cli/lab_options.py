"""`--config` and `--task`, for the commands that read recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cohelm_offline.importing.lab import Lab

LabFile = Annotated[
    Path | None,
    typer.Option(
        "--config", help="The lab's TOML file: its task, meters, screen, devices and streams."
    ),
]
TaskFile = Annotated[
    Path | None,
    typer.Option("--task", help="The task's TOML file; by default the lab's, or Firefighter."),
]


def read_lab(path: Path | None, task: Path | None = None) -> "Lab":
    from cohelm_offline.importing.lab import Lab
    from cohelm_service.missions.config import LabConfig

    config = LabConfig.read(path, task) if path else LabConfig(task=task)
    return Lab(config.task, config.devices, config.streams)
