"""A recording with nothing left in it that tells who, where or when."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.formats.xdf_writer import XdfWriter
from cohelm_models.journal import (
    ENTRY,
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
from cohelm_offline.exporting.names import Names
from cohelm_offline.importing.recording import Recording, TimedStream
from cohelm_offline.importing.roles import StreamInRole
from cohelm_offline.importing.xdf_files import pick_streams

NO_DATE = "1900-01-01T00:00:00+00:00"
_ANOTHER_CLOCK_S = 1e6
_CLOCK_LIKE = 1e8
"""A tracker's own clock may count seconds since 1970, or smaller units, in a channel."""


class SharedRecording:
    """Built anew from what is known to be harmless, on one clock that starts at 0."""

    def __init__(self, recording: Recording, names: Names) -> None:
        self._recording, self._names = recording, names
        self._markers = pick_streams(recording.path, lambda key: key not in recording.streams)
        self._streams = dict(sorted((self._markers | recording.streams).items()))
        timed = (stream.timed.times_s for stream in self._streams.values())
        # Whole seconds, since subtracting them rounds no stamp.
        spans_s = ((each.min(), each.max()) for each in timed if len(each))
        ends_s = sorted(math.floor(end_s) for span_s in spans_s for end_s in span_s) or [0]
        # A source that stamps with the date, unknown to its offsets, is far from all the others.
        self._origins_s = np.array(ends_s)[np.diff(ends_s, prepend=-math.inf) > _ANOTHER_CLOCK_S]

    def time_of(self, time_s: float) -> float:
        return float(self._shifted(np.array([time_s]))[0])

    def part(self, part: StreamInRole) -> StreamInRole:
        stream = self._stream(part.stream, part.role)
        return StreamInRole(part.role, stream, part.device and _shared_device(part.device))

    def write(self, path: Path, task: Task, devices: Sequence[Device]) -> None:
        roles = {each.stream_id: each.role for each in self._recording.entries(StreamAttached)}
        writer = XdfWriter(path)
        for key, recorded in self._streams.items():
            if key in self._markers:
                stream = self._journal(recorded.timed)
            else:
                source = as_input(recorded.description, task, devices)
                role = roles.get(key) or (source.role if source else "unknown")
                stream = self._stream(recorded.timed, role)
            # The journal names streams by id, and the same writer gives the same ids again.
            stream_id = writer.add_stream(stream.description.to_xml())
            writer.append(stream_id, stream.times_s, stream.values)
            for at_s in (0.0, stream.times_s.max(initial=1.0)):
                writer.note_offset(stream_id, at_s, 0.0)
        writer.close()

    def _shifted(self, times_s: Floats) -> Floats:
        eras = np.searchsorted(self._origins_s, times_s + _ANOTHER_CLOCK_S / 2) - 1
        return np.asarray(times_s - self._origins_s[np.maximum(eras, 0)], np.float64)

    def _stream(self, stream: TimedStream, role: str) -> TimedStream:
        """A sensor's name often holds its serial number. A game stream's role is its name."""
        old = stream.description
        new = replace(old, name=role, host="", source_id=SIMULATED_SOURCE * old.simulated)
        return TimedStream(new, self._shifted(stream.times_s), _without_clocks(stream.values))

    def _journal(self, stream: TimedStream) -> TimedStream:
        texts = np.array([self._entry(text) for text in stream.values[:, 0]], object)
        header = StreamDescription(stream.description.name, "Markers", 1, 0.0, "string")
        kept = texts.astype(bool)
        return TimedStream(header, self._shifted(stream.times_s[kept]), texts[kept, None])

    def _entry(self, text: str) -> str | None:
        entry = ENTRY.validate_json(text)
        if isinstance(entry, Incident):  # It may quote a stream's name, or an error with a path.
            return None
        mission = {"mission": self._names.runs.get(entry.mission, "")}
        return entry.model_copy(update=self._changes(entry) | mission).model_dump_json()

    def _changes(self, entry: Entry) -> dict[str, Any]:
        people, runs = self._names.people, self._names.runs
        match entry:
            case Started():
                return {
                    "started_at": NO_DATE,
                    "participant": people.get(entry.participant or ""),
                    "baseline": runs.get(entry.baseline or ""),
                    "bundle": entry.bundle and BundleReference(name="", hash=entry.bundle.hash),
                    "task": _without_paths(entry.task),
                    "carried_over": (carried := entry.carried_over)
                    and carried.model_copy(update={"mission": runs.get(carried.mission, "")}),
                }
            case StreamAttached():
                return {"device": entry.device and _shared_device(entry.device)}
            case Decided():
                return {
                    "start_s": self.time_of(entry.start_s),
                    "end_s": self.time_of(entry.end_s),
                    "offsets_s": dict.fromkeys(entry.offsets_s, 0.0),
                }
            case Stepped():
                return {"participant": people.get(entry.participant, "")}
        return {}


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


def _without_paths(task: Task) -> Task:
    """An option of a lab's own meter may name a file."""
    meters = {
        name: meter.model_copy(update={"options": options})
        for name, meter in task.meters.items()
        for options in [{k: "" if {*"/\\"} & {*str(v)} else v for k, v in meter.options.items()}]
    }
    return task.model_copy(update={"meters": meters})
