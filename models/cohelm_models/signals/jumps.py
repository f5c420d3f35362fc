"""Following a sensor whose clock jumps, without ever changing the stamps that it gave."""

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.signals.samples import MAX_STEP_BACK_S

JUMP_S = 3.0
"""Longer than the pauses of a Bluetooth strap, and than any heartbeat."""
_OTHER_CLOCK_S = 3600.0


def leaps_s(last_stamp_s: float, stamps: Floats) -> dict[int, float]:
    """The steps, forwards or back, that no steady stream takes, by the sample that they reach."""
    leaps, at = {}, -1
    while (at := _next_leap(float(last_stamp_s), stamps, at + 1)) < len(stamps):
        leaps[at] = float(stamps[at] - (stamps[at - 1] if at else last_stamp_s))
    return leaps


@kernel
def _next_leap(last_stamp_s: float, stamps: Floats, start: int) -> int:
    for at in range(start, len(stamps)):
        before_s = stamps[at - 1] if at else last_stamp_s
        # A backlog that is stamped as it leaves starts in the past, but it catches up at once.
        went_back = max(stamps[at], stamps[-1]) < before_s - MAX_STEP_BACK_S
        if went_back or stamps[at] > before_s + JUMP_S:
            return at
    return len(stamps)


class ClockWatch:
    """Keeps the offset that brings one sensor's stamps to the recorder's clock.

    A step back can only be a jump. A step forwards is a dropout, unless it leaves the sensor
    ahead of both the game and the recorder.
    """

    def __init__(self, rate_hz: float) -> None:
        self._period_s = 1 / rate_hz if rate_hz else 0.0
        self.correction_s = 0.0
        self._measured_s = 0.0
        self._last_stamp_s = np.nan
        self._forward_s: list[float] = []

    @property
    def offset_s(self) -> float:
        return self._measured_s + self.correction_s

    def see(self, stamps: Floats, measured_offset_s: float) -> int | None:
        """Take in a chunk's stamps. Gives the last place in it where time went back, if any."""
        leaps = leaps_s(self._last_stamp_s, stamps)
        if abs(measured_offset_s - self._measured_s) > JUMP_S:
            # The sensor's whole host changed its clock, and LSL has now measured that.
            self.correction_s, self._forward_s = 0.0, []
        else:
            for step_s in leaps.values():
                if step_s < 0:
                    self.correction_s -= step_s - self._period_s
                else:
                    self._forward_s.append(step_s - self._period_s)
        self._measured_s, self._last_stamp_s = measured_offset_s, float(stamps[-1])
        backs = [at for at, step_s in leaps.items() if step_s < 0]
        return backs[-1] if backs else None

    def settle(self, game_stamp_s: float, now_s: float) -> None:
        """Judge the steps forwards, once the game has reached the end of a window."""
        while self._forward_s and self._lead_s(max(game_stamp_s, now_s)) > JUMP_S / 2:
            self.correction_s -= self._forward_s.pop(int(np.argmax(self._forward_s)))
        self._forward_s = []
        if abs(lead_s := self._lead_s(game_stamp_s)) > _OTHER_CLOCK_S:
            self.correction_s -= lead_s

    def _lead_s(self, time_s: float) -> float:
        return self._last_stamp_s + self.offset_s - time_s
