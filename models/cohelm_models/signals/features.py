"""From what the sensors measure to the features that a task declares."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.task import Task

_Values = TypeVar("_Values", float, Floats)


def sensor_features(
    task: Task, measures: Mapping[str, _Values], rest: Mapping[str, float | _Values]
) -> dict[str, _Values]:
    """The features that these measures give, for one window or for an array of them.

    `rest` holds the baseline. A feature that needs one and has none is NaN.
    """
    features = {}
    for name, feature in task.features.items():
        if feature.source != "game" and feature.of in measures:
            resting = rest.get(feature.of, np.nan) if feature.minus_rest else 0.0
            features[name] = feature.scale * (measures[feature.of] - resting)
    return features
