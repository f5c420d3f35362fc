"""Handing out work in slices. The clock can end the work, but only counts ever steer it."""

import math
import time
from collections.abc import Iterator

from cohelm_models.arrays import Ints

_OPERATIONS_PER_SLICE = 2e7
_OPERATIONS_PER_ROUND = 4e7
_FEWEST_SWEEPS, _MOST_SWEEPS = 20, 20_000
_SLICES_WITHOUT_TIMEOUT = 20_000


class OutOfTimeError(Exception):
    """Raised between two slices of work, where both bounds are valid."""


class Deadline:
    """Without a timeout, a count of slices ends the work, at the same place on every machine."""

    def __init__(self, timeout_s: float | None) -> None:
        self._end_s = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        self._slices_left = _SLICES_WITHOUT_TIMEOUT if timeout_s is None else math.inf

    def slices(self, items: Ints, operations_each: float) -> Iterator[Ints]:
        """Hand out the items a few milliseconds' worth at a time, for as long as time remains."""
        for part in self._spans(len(items), operations_each):
            yield items[part.start : part.stop]

    def sweeps(self, operations_each: float) -> Iterator[int]:
        """Hand out one round's allowance of sweeps in the same way."""
        affordable = int(_OPERATIONS_PER_ROUND / max(operations_each, 1))
        allowance = min(max(affordable, _FEWEST_SWEEPS), _MOST_SWEEPS)
        return map(len, self._spans(allowance, operations_each))

    def _spans(self, count: int, operations_each: float) -> Iterator[range]:
        step = math.ceil(_OPERATIONS_PER_SLICE / max(operations_each, 1))
        for first in range(0, count, step):
            if self._slices_left <= 0 or time.monotonic() >= self._end_s:
                raise OutOfTimeError
            self._slices_left -= 1
            yield range(first, min(first + step, count))
