"""Which streams a task can use, and for what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cohelm_models.formats.declarations import Declaration
from cohelm_models.signals.devices import Device, devices_of, recognise
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import GameStream, Task

_RAW_SIGNALS = ("ecg", "gaze")


@dataclass(frozen=True)
class Input:
    """A stream and the part it plays: a sensor's or one of the game's streams', by name."""

    role: str
    description: StreamDescription
    device: Device | None = None


class StreamChoice(Declaration):
    """A lab's choice among streams that could play the same role."""

    name: str | None = None
    source_id: str | None = None
    host: str | None = None

    def admits(self, description: StreamDescription) -> bool:
        wanted = self.model_dump(exclude_none=True)
        return all(getattr(description, key) == value for key, value in wanted.items())


def sensor_roles(task: Task) -> list[str]:
    return list(task.sensors)


def roles(task: Task) -> list[str]:
    return [*task.sensors, *(stream.name for stream in task.streams)]


def describe_game_stream(stream: GameStream, source_id: str = "") -> StreamDescription:
    return StreamDescription(
        stream.name,
        stream.type,
        len(stream.channels),
        rate_hz=0.0,
        channel_format="string" if stream.is_text else "float32",
        source_id=source_id,
        labels=tuple(channel.name for channel in stream.channels),
    )


def as_input(
    description: StreamDescription, task: Task, devices: Sequence[Device] = ()
) -> Input | None:
    """What the task can make of a stream, if anything."""
    layout = (description.name, description.channel_count, description.channel_format == "string")
    for stream in task.streams:
        if layout == (stream.name, len(stream.channels), stream.is_text):
            return Input(stream.name, description)
    device = recognise(description, [*devices, *devices_of(task)])
    if device and device.sensor in task.sensors:
        return Input(device.sensor, description, device)
    return None


def shortlist(
    role: str, found: Sequence[Input], choices: Mapping[str, StreamChoice]
) -> list[Input]:
    """The inputs for a role. More than one is ambiguous, and for the caller to refuse.

    A raw signal goes before the events that a device derives from it, as only the raw one can be
    checked for quality.
    """
    choice = choices.get(role, StreamChoice())
    fitting = [each for each in found if each.role == role and choice.admits(each.description)]
    raw = [each for each in fitting if each.device and each.device.signal in _RAW_SIGNALS]
    return raw or fitting


def describe_ambiguity(role: str, rivals: Sequence[Input]) -> str:
    listed = "; ".join(
        f"{each.name} (source_id {each.source_id!r}, host {each.host!r})"
        for each in (rival.description for rival in rivals)
    )
    return (
        f"{len(rivals)} streams could be the {role} stream: {listed}. Name one under "
        f"[streams.{role}] in the configuration."
    )
