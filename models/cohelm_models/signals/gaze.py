"""How often and how long the gaze rests on each area of interest, a window at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError
from cohelm_models.task import Area

MIN_FIXATION_S = 0.08 - 1e-6
"""80 ms is a whole number of samples at most rates: rounding in the stamps must not decide."""


@dataclass(frozen=True)
class Fixations:
    """Fixations in time order, placed in fractions of the screen from its top left corner."""

    start_s: Floats
    end_s: Floats
    x: Floats
    y: Floats

    def __post_init__(self) -> None:
        if not len(self.start_s) == len(self.end_s) == len(self.x) == len(self.y):
            raise CohelmError("Fixations need start_s, end_s, x and y of the same length")


NO_FIXATIONS = Fixations(np.empty(0), np.empty(0), np.empty(0), np.empty(0))


def gaze_measures(
    fixations: Fixations, edges_s: Floats, areas: Mapping[str, Area]
) -> dict[str, Floats]:
    """`<area>_fixations` and `<area>_dwell_s` in each window (edges_s[i], edges_s[i + 1]].

    A fixation belongs to the first area that holds it. Its time is split between the windows
    that it crosses. It is counted once, in the window where it reaches 80 ms, since that is when
    a live meter can first tell that it is one.
    """
    table = np.zeros((2 * len(areas), max(len(edges_s) - 1, 0)))
    _fill_windows(
        np.ascontiguousarray(fixations.start_s, np.float64),
        np.ascontiguousarray(fixations.end_s, np.float64),
        np.ascontiguousarray(fixations.x, np.float64),
        np.ascontiguousarray(fixations.y, np.float64),
        np.array([area.x + area.y for area in areas.values()], np.float64).reshape(-1, 4),
        np.ascontiguousarray(edges_s, np.float64),
        table,
    )
    names = [f"{area}_{measure}" for area in areas for measure in ("fixations", "dwell_s")]
    return dict(zip(names, table, strict=True))


@kernel
def _fill_windows(
    start_s: Floats,
    end_s: Floats,
    x: Floats,
    y: Floats,
    boxes: Floats,
    edges_s: Floats,
    table: Floats,
) -> None:
    windows = len(edges_s) - 1
    first = 0
    for i in range(len(start_s)):
        area = _area_at(x[i], y[i], boxes)
        if area < 0 or not end_s[i] - start_s[i] >= MIN_FIXATION_S:
            continue
        while first < windows and edges_s[first + 1] <= start_s[i]:
            first += 1
        for window in range(first, windows):
            opens_s, closes_s = edges_s[window], edges_s[window + 1]
            if opens_s >= end_s[i]:
                break
            table[2 * area, window] += opens_s < start_s[i] + MIN_FIXATION_S <= closes_s
            table[2 * area + 1, window] += min(end_s[i], closes_s) - max(start_s[i], opens_s)


@kernel
def _area_at(x: float, y: float, boxes: Floats) -> int:
    for area in range(len(boxes)):
        if boxes[area, 0] <= x <= boxes[area, 1] and boxes[area, 2] <= y <= boxes[area, 3]:
            return area
    return -1
