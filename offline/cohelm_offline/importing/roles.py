"""Which of a recording's streams plays which role, and why the others play none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cohelm_models.errors import CohelmError
from cohelm_models.journal import StreamAttached
from cohelm_models.signals.devices import Device, recognise, why_unrecognised
from cohelm_models.signals.inputs import Input, as_input, describe_ambiguity, roles, shortlist
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_offline.importing.clocks import LONGEST_PAUSE_S
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.recording import Recording, TimedStream, rejoined
from cohelm_offline.importing.sample_checks import doubts, recognise_by_samples


@dataclass(frozen=True)
class StreamInRole:
    """A stream in a role."""

    role: str
    stream: TimedStream
    device: Device | None

    @property
    def source(self) -> Input:
        return Input(self.role, self.stream.description, self.device)


@dataclass(frozen=True)
class StreamRoles:
    task: Task
    parts: list[StreamInRole]
    """One for each role that is played, unless a sensor was changed during one of our missions."""
    left_out: list[tuple[StreamDescription, str]]
    """With the reason."""

    def playing(self, role: str) -> list[StreamInRole]:
        return [part for part in self.parts if part.role == role]

    def doubts(self) -> Iterator[str]:
        for part in self.parts:
            if part.device:
                yield from doubts(part.stream, part.device, self.task)
        streams = sorted((part.stream for part in self.parts), key=lambda each: each.times_s[0])
        if streams and (gap_s := streams[-1].times_s[0] - streams[0].times_s[-1]) > LONGEST_PAUSE_S:
            yield (
                f"{streams[-1].description.name} starts {gap_s:,.0f} s after "
                f"{streams[0].description.name} ends: no clock offset seems to relate them."
            )


def assign_roles(recording: Recording, lab: Lab) -> StreamRoles:
    """Refuses a role that two streams could play at once, unless the lab has chosen."""
    left_out = [
        (stream.description, "it has no samples")
        for stream in recording.streams.values()
        if not len(stream.timed.times_s)
    ]
    if started := recording.started:
        lab = replace(lab, task=started.task)
        if not recording.damaged:
            return StreamRoles(started.task, _as_attached(recording), left_out)
        devices = [entry.device for entry in recording.entries(StreamAttached) if entry.device]
        lab = replace(lab, devices=(*devices, *lab.devices))

    chosen = []
    for stream in (each.timed for each in recording.streams.values() if len(each.timed.times_s)):
        part = _recognised(stream, lab) or _by_samples(stream, lab)
        if part is None:
            left_out.append((stream.description, _why_unused(stream.description, lab.task)))
        elif not shortlist(part.role, [part.source], lab.streams):
            left_out.append((stream.description, f"[streams.{part.role}] names another"))
        else:
            chosen.append(stream)

    whole = rejoined(chosen)
    recognised = [part for stream in whole if (part := _recognised(stream, lab))]
    others = [stream for stream in whole if all(part.stream is not stream for part in recognised)]
    evident = [part for stream in others if (part := _by_samples(stream, lab))]
    parts = []
    for role in roles(lab.task):
        # What a live run would have used goes first.
        rivals = _rivals(role, recognised) or _rivals(role, evident)
        if len(rivals) > 1:
            sources = [rival.source for rival in rivals]
            raise CohelmError(f"{recording.path}: {describe_ambiguity(role, sources)}")
        parts += rivals
        left_out += [
            (part.stream.description, f"{rivals[0].stream.description.name} is preferred as {role}")
            for part in (*recognised, *evident)
            if part.role == role and part not in rivals
        ]
    return StreamRoles(lab.task, parts, left_out)


def _as_attached(recording: Recording) -> list[StreamInRole]:
    return [
        StreamInRole(entry.role, stream.timed, entry.device)
        for entry in recording.entries(StreamAttached)
        if (stream := recording.streams.get(entry.stream_id)) and len(stream.timed.times_s)
    ]


def _recognised(stream: TimedStream, lab: Lab) -> StreamInRole | None:
    source = as_input(stream.description, lab.task, lab.devices)
    return StreamInRole(source.role, stream, source.device) if source else None


def _by_samples(stream: TimedStream, lab: Lab) -> StreamInRole | None:
    found = recognise_by_samples(stream, lab.task)
    return (
        StreamInRole(found[1].sensor, *found)
        if found and found[1].sensor in roles(lab.task)
        else None
    )


def _rivals(role: str, parts: list[StreamInRole]) -> list[StreamInRole]:
    listed = shortlist(role, [part.source for part in parts], choices={})
    return [part for part in parts if part.source in listed]


def _why_unused(description: StreamDescription, task: Task) -> str:
    for stream in task.streams:
        if stream.name == description.name:
            kind = "text" if stream.is_text else "numbers"
            return f"the game sends {len(stream.channels)} channels of {kind} under that name"
    if device := recognise(description):
        return f"the task {task.name} has no {device.sensor} features"
    return why_unrecognised(description)
