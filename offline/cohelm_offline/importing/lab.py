"""What a lab's configuration says about how to read its recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cohelm_models.signals.devices import Device
from cohelm_models.signals.inputs import StreamChoice
from cohelm_models.task import Task, firefighter_task


@dataclass(frozen=True)
class Lab:
    """A mission that cohelm recorded carries all this itself, and is read by its own.

    Only the code of a lab's own meters is never in a recording: see `register_meter`.
    """

    task: Task = field(default_factory=firefighter_task)
    """With the lab's screen."""
    devices: Sequence[Device] = ()
    streams: Mapping[str, StreamChoice] = field(default_factory=dict)
    """By role."""
    remeasure: bool = False
    """Whether cohelm's own recordings, too, are measured by this task's features and meters."""
