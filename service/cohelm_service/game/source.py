"""What it takes to be a game that cohelm can host: streams of samples, made a slice at a time."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.inputs import as_input
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_service.streams.lsl import local_clock_s
from cohelm_service.streams.outlet import Outlet

Chunks = Sequence[tuple[Floats, NDArray[Any]]]
"""Stamps and values for each of a source's streams. Its own time starts at 0."""

READER_TIMEOUT_S = 5.0


class Source(Protocol):
    name: str
    streams: Sequence[StreamDescription]
    """The one with the game's clock comes last, since it is the one that closes a window."""

    @property
    def elapsed_s(self) -> float: ...

    @property
    def score(self) -> float: ...

    @property
    def end(self) -> str | None: ...

    def start_rest(self) -> None: ...

    def rest(self, seconds: float) -> Chunks:
        """Let time pass outside a mission."""

    def start_mission(self) -> None: ...

    def play(self, seconds: float, settings: Mapping[str, str]) -> Chunks: ...

    def applied(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        """What will really be in force, if these settings are asked for now."""


class Broadcast:
    """A source's streams on LSL. Its time 0 is `epoch_s` on LSL's clock: by default, about now."""

    def __init__(
        self, streams: Sequence[StreamDescription], task: Task, epoch_s: float | None = None
    ) -> None:
        self._outlets = [Outlet(description) for description in streams]
        self._usable = [as_input(description, task) is not None for description in streams]
        # A whole number keeps whole seconds exact, and so a sample in its window.
        self._epoch_s = math.floor(local_clock_s()) if epoch_s is None else epoch_s

    def send(self, chunks: Chunks) -> None:
        for outlet, (stamps, values) in zip(self._outlets, chunks, strict=True):
            outlet.push(stamps + self._epoch_s, values)

    def wait_for_readers(self) -> None:
        """LSL keeps nothing for a reader that is yet to connect, so give the daemon a moment."""
        deadline_s = local_clock_s() + READER_TIMEOUT_S
        while not self.has_readers() and local_clock_s() < deadline_s:
            time.sleep(0.02)

    def has_readers(self) -> bool:
        pairs = zip(self._outlets, self._usable, strict=True)
        return all(outlet.has_reader() for outlet, usable in pairs if usable)
