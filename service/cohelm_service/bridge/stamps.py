"""When the game sent each message, given only when they arrived and what its clock said."""

import math
from collections.abc import Sequence

# Only one of the game's two streams has its clock. The other is cut by its stamps, half a mean
# step after a window's end, which is right as long as no step is half as long as another.
SLOWEST_PACE = 1.25
FASTEST_PACE = 0.8
_LATE_S = 1.0
_PAUSED_AFTER_S = 2.0


class Stamper:
    """Stamps that stay near the arrivals, but keep the pace of the game's clock.

    Messages that were held up and arrive together are thus spread out again.
    """

    def __init__(self) -> None:
        self._elapsed_s = math.inf
        self._stamp_s = -math.inf
        self._late_since_s = math.inf

    def stamp(self, elapsed_s: Sequence[float], arrival_s: float) -> list[float]:
        """Stamps for messages that arrived together, from the game's clock in each."""
        return [
            self._next(each_s, arrival_s - max(0.0, elapsed_s[-1] - each_s), arrival_s)
            for each_s in elapsed_s
        ]

    def _next(self, elapsed_s: float, sent_by_s: float, arrival_s: float) -> float:
        step_s = elapsed_s - self._elapsed_s
        if step_s < 0:  # A new mission.
            earliest_s, latest_s = self._stamp_s + FASTEST_PACE, math.inf
        else:
            earliest_s = self._stamp_s + FASTEST_PACE * step_s
            latest_s = self._stamp_s + SLOWEST_PACE * step_s

        # A backlog is made up for at once. If messages stay late, the game itself stood still.
        is_late = sent_by_s > latest_s + _LATE_S
        self._late_since_s = min(self._late_since_s, arrival_s) if is_late else math.inf
        if arrival_s - self._late_since_s >= _PAUSED_AFTER_S:
            latest_s, self._late_since_s = math.inf, math.inf

        self._elapsed_s, self._stamp_s = elapsed_s, min(max(sent_by_s, earliest_s), latest_s)
        return self._stamp_s
