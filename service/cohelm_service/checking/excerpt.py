"""One stream's last seconds, taken from the control loop and worked on away from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.inputs import Input
from cohelm_models.signals.stamps import date_by_rate
from cohelm_service.checking.findings import Flow
from cohelm_service.streams.inlet import Inlet
from cohelm_service.streams.lsl import local_clock_s
from cohelm_service.streams.recent import Chunk

SPAN_S = 10.0
"""How much signal is judged: enough beats for their variability at the slowest heart rate."""
_SHORTEST_GAP_S = 0.02
_SHORTEST_GAP_SAMPLES = 2.5


@dataclass(frozen=True)
class Excerpt:
    source: Input
    chunks: tuple[Chunk, ...]
    received: int
    silent_s: float
    offset_s: float
    taken_s: float

    @classmethod
    def of(cls, inlet: Inlet) -> Self:
        """For the thread that pulls the inlet. It copies no samples."""
        chunks = tuple(inlet.recent.chunks)
        return cls(
            inlet.source, chunks, inlet.received, inlet.silent_s, inlet.offset_s, local_clock_s()
        )

    @cached_property
    def stamps(self) -> Floats:
        return np.concatenate([chunk.stamps for chunk in self.chunks] or [np.empty(0)])

    @cached_property
    def values(self) -> NDArray[Any]:
        return np.concatenate([chunk.values for chunk in self.chunks])

    @property
    def end_s(self) -> float:
        return self.chunks[-1].end_s

    @property
    def covered_s(self) -> float:
        return self.end_s - self.chunks[0].stamps.item(0) if self.chunks else 0.0

    @property
    def lag_s(self) -> float:
        """How old the newest sample was, by its stamp, when it arrived."""
        return self.taken_s - self.silent_s - self.end_s - self.offset_s

    @property
    def is_accelerated(self) -> bool:
        """Whether its stamps have been running well ahead of the clock on the wall."""
        waited_s = self.chunks[-1].arrived_at - self.chunks[0].arrived_at if self.chunks else 0.0
        return self.covered_s > 1.25 * waited_s

    @cached_property
    def flow(self) -> Flow:
        stream, device = self.source.description, self.source.device
        has_span = self.covered_s > 0
        return Flow(
            role=self.source.role,
            name=stream.name,
            host=stream.host,
            device=device.name if device else None,
            simulated=stream.simulated,
            nominal_hz=stream.rate_hz or None,
            measured_hz=(len(self.stamps) - 1) / self.covered_s if has_span else None,
            age_s=self.silent_s if math.isfinite(self.silent_s) else None,
            gaps=self._gaps(stream.rate_hz) if has_span and stream.rate_hz else None,
            offset_s=self.offset_s,
            samples=self.received,
        )

    def _gaps(self, rate_hz: float) -> int:
        """A pause that a burst makes up for is no gap."""
        shortest_s = max(_SHORTEST_GAP_S, _SHORTEST_GAP_SAMPLES / rate_hz)
        return int(date_by_rate(self.stamps, float(rate_hz), shortest_s, math.inf)[1].sum())
