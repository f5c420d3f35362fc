"""Meters for the gaze: from raw samples, or from the fixations that a tracker has found itself."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_models.signals.fixations import FROZEN_S, find_fixations, usable_samples
from cohelm_models.signals.gaze import MIN_FIXATION_S, NO_FIXATIONS, Fixations, gaze_measures
from cohelm_models.signals.samples import EDGE_TOLERANCE_S, Samples, as_table
from cohelm_models.signals.stamps import spread_bursts
from cohelm_models.task import Task

MIN_QUALITY = 0.7 - 1e-6
MAX_STEP_S = 0.0423
"""A tracker slower than 24 Hz has fewer than two samples in the shortest fixation."""
CONTIGUOUS_S = 0.0103


@dataclass(frozen=True)
class GazeLayout:
    """Where a stream's samples say that the person looks."""

    channels: int
    eyes: Ints
    """The x and y channel of each eye (eyes, 2)."""
    width: float
    height: float
    """The screen's size in the stream's unit."""
    from_bottom: bool
    invalid: Floats
    confidence: int | None
    min_confidence: float

    def points(self, table: Floats) -> Floats:
        """Screen fractions from the top left (n, 2): the mean of the valid eyes, or NaN."""
        points = _mean_of_eyes(
            np.array(table, order="C"), self.eyes, self.invalid, self.width, self.height
        )
        if self.from_bottom:
            points[:, 1] = 1 - points[:, 1]
        if self.confidence is not None:
            points[~(table[:, self.confidence] >= self.min_confidence)] = np.nan
        return points


class GazeMeter(ABC):
    """Measures each window from its own samples and the fixation that was running as it began."""

    def __init__(self, task: Task, channels: int) -> None:
        self._areas = task.areas
        self._samples = Samples(channels)
        self._last_end_s = math.nan
        self.last_fixations = NO_FIXATIONS
        """Those that ended in the window last measured, and any still running at its end. That
        one comes again in the next window, with the same start."""

    @abstractmethod
    def push(self, stamps: Floats, values: Floats) -> None: ...

    def measure(self, start_s: float, end_s: float) -> dict[str, float]:
        start_s, end_s = start_s + EDGE_TOLERANCE_S, end_s + EDGE_TOLERANCE_S
        rows, quality = self._fixations(start_s, end_s)
        starts_s, ends_s, x, y = rows[rows[:, 1].searchsorted(start_s, "right") :].T.copy()
        counted_from_s = starts_s
        if (
            len(starts_s)
            and starts_s[0] < start_s
            and abs(start_s - self._last_end_s) < CONTIGUOUS_S
        ):
            counted_from_s = self._join_up(starts_s, start_s)
        self._last_end_s = end_s
        self.last_fixations = Fixations(starts_s, ends_s, x, y)

        counted = Fixations(counted_from_s, ends_s, x, y)
        measures = gaze_measures(counted, np.array((start_s, end_s)), self._areas)
        good = quality >= MIN_QUALITY
        values = {name: column.item() if good else math.nan for name, column in measures.items()}
        return values | {"gaze_quality": min(quality, 1.0)}

    def _join_up(self, starts_s: Floats, edge_s: float) -> Floats:
        """Starts by which the fixation across the edge is counted exactly once."""
        before = self.last_fixations
        if len(before.end_s) and before.end_s[-1] > starts_s[0] + 1e-6:
            starts_s[0] = before.start_s[-1]
            return starts_s
        # The last window could not see it yet, so it counts in this one.
        counted_from_s = starts_s.copy()
        counted_from_s[0] = max(starts_s[0], edge_s - MIN_FIXATION_S + 1e-6)
        return counted_from_s

    @abstractmethod
    def _fixations(self, start_s: float, end_s: float) -> tuple[Floats, float]:
        """A row of start, end, x and y for each fixation, and the window's quality."""


