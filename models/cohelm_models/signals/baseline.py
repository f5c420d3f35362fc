"""The rest before a mission, against which a person's physiology is read."""

from collections.abc import Mapping

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.task import Task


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
