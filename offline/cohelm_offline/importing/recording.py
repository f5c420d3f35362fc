"""Raw streams read from a file, whichever format it had."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.journal import Entry, Started
from cohelm_models.signals.samples import MAX_STEP_BACK_S
from cohelm_models.signals.sources import StreamDescription
from cohelm_offline.importing.clocks import ClockOffsets, close_jumps

_Entry = TypeVar("_Entry", bound=Entry)
_LARGEST_STAMP_S = 1e13
_BIDS_SUBJECT = re.compile(r"(?:^|_)sub-([A-Za-z0-9]+)")


@dataclass(frozen=True, eq=False)
class TimedStream:
    """A stream on the recorder's clock, which all the streams of a file share."""

    description: StreamDescription
    times_s: Floats
    values: NDArray[Any]
    jumps_s: tuple[float, ...] = ()
    """The jumps in its stamps, which `times_s` no longer has."""

    @property
    def period_s(self) -> float:
        return 1 / self.description.rate_hz if self.description.rate_hz else 0.0

    def during(self, start_s: float, end_s: float) -> "TimedStream":
        inside = (start_s < self.times_s) & (self.times_s <= end_s)
        return TimedStream(self.description, self.times_s[inside], self.values[inside])


@dataclass(frozen=True, eq=False)
class RecordedStream:
    description: StreamDescription
    stamps: Floats
    """(n,), as the source stamped them."""
    values: NDArray[Any]
    """(n, channels); objects for a stream of text."""
    offsets: ClockOffsets = field(default_factory=ClockOffsets.of)

    @property
    def offset_s(self) -> float:
        """What brings the stamps to the recorder's clock, at the median."""
        return float(np.median(self.offsets.offsets_s)) if len(self.offsets.at_s) else 0.0

    @cached_property
    def timed(self) -> TimedStream:
        """Without the samples whose stamps are no time at all."""
        dated = np.abs(self.stamps) < _LARGEST_STAMP_S
        kept = slice(None) if dated.all() else dated
        times_s, jumps_s = close_jumps(
            self.offsets.correct(self.stamps[kept]),
            self.description.rate_hz,
            self.offsets.span_s,
        )
        return TimedStream(self.description, times_s, self.values[kept], tuple(jumps_s))


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    streams: dict[int, RecordedStream]
    journal: tuple[Entry, ...] = ()
    """Empty unless cohelm recorded a mission in this file."""
    origin_s: float = 0.0
    """The time of the file's first sample, on the recorder's clock."""
    damaged: bool = False
    """Whether anything is missing before the file's end."""
    notes: tuple[str, ...] = ()
    """What was lost or repaired in reading it."""

    def entries(self, kind: type[_Entry]) -> list[_Entry]:
        return [entry for entry in self.journal if isinstance(entry, kind)]

    @property
    def started(self) -> Started | None:
        return next(iter(self.entries(Started)), None)

    @property
    def simulated(self) -> bool:
        return any(stream.description.simulated for stream in self.streams.values())

    @property
    def rests_folder(self) -> Path:
        """Where its baseline is, if it is still in its data folder."""
        return self.path.resolve().parent.parent / "rests"

    def rest_file(self, baseline: str) -> Path | None:
        # Looked up, not joined: the name comes from the file, and must not lead elsewhere.
        return next((p for p in self.rests_folder.glob("*.xdf") if p.stem == baseline), None)

    @property
    def name(self) -> str:
        return Path(self.path.name.removesuffix(".gz")).stem.removeprefix("record_")

    @property
    def participant(self) -> str | None:
        """The code in a BIDS-style name such as `sub-P01`: the file's, or the nearest folder's."""
        names = reversed(self.path.resolve().parts)
        return next((found[1] for name in names if (found := _BIDS_SUBJECT.search(name))), None)


def rejoined(streams: Iterable[TimedStream]) -> list[TimedStream]:
    """The streams that have samples. One that was lost and came back is one again."""
    groups: dict[StreamDescription, list[TimedStream]] = {}
    for stream in streams:
        if len(stream.times_s):
            groups.setdefault(replace(stream.description, source_id="", host=""), []).append(stream)
    whole = []
    for group in groups.values():
        parts = sorted(group, key=lambda part: float(part.times_s[0]))
        if len(parts) > 1 and all(_follows(*pair) for pair in pairwise(parts)):
            times_s = np.concatenate([part.times_s for part in parts])
            values = np.concatenate([part.values for part in parts])
            parts = [TimedStream(parts[0].description, times_s, values)]
        whole += parts
    return whole


def _follows(earlier: TimedStream, later: TimedStream) -> bool:
    return bool(later.times_s[0] > earlier.times_s[-1] - MAX_STEP_BACK_S)
