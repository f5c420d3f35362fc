"""What turns one set of sources into an observation, and how far to believe it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.decision.checks import check_probabilities, seal_arrays
from cohelm_models.decision.classifier import Classifier
from cohelm_models.task import Task

GAME = "game"


@dataclass(frozen=True, eq=False)
class Observer:
    classifiers: tuple[Classifier, ...]
    """One for each situation, or one for them all."""
    confusion: Ints
    """(V, 2, 2): held-out windows of the worst and best missions, by evidence above 0.5."""
    observation: Floats
    """(V, L, O): how likely each of their outputs is."""

    def __post_init__(self) -> None:
        axes = "situations levels observations"
        seal_arrays(
            self, confusion=(np.int64, "situations labels labels"), observation=(float, axes)
        )
        check_probabilities("observation", self.observation, axes=1)

    def classifier_in(self, situation: int) -> Classifier:
        return self.classifiers[situation % len(self.classifiers)]

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Those that any classifier reads."""
        return tuple(dict.fromkeys(name for one in self.classifiers for name in one.features))


def by_source(task: Task, features: Iterable[str]) -> dict[str, list[str]]:
    """Sensors first. A column that the task does not declare is as indispensable as the game's."""
    groups: dict[str, list[str]] = {source: [] for source in (*task.sensors, GAME)}
    for name in features:
        groups[task.features[name].source if name in task.features else GAME].append(name)
    return {source: names for source, names in groups.items() if names}
