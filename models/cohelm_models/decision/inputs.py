"""What a classifier may read besides a window's features."""

from collections.abc import Iterable, Mapping
from math import isfinite, nan

from cohelm_models.task import Task

_OPENING_SHARE = 0.1


def opening_of(task: Task) -> int:
    """The number of windows in which a mission still shows how it was set up."""
    return round(_OPENING_SHARE * task.horizon)


class DerivedInputs:
    """The settings in force, and what the gauges say of the person.

    That is how far each has moved, and in the opening, where it stands. Later readings follow the
    policy as much as the person, and would be counted again in every window. The window's number
    is no input: a late one would look good only for having been reached.
    """

    def __init__(self, task: Task) -> None:
        features = task.features
        covered = {one.of for one in features.values() if one.kind == "change"}
        gauges = [name for name in features if features[name].kind == "gauge"]
        gauges = [name for name in gauges if name != task.reward]
        self._changes = {f"{one} change": one for one in gauges if features[one].of not in covered}
        self._openings = {f"early {one}": one for one in gauges}
        self.of_gauges = self._changes | self._openings
        """The gauge that each of these inputs is taken from."""
        self.settings = [
            {
                f"{name}: {value}": float(chosen[name] == value)
                for name, setting in task.settings.items()
                for value in setting.values[1:]
            }
            for chosen in task.actions.values()
        ]
        """For each situation."""
        self._opening = opening_of(task)

    def of(
        self,
        window: int,
        situation: int,
        features: Mapping[str, float | None],
        previous: Mapping[str, float | None],
    ) -> dict[str, float]:
        """The features and the derived inputs, NaN where unmeasured."""
        inputs = {name: nan if one is None else one for name, one in features.items()}
        for name, gauge in self._changes.items():
            now, before = inputs.get(gauge, nan), previous.get(gauge)
            inputs[name] = now - (before if before is not None and isfinite(before) else now)
        for name, gauge in self._openings.items():
            inputs[name] = inputs.get(gauge, nan) * (window < self._opening)
        return inputs | self.settings[situation]

    def measured_for(self, inputs: Iterable[str]) -> tuple[str, ...]:
        """The features that these inputs take."""
        free = self.settings[0]
        taken = (self.of_gauges.get(name, name) for name in inputs if name not in free)
        return tuple(dict.fromkeys(taken))
