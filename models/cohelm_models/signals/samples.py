"""One stream's samples, kept until the windows that need them have been measured."""

from collections import deque
from itertools import chain, pairwise

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError

MAX_STEP_BACK_S = 1.0503
"""Packets that are stamped on arrival and dated backwards overlap by up to a packet's length."""
MAX_STEP_FORWARD_S = 60.0003
EDGE_TOLERANCE_S = 5e-7
"""Meters move a window this much later, so that rounding puts no sample on the wrong side."""


def as_table(stamps: Floats, values: Floats, channels: int) -> Floats:
    """`values` as floats, checked to hold a row of at least so many channels for each stamp."""
    table = np.asarray(values, np.float64)
    if table.ndim != 2 or len(table) != len(stamps) or table.shape[1] < channels:
        raise CohelmError(
            f"{len(stamps)} stamps need as many rows of {channels} or more channels, "
            f"but the samples have the shape {table.shape}"
        )
    return table


class Samples:
    """Samples in order of arrival, split into runs wherever the clock jumped.

    A window reads from the earliest run that reaches into it and from no other, so what it gets
    depends neither on the chunks that were added nor on what has been added after its end.
    """

    def __init__(self, channels: int) -> None:
        self._stamps = np.empty(0)
        self._values = np.empty((0, channels))
        self._run_starts = deque([0])
        self._size = 0

    def __len__(self) -> int:
        return self._size - self._run_starts[0]

    def add(self, stamps: Floats, values: Floats) -> None:
        """Keep stamps (n,) and values (n, channels). A sample with no finite stamp is dropped."""
        if self._size + len(stamps) > len(self._stamps):
            self._make_room(len(stamps))
        stamps = np.array(stamps, np.float64)
        values = np.array(values, np.float64, order="C")
        taken = 0
        while True:
            taken, self._size = _extend_run(
                stamps, values, taken, self._stamps, self._values, self._run_starts[-1], self._size
            )
            if taken == len(stamps):
                return
            self._run_starts.append(self._size)

    def take(self, start_s: float, end_s: float, context_s: float) -> tuple[Floats, Floats]:
        """The samples of (start_s - context_s, end_s], forgetting those that came before them.

        The stamps never fall. Both arrays are views, valid until the next `add`. They are empty
        if the window itself has no sample.
        """
        if len(self._run_starts) > 1:
            for _ in range(self._run_for(start_s, end_s)):
                self._run_starts.popleft()
        first = self._run_starts[0]
        stop = self._run_starts[1] if len(self._run_starts) > 1 else self._size
        limits_s = np.array((start_s - context_s, start_s, end_s))
        places = self._stamps[first:stop].searchsorted(limits_s, "right").tolist()
        low, inside, high = (first + place for place in places)
        # One sample stays behind, for the next stamp to be compared with.
        self._run_starts[0] = max(first, low - 1)
        wanted = slice(low, high if high > inside else low)
        return self._stamps[wanted], self._values[wanted]

    def _run_for(self, start_s: float, end_s: float) -> int:
        """The earliest run that reaches into the window, or else the earliest that is not over."""
        over = 0
        for run, (first, stop) in enumerate(pairwise(chain(self._run_starts, [self._size]))):
            if first == stop or self._stamps[stop - 1] <= start_s:
                over += over == run
            elif self._stamps[first] <= end_s:
                return run
        return min(over, len(self._run_starts) - 1)

    def _make_room(self, extra: int) -> None:
        first, kept = self._run_starts[0], len(self)
        capacity = 2 * kept + extra + 1024
        stamps, values = np.empty(capacity), np.empty((capacity, self._values.shape[1]))
        stamps[:kept] = self._stamps[first : self._size]
        values[:kept] = self._values[first : self._size]
        self._stamps, self._values, self._size = stamps, values, kept
        self._run_starts = deque(start - first for start in self._run_starts)


@kernel
def _extend_run(
    stamps: Floats,
    values: Floats,
    taken: int,
    kept_stamps: Floats,
    kept_values: Floats,
    run_start: int,
    size: int,
) -> tuple[int, int]:
    """Copy samples until the clock jumps. Returns the new `taken` and `size`."""
    for i in range(taken, len(stamps)):
        if not np.isfinite(stamps[i]):
            continue
        latest_s = kept_stamps[size - 1] if size > run_start else stamps[i]
        if not -MAX_STEP_BACK_S < stamps[i] - latest_s < MAX_STEP_FORWARD_S:
            return i, size
        kept_stamps[size] = max(stamps[i], latest_s)
        for channel in range(kept_values.shape[1]):
            kept_values[size, channel] = values[i, channel]
        size += 1
    return len(stamps), size
