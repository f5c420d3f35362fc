"""Meters for the heart: from raw ECG, or from the intervals that a device has found itself."""

from abc import ABC, abstractmethod

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.signals.beats import BeatFinder
from cohelm_models.signals.heart import NO_INTERVALS, Intervals, heart_measures
from cohelm_models.signals.rhythm import SHORTEST_RR_S, normal_intervals
from cohelm_models.signals.samples import EDGE_TOLERANCE_S, Samples, as_table
from cohelm_models.signals.stamps import date_by_count, date_by_rate

CONTEXT_S = 3.0003
"""How far before a window its rhythm is read. It is no whole number of samples, on purpose."""


class HeartMeter(ABC):
    """Measures each window afresh from its own samples, so that no bad stretch outlives itself."""

    def __init__(self, channel: int) -> None:
        self._column = slice(channel, channel + 1)
        self._samples = Samples(channels=1)
        self.last_intervals = NO_INTERVALS
        """The intervals that ended in the window last measured."""

    def push(self, stamps: Floats, values: Floats) -> None:
        if len(stamps):
            self._samples.add(stamps, as_table(stamps, values, self._column.stop)[:, self._column])

    def measure(self, start_s: float, end_s: float) -> dict[str, float]:
        start_s, end_s = start_s + EDGE_TOLERANCE_S, end_s + EDGE_TOLERANCE_S
        stamps, values = self._samples.take(start_s, end_s, CONTEXT_S)
        found = self._intervals(stamps, values.ravel())
        edges_s = np.array((start_s, end_s))
        inside = slice(*found.end_s.searchsorted(edges_s, "right").tolist())
        self.last_intervals = Intervals(
            found.end_s[inside], found.rr_s[inside], found.normal[inside]
        )
        measures = heart_measures(self.last_intervals, edges_s)
        return {name: column.item() for name, column in measures.items()}

    @abstractmethod
    def _intervals(self, stamps: Floats, values: Floats) -> Intervals: ...


class EcgMeter(HeartMeter):
    MIN_LOSS_S = 0.0053
    JITTER_S = 0.05

    def __init__(self, channel: int, rate_hz: float) -> None:
        super().__init__(channel)
        self._rate_hz = float(rate_hz)
        self._finder = BeatFinder(rate_hz)

    def _intervals(self, stamps: Floats, values: Floats) -> Intervals:
        times_s, lost = date_by_rate(stamps, self._rate_hz, self.MIN_LOSS_S, self.JITTER_S)
        return self._finder.intervals(values, times_s, lost)


class RrMeter(HeartMeter):
    JITTER_S = 0.75
    """Bluetooth straps report once a second."""
    LONGEST_IN_SECONDS = 20.0

    def __init__(self, channel: int, scale_s: float | None, offset: float) -> None:
        super().__init__(channel)
        self._scale_s = scale_s
        self._offset = offset

    def _intervals(self, stamps: Floats, values: Floats) -> Intervals:
        counts = values + self._offset
        counts[~((counts > 0) & (counts < 1e9))] = 0
        # No interval is plausible both in seconds and in milliseconds, so this is not a guess.
        rr_s = counts * (self._scale_s or np.where(counts < self.LONGEST_IN_SECONDS, 1, 0.001))
        rr_s[rr_s > self.LONGEST_IN_SECONDS] = 0
        end_s, lost = date_by_count(stamps, rr_s.cumsum(), SHORTEST_RR_S, self.JITTER_S)
        whole = ~lost & (rr_s > 0)
        return Intervals(end_s, rr_s, normal_intervals(rr_s, whole, whole))
