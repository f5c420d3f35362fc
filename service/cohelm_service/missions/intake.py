"""A mission's samples, on their way both to the disk and into windows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.journal import Entry, Incident, Started, StreamAttached
from cohelm_models.signals.cutter import Window, WindowCutter
from cohelm_models.signals.inputs import Input
from cohelm_models.signals.jumps import ClockWatch, leaps_s
from cohelm_models.task import Task
from cohelm_service.missions.recorder import Recorder

_JUMP_WORTH_NOTING_S = 1.0


def load_kernels(task: Task) -> None:
    """Compile in the caller's thread what the control loop is about to need."""
    WindowCutter(task, rest={})
    leaps_s(0.0, np.zeros(1))


class Intake:
    """The recorder and the cutter get exactly the same samples, which a replay depends on."""

    def __init__(self, started: Started, recorder: Recorder, note: Callable[[Entry], None]) -> None:
        self.cutter = WindowCutter(started.task, started.rest)
        self.game_stamp_s = -math.inf
        """Of the game's last message, on the recorder's clock."""
        self._mission = started.mission
        self._clock_role = started.task.clock_stream.name
        self._recorder = recorder
        self._note = note
        self._streams: dict[str, tuple[Input, str]] = {}
        self._clocks: dict[str, ClockWatch] = {}
        self._faults: tuple[str, ...] = ()

    def attach(self, source: Input, header_xml: str) -> None:
        if source.device:
            self._clocks[source.role] = ClockWatch(source.description.rate_hz)
        self._streams[source.role] = source, header_xml
        self._open_segment(source.role)

    def push(self, role: str, stamps: Floats, values: NDArray[Any], offset_s: float) -> None:
        if clock := self._clocks.get(role):
            if (back_at := clock.see(stamps, offset_s)) is not None:
                # Stamps now repeat, so what follows is measured and recorded as a new stream.
                self._take(role, stamps[:back_at], values[:back_at])
                self._open_segment(role)
                stamps, values = stamps[back_at:], values[back_at:]
            offset_s = clock.offset_s
        self._take(role, stamps, values)
        self._set_offset(role, offset_s)
        if role == self._clock_role:
            self.game_stamp_s = stamps[-1] + offset_s

    def cut(self, now_s: float) -> Window:
        for role, clock in self._clocks.items():
            clock.settle(self.game_stamp_s, now_s)
            self._set_offset(role, clock.offset_s)
        window = self.cutter.cut()
        for fault in window.faults:
            if fault not in self._faults:
                self._note(Incident(mission=self._mission, message=fault))
        self._faults = window.faults
        return window

    def _open_segment(self, role: str) -> None:
        source, header_xml = self._streams[role]
        self.cutter.attach(source)
        self._note(
            StreamAttached(
                mission=self._mission,
                stream_id=self._recorder.attach(role, header_xml),
                role=role,
                device=source.device,
                simulated=source.description.simulated,
            )
        )

    def _take(self, role: str, stamps: Floats, values: NDArray[Any]) -> None:
        self._recorder.push(role, stamps, values)
        self.cutter.push(role, stamps, values)

    def _set_offset(self, role: str, offset_s: float) -> None:
        jump_s = self.cutter.offsets_s.get(role, offset_s) - offset_s
        self.cutter.offsets_s[role] = offset_s
        if abs(jump_s) > _JUMP_WORTH_NOTING_S:
            message = f"The {role} stream's clock jumped by {jump_s:+,.1f} s, and is followed."
            self._note(Incident(mission=self._mission, message=message))
