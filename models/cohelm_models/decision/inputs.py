"""What a classifier may read besides a window's features."""

from collections.abc import Iterable, Mapping
from math import isfinite

from cohelm_models.task import Task

WINDOW = "window"


class DerivedInputs:
    """The window's number, the settings in force, and how far each gauge has moved.

    A gauge's reading is never one: it follows the policy, and would be counted again and again.
    """

    def __init__(self, task: Task) -> None:
        features = task.features
        covered = {one.of for one in features.values() if one.kind == "change"}
        self.changes = {
            f"{name} change": name
            for name, one in features.items()
            if one.kind == "gauge" and one.of not in covered and name != task.reward
        }
        self.settings = [
            {
                f"{name}: {value}": float(chosen[name] == value)
                for name, setting in task.settings.items()
                for value in setting.values[1:]
            }
            for chosen in task.actions.values()
        ]
        """For each situation."""

    def of(
        self,
        window: int,
        situation: int,
        features: Mapping[str, float | None],
        previous: Mapping[str, float | None],
    ) -> dict[str, float]:
        """The features and the derived inputs, NaN where unmeasured."""
        inputs = {name: float("nan") if one is None else one for name, one in features.items()}
        for name, gauge in self.changes.items():
            now, before = inputs.get(gauge, float("nan")), previous.get(gauge)
            inputs[name] = now - (before if before is not None and isfinite(before) else now)
        return inputs | self.settings[situation] | {WINDOW: window}

    def measured_for(self, inputs: Iterable[str]) -> tuple[str, ...]:
        """The features that these inputs take."""
        free = {WINDOW, *self.settings[0]}
        return tuple(dict.fromkeys(self.changes.get(one, one) for one in inputs if one not in free))