class RawGazeMeter(GazeMeter):
    def __init__(self, task: Task, layout: GazeLayout, rate_hz: float, clock: int | None) -> None:
        super().__init__(task, channels=2)
        self._layout, self._rate_hz = layout, float(rate_hz)
        self._clock, self._last_tick = clock, math.nan
        sides_mm = task.screen.width_mm, task.screen.height_mm
        self._screen_deg = [math.degrees(side / task.screen.distance_mm) for side in sides_mm]

    def push(self, stamps: Floats, values: Floats) -> None:
        if not len(stamps):
            return
        table = as_table(stamps, values, self._layout.channels)
        if self._clock is not None:
            # A bridge that polls sends a sample again when the tracker has no newer one.
            ticks = np.concatenate(((self._last_tick,), table[:, self._clock]))
            fresh = (ticks[1:] != ticks[:-1]) | (ticks[1:] == 0)
            stamps, table, self._last_tick = stamps[fresh], table[fresh], ticks[-1]
        self._samples.add(stamps, self._layout.points(table))

    def _fixations(self, start_s: float, end_s: float) -> tuple[Floats, float]:
        stamps, points = self._samples.take(start_s, end_s, FROZEN_S)
        rows, seen_s = _search(stamps, points, start_s, self._rate_hz, *self._screen_deg)
        return rows, seen_s / (end_s - start_s)


class FixationMeter(GazeMeter):
    """For a stream with one sample for each fixation, stamped at its end."""

    SACCADE_S = 0.1
    """The time before each fixation that its saccade accounts for."""
    LONGEST_S = 30.0003

    def __init__(self, task: Task, layout: GazeLayout, duration: int, scale_s: float) -> None:
        super().__init__(task, channels=3)
        self._layout = layout
        self._duration, self._scale_s = duration, scale_s

    def push(self, stamps: Floats, values: Floats) -> None:
        if len(stamps):
            table = as_table(stamps, values, self._layout.channels)
            events = np.column_stack((self._layout.points(table), table[:, self._duration]))
            self._samples.add(stamps, events)

    def _fixations(self, start_s: float, end_s: float) -> tuple[Floats, float]:
        stamps, events = self._samples.take(start_s, end_s, 0.0)
        rows: list[tuple[float, float, float, float]] = []
        for stop_s, (x, y, duration) in zip(stamps.tolist(), events.tolist(), strict=True):
            begin_s = stop_s - duration * self._scale_s
            if math.isnan(x) or not MIN_FIXATION_S <= stop_s - begin_s < self.LONGEST_S:
                continue
            # Some trackers report a fixation again and again as it grows.
            if rows and begin_s < (rows[-1][0] + rows[-1][1]) / 2:
                begin_s = rows.pop()[0]
            rows.append((max(begin_s, rows[-1][1]) if rows else begin_s, stop_s, x, y))

        seen_s, reached_s = 0.0, start_s
        for begin_s, stop_s, _, _ in rows:
            seen_s += stop_s - max(begin_s - self.SACCADE_S, reached_s)
            reached_s = stop_s
        return np.array(rows).reshape(-1, 4), seen_s / (end_s - start_s)


@kernel
def _search(
    stamps: Floats,
    points: Floats,
    start_s: float,
    rate_hz: float,
    width_deg: float,
    height_deg: float,
) -> tuple[Floats, float]:
    """The fixations' rows, and for how long since `start_s` the gaze could be read."""
    if len(stamps) < 2:
        return np.empty((0, 4)), 0.0
    times_s, step_s = spread_bursts(stamps, rate_hz)
    if not 1e-5 < step_s < MAX_STEP_S:
        return np.empty((0, 4)), 0.0
    times_s, x, y = usable_samples(times_s, points)
    rows, steady = find_fixations(times_s, x, y, step_s, width_deg, height_deg)
    valid = 0
    for time_s in times_s:
        valid += time_s >= start_s + step_s / 3
    return rows, steady * valid * step_s


@kernel
def _mean_of_eyes(
    table: Floats, eyes: Ints, invalid: Floats, width: float, height: float
) -> Floats:
    points = np.empty((len(table), 2))
    for i in range(len(table)):
        sum_x = sum_y = seen = 0.0
        for eye in range(len(eyes)):
            x, y = table[i, eyes[eye, 0]], table[i, eyes[eye, 1]]
            # No tracker follows an eye to a whole screen beyond the edge.
            valid = -width < x < 2 * width and -height < y < 2 * height
            for marker in invalid:
                valid &= not (x == marker and y == marker)
            if valid:
                sum_x, sum_y, seen = sum_x + x, sum_y + y, seen + 1
        points[i, 0], points[i, 1] = sum_x / seen / width, sum_y / seen / height
    return points
