"""A game's streams, spoilt as real ones get spoilt."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.inputs import as_input
from cohelm_models.task import Task
from cohelm_service.faults.kinds import Fault
from cohelm_service.game.source import Broadcast, Chunks, Source
from cohelm_service.streams.outlet import Outlet

_Chunk = tuple[Floats, NDArray[Any]]

_JUMP_S = 200_000
_BURST_S = 0.625
_BURST_SPREAD_S = 1e-4
_FLAT_VALUE = 500
_LATE_S = 1
_FROZEN_S = 5


class FaultyBroadcast(Broadcast):
    """A jump or a new id is for good, and each fault strikes once. The others pass."""

    def __init__(self, source: Source, task: Task, faults: Sequence[Fault]) -> None:
        super().__init__(source.streams, task)
        self._source = source
        self._window_s = task.window_s
        self._faults = faults
        inputs = (as_input(stream, task) for stream in source.streams)
        self._parts = [each.role if each and each.device else "game" for each in inputs]
        self._struck: set[Fault] = set()
        self._passed: set[Fault] = set()
        self._held: dict[int, _Chunk] = {}

    def send(self, chunks: Chunks) -> None:
        elapsed_s = self._source.elapsed_s
        for fault in self._faults:
            if fault.has_begun(elapsed_s) and fault not in self._struck:
                self._struck.add(fault)
                self._strike(fault)
        self._passed |= {f for f in self._struck if self._source.end or not f.is_on(elapsed_s)}
        on = {fault.name for fault in self._struck - self._passed}
        spoilt = [self._spoil(at, chunk, on) for at, chunk in enumerate(chunks)]
        if "game-late" in on and elapsed_s % self._window_s == 0:
            # The sensors pass the window's end, and only then does the game say that it has come.
            stamps, values = spoilt[-1]
            super().send([*spoilt[:-1], (stamps[:0], values[:0])])
            time.sleep(_LATE_S)
            spoilt[:-1] = [(stamps[:0], values[:0])] * (len(spoilt) - 1)
        super().send(spoilt)

    def _strike(self, fault: Fault) -> None:
        if fault.name == "game-silent":
            time.sleep(_FROZEN_S)
        for at, stream in enumerate(self._source.streams):
            if fault.name == f"{self._parts[at]}-new-id":
                self._outlets[at] = Outlet(replace(stream, source_id=f"{stream.source_id}-again"))

    def _spoil(self, at: int, chunk: _Chunk, on: set[str]) -> _Chunk:
        part = self._parts[at]
        stamps, values = chunk
        if at in self._held:
            stamps, values = map(np.concatenate, zip(self._held.pop(at), chunk, strict=True))
        if f"{part}-dropout" in on:
            return stamps[:0], values[:0]
        if f"{part}-flatline" in on:
            values = np.full_like(values, _FLAT_VALUE)
        if f"{part}-bursts" in on and len(stamps):
            # As a Bluetooth bridge does, which stamps each sample when its packet arrives.
            arrivals_s = np.ceil(stamps / _BURST_S) * _BURST_S
            ready = arrivals_s <= stamps[-1]
            self._held[at] = stamps[~ready], values[~ready]
            stamps = (arrivals_s - _BURST_SPREAD_S * (arrivals_s - stamps))[ready]
            values = values[ready]
        jumps = sum(fault.name == f"{part}-jump" for fault in self._struck)
        return stamps + jumps * _JUMP_S, values
