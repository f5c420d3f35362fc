"""The rest before a mission, against which a person's physiology is read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task


def resting_roles(task: Task) -> list[str]:
    """The sensors that the task reads against a baseline."""
    return list(dict.fromkeys(f.source for f in task.features.values() if f.minus_rest))


def rest_edges(task: Task, start_s: float) -> Floats:
    """The rest, cut into windows as long as a mission's: variability grows with the span."""
    return start_s + task.window_s * np.arange(max(1, round(task.rest_s / task.window_s)) + 1.0)


def resting_levels(task: Task, measures: Mapping[str, Floats]) -> dict[str, float]:
    """The mean of each measure that the task subtracts, if half of the rest or more gave one."""
    levels = {}
    for feature in task.features.values():
        if feature.minus_rest and feature.of in measures:
            values = measures[feature.of]
            measured = values[np.isfinite(values)]
            if 2 * len(measured) >= len(values):
                levels[feature.of] = float(measured.mean())
    return levels


class RestMeter:
    """Measures one sensor over a rest that starts with the first sample pushed."""

    def __init__(self, task: Task, track: SensorTrack) -> None:
        self._task = task
        self._track = track
        self._edges_s = rest_edges(task, np.nan)
        self._windows: list[dict[str, float]] = []
        self.fault: str | None = None
        """The first failure of a lab's own meter."""

    def push(self, stamps: Floats, values: NDArray[Any]) -> None:
        if np.isnan(self._edges_s[0]):
            self._edges_s = rest_edges(self._task, stamps[0] - self._track.period_s)
        self._track.push(stamps, values)
        while self.progress < 1 and self._track.has_passed(self._edges_s[len(self._windows) + 1]):
            start_s, end_s = self._edges_s[len(self._windows) :][:2]
            self._windows.append(self._track.meter.measure(start_s, end_s))
            self.fault = self.fault or self._track.fault

    @property
    def progress(self) -> float:
        """The share of the rest's windows that are measured."""
        return len(self._windows) / (len(self._edges_s) - 1)

    def measures(self) -> dict[str, Floats]:
        """Each measure, window by window."""
        names = self._windows[0] if self._windows else {}
        return {name: np.array([window[name] for window in self._windows]) for name in names}

    def levels(self) -> dict[str, float]:
        return resting_levels(self._task, self.measures())
