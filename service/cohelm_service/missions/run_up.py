"""The last moments of a window, in which nothing else may hold up the control loop."""

import gc
import math
from concurrent.futures import Future

from cohelm_service.missions.mission import Mission

_LONGEST_S = 0.8
"""Enough for a Bluetooth strap's next burst. A paused game must not keep the daemon on edge."""
_LONGEST_SHARE = 0.08
"""Of a window."""


class RunUp:
    """Garbage collection and the API's readers would take the interpreter, so they wait."""

    def __init__(self) -> None:
        self.over: Future[None] | None = None
        """During a run-up, what any thread may wait on."""
        self._window: tuple[str, int] | None = None
        self._ends_s = -math.inf

    def follow(self, mission: Mission | None, now_s: float) -> None:
        """Call it between two turns of the control loop."""
        window = (mission.id, mission.cutter.index) if mission else None
        if window != self._window or now_s >= self._ends_s:
            self.end()
        if mission and window != self._window and mission.is_closing:
            longest_s = min(_LONGEST_S, _LONGEST_SHARE * mission.started.task.window_s)
            self._window, self._ends_s = window, now_s + longest_s
            self._begin()

    def end(self) -> None:
        if over := self.over:
            self.over = None
            gc.enable()
            over.set_result(None)

    def _begin(self) -> None:
        over: Future[None] = Future()
        over.set_running_or_notify_cancel()  # No waiter can now cancel it for the others.
        gc.disable()
        self.over = over
