"""The XDF file of a mission or a rest: its raw streams and its journal."""

import logging
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.formats.xdf_writer import XdfWriter
from cohelm_models.journal import DECISION_STREAM, MARKER_STREAM, Decided, Entry
from cohelm_models.signals.sources import StreamDescription

LINGER_S = 0.2
"""How long a recording stays open past its end, for samples that are still in transit."""
_FLUSH_EVERY_S = 0.25
_OFFSETS_EVERY_S = 5.0

log = logging.getLogger(__name__)


class Recorder:
    """A disk that fails costs the recording, and never the mission."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault: str | None = None
        self._writer = XdfWriter(path)
        self._markers, self._decisions = (
            self._writer.add_stream(StreamDescription(name, "Markers", 1, 0.0, "string").to_xml())
            for name in (MARKER_STREAM, DECISION_STREAM)
        )
        self._current: dict[str, int] = {}
        self._inputs: list[int] = []
        self._lacking_offset: set[str] = set()
        self._flushed_s = self._offsets_noted_s = -math.inf

    def attach(self, role: str, header_xml: str) -> int:
        """Record a stream, and get its id in the file."""
        self._current[role] = self._writer.add_stream(header_xml)
        self._inputs.append(self._current[role])
        self._lacking_offset.add(role)
        return self._current[role]

    def push(self, role: str, stamps: Floats, values: NDArray[Any]) -> None:
        if not self.fault:
            self._writer.append(self._current[role], stamps, values)

    def note(self, entry: Entry, stamp_s: float) -> None:
        stream_id = self._decisions if isinstance(entry, Decided) else self._markers
        text = np.array([[entry.model_dump_json()]], dtype=object)
        self._writer.append(stream_id, np.array([stamp_s]), text)

    def received(self) -> dict[int, int]:
        return {stream_id: self._writer.count(stream_id) for stream_id in self._inputs}

    def keep_up(self, now_s: float, offsets_s: Mapping[str, float]) -> None:
        """Write what has gathered, if it is time to."""
        is_first = not self._lacking_offset.isdisjoint(offsets_s)
        if self.fault or (now_s - self._flushed_s < _FLUSH_EVERY_S and not is_first):
            return
        self._flushed_s = now_s
        if is_first or now_s - self._offsets_noted_s >= _OFFSETS_EVERY_S:
            self._offsets_noted_s = now_s
            self._writer.note_boundary()
            for stream_id in (self._markers, self._decisions):
                self._writer.note_offset(stream_id, now_s, 0.0)
            for role, stream_id in self._current.items():
                # A guess of 0 would misdate every sample from another machine.
                if role in offsets_s:
                    self._writer.note_offset(stream_id, now_s, offsets_s[role])
                    self._lacking_offset.discard(role)
        self._write(self._writer.flush)

    def close(self) -> None:
        self._write(self._writer.abandon if self.fault else self._writer.close)

    def give_up(self, error: OSError) -> None:
        self.fault = f"{self.path.name} is no longer being recorded: {error.strerror}."
        log.error(self.fault)

    def _write(self, step: Callable[[], None]) -> None:
        try:
            step()
        except OSError as error:
            self.give_up(error)
