"""Raw streams read from a file, whichever format it had."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.journal import Entry, Started
from cohelm_models.signals.sources import StreamDescription

_Entry = TypeVar("_Entry", bound=Entry)


@dataclass(frozen=True, eq=False)
class RecordedStream:
    description: StreamDescription
    stamps: Floats
    """(n,), as the source stamped them."""
    values: NDArray[Any]
    """(n, channels); objects for a stream of text."""
    offset_s: float = 0.0
    """What brings the stamps to the recorder's clock, at the median."""


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    streams: dict[int, RecordedStream]
    journal: tuple[Entry, ...] = ()
    """Empty unless cohelm recorded a mission in this file."""

    def entries(self, kind: type[_Entry]) -> list[_Entry]:
        return [entry for entry in self.journal if isinstance(entry, kind)]

    @property
    def started(self) -> Started | None:
        return next(iter(self.entries(Started)), None)

    @property
    def simulated(self) -> bool:
        return any(stream.description.simulated for stream in self.streams.values())
