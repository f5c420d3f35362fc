"""The solver's only contact with the clock. It can end the work but never steers it."""

import math
import time
from collections.abc import Iterator

import numpy as np

from cohelm_models.arrays import Ints

_OPERATIONS_PER_SLICE = 2e7


class OutOfTimeError(Exception):
    """Raised between two slices of work, where both bounds are valid."""


class Deadline:
    def __init__(self, timeout_s: float | None) -> None:
        self._end_s = time.monotonic() + (math.inf if timeout_s is None else timeout_s)

    def slices(self, items: Ints, operations_each: float) -> Iterator[Ints]:
        """Hand out the items a few milliseconds' worth at a time, for as long as time remains."""
        step = math.ceil(_OPERATIONS_PER_SLICE / max(operations_each, 1))
        for part in np.split(items, range(step, len(items), step)):
            if time.monotonic() >= self._end_s:
                raise OutOfTimeError
            yield part
