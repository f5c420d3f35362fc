"""Heart rate and its variability, a window at a time, from the intervals between beats."""

from dataclasses import dataclass

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError

HEART_MEASURES = ("hr_bpm", "rmssd_ms", "sdnn_ms", "heart_quality")

MIN_QUALITY = 0.5
MIN_INTERVALS = 3
MIN_DIFFERENCES = 3


@dataclass(frozen=True)
class Intervals:
    """Beat-to-beat intervals in time order.

    Consecutive entries are adjacent, so a hole in the record is an entry that is not normal.
    """

    end_s: Floats
    """The time of the closing beat."""
    rr_s: Floats
    normal: Bools

    def __post_init__(self) -> None:
        if not len(self.end_s) == len(self.rr_s) == len(self.normal):
            raise CohelmError("Intervals need end_s, rr_s and normal of the same length")


NO_INTERVALS = Intervals(np.empty(0), np.empty(0), np.empty(0, np.bool_))


def heart_measures(intervals: Intervals, edges_s: Floats) -> dict[str, Floats]:
    """The `HEART_MEASURES` of each window (edges_s[i], edges_s[i + 1]], NaN where unmeasured.

    An interval counts when it is normal and both of its beats lie in the window. Quality is the
    share of the window that those intervals account for.
    """
    table = np.full((len(HEART_MEASURES), max(len(edges_s) - 1, 0)), np.nan)
    _fill_windows(
        np.ascontiguousarray(intervals.end_s, np.float64),
        np.ascontiguousarray(intervals.rr_s, np.float64),
        np.ascontiguousarray(intervals.normal, np.bool_),
        np.ascontiguousarray(edges_s, np.float64),
        table,
    )
    return dict(zip(HEART_MEASURES, table, strict=True))


@kernel
def _fill_windows(
    end_s: Floats, rr_s: Floats, normal: Bools, edges_s: Floats, table: Floats
) -> None:
    i = 0
    for window in range(len(edges_s) - 1):
        count = differences = 0
        mean_s = squared_deviations = squared_differences = 0.0
        follows_one = False
        while i < len(end_s) and end_s[i] <= edges_s[window + 1]:
            counts = normal[i] and rr_s[i] > 0 and end_s[i] - rr_s[i] > edges_s[window]
            if counts:
                count += 1
                deviation_s = rr_s[i] - mean_s
                mean_s += deviation_s / count
                squared_deviations += deviation_s * (rr_s[i] - mean_s)
                if follows_one:
                    differences += 1
                    squared_differences += (rr_s[i] - rr_s[i - 1]) ** 2
            follows_one = counts
            i += 1

        # The two edges cut off one interval between them, on average, in the cleanest window.
        quality = min(1.0, (count + 1) * mean_s / (edges_s[window + 1] - edges_s[window]))
        table[3, window] = quality if count else 0.0
        if count >= MIN_INTERVALS and quality >= MIN_QUALITY:
            table[0, window] = 60 / mean_s
            if differences >= MIN_DIFFERENCES:
                table[1, window] = 1000 * np.sqrt(squared_differences / differences)
                table[2, window] = 1000 * np.sqrt(squared_deviations / (count - 1))
