"""A recording with nothing left in it that tells who, where or when."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from cohelm_models.journal import (
    DECISION_STREAM,
    ENTRY,
    MARKER_STREAM,
    BundleReference,
    Decided,
    Entry,
    Incident,
    Started,
    Stepped,
    StreamAttached,
)
from cohelm_models.signals.devices import Device
from cohelm_models.signals.inputs import as_input
from cohelm_models.signals.sources import SIMULATED_SOURCE, StreamDescription
from cohelm_models.task import Task
from cohelm_models.xdf_writer import XdfWriter
from cohelm_offline.exporting.names import Names
from cohelm_offline.importing.casting import Part
from cohelm_offline.importing.recording import Recording, TimedStream
from cohelm_offline.importing.xdf_streams import gather

NO_DATE = "1900-01-01T00:00:00+00:00"
_CLOCK_LIKE = 1e8
"""A tracker's own clock may count seconds since 1970, or smaller units, in a channel."""


def shared_part(part: Part) -> Part:
    stream = _shared_stream(part.stream, part.role)
    return Part(part.role, stream, part.device and _shared_device(part.device))


def write_shared_xdf(
    recording: Recording, task: Task, devices: Sequence[Device], names: Names, path: Path
) -> None:
    """Built anew from what is known to be harmless, on one clock that starts at 0."""
    # Subtracting whole seconds rounds no stamp.
    origin_s = math.floor(recording.origin_s)
    roles = {entry.stream_id: entry.role for entry in recording.entries(StreamAttached)}
    task = recording.started.task if recording.started else task
    writer = XdfWriter(path)
    for stream_id, gathered in gather(recording.path.read_bytes()).streams.items():
        name = gathered.description.name
        if name in (MARKER_STREAM, DECISION_STREAM):
            header = StreamDescription(name, "Markers", 1, 0.0, "string")
            stream = replace(gathered.finish().timed, description=header)
        else:
            source = as_input(gathered.description, task, devices)
            role = roles.get(stream_id) or (source.role if source else "unknown")
            stream = _shared_stream(recording.streams[stream_id].timed, role)
        # The journal names streams by id, and the same writer gives the same ids again.
        writer.add_stream(stream.description.to_xml())
        times_s, values = stream.times_s - origin_s, stream.values
        if name in (MARKER_STREAM, DECISION_STREAM):
            texts = [_shared_text(text, names, origin_s) for text in values[:, 0]]
            kept = [at for at, text in enumerate(texts) if text]
            times_s, values = times_s[kept], np.array(texts, object)[kept, None]
        writer.append(stream_id, times_s, values)
        for at_s in (0.0, times_s.max(initial=1.0)):
            writer.note_offset(stream_id, at_s, 0.0)
    writer.close()


def _shared_stream(stream: TimedStream, role: str) -> TimedStream:
    """A sensor's name often holds its serial number. A game stream's role is its name."""
    old = stream.description
    new = replace(old, name=role, host="", source_id=SIMULATED_SOURCE * old.simulated)
    return TimedStream(new, stream.times_s, _without_clocks(stream.values))


def _without_clocks(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == object:
        return values
    is_large = (values >= _CLOCK_LIKE) & np.isfinite(values)
    if not is_large.any():
        return values
    least = np.where(is_large, values, values[is_large].max()).min(axis=0)
    return np.where(is_large, values - least, values)


def _shared_device(device: Device) -> Device:
    names = {"name": device.signal, "stream_name": device.sensor, "stream_type": "*"}
    return device.model_copy(update=names)


def _shared_text(text: str, names: Names, origin_s: float) -> str | None:
    try:
        entry = ENTRY.validate_json(text)
    except ValidationError:
        return None
    if isinstance(entry, Incident):  # It may quote a stream's name, or an error with a path.
        return None
    changes = _changes(entry, names, origin_s) | {"mission": names.runs.get(entry.mission, "")}
    return entry.model_copy(update=changes).model_dump_json()


def _changes(entry: Entry, names: Names, origin_s: float) -> dict[str, Any]:
    match entry:
        case Started():
            return {
                "started_at": NO_DATE,
                "participant": names.people.get(entry.participant or ""),
                "baseline": names.runs.get(entry.baseline or ""),
                "bundle": entry.bundle and BundleReference(location="", hash=entry.bundle.hash),
                "task": _without_paths(entry.task),
            }
        case StreamAttached():
            return {"device": entry.device and _shared_device(entry.device)}
        case Decided():
            return {
                "start_s": entry.start_s - origin_s,
                "end_s": entry.end_s - origin_s,
                "offsets_s": dict.fromkeys(entry.offsets_s, 0.0),
            }
        case Stepped():
            return {"participant": names.people.get(entry.participant, "")}
    return {}


def _without_paths(task: Task) -> Task:
    """An option of a lab's own meter may name a file."""
    meters = {
        name: meter.model_copy(update={"options": options})
        for name, meter in task.meters.items()
        for options in [{k: "" if {*"/\\"} & {*str(v)} else v for k, v in meter.options.items()}]
    }
    return task.model_copy(update={"meters": meters})
