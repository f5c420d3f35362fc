"""Whether a baseline can be trusted. These are cautions for the operator, who can repeat it."""

from collections.abc import Mapping, Sequence

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.task import Task

_SPOILT_SHARE = 0.25


def doubts_about_rest(
    task: Task, measures: Mapping[str, Floats], earlier: Sequence[Mapping[str, float]]
) -> list[str]:
    """Artefacts, drift, and distance from the same person's `earlier` levels.

    `measures` has a value for each window of the rest.
    """
    doubts = []
    for name, limits in task.rest_checks.items():
        values = measures.get(name, np.empty(0))
        (measured,) = np.nonzero(np.isfinite(values))
        if (spoilt := len(values) - len(measured)) > _SPOILT_SHARE * len(values):
            doubts.append(f"Artefacts hid {limits.title} in {spoilt} of {len(values)} windows.")
        if len(measured) < 3:
            continue
        drift = np.polyfit(measured, values[measured], 1)[0] * (len(values) - 1)
        if limits.drift is not None and abs(drift) > limits.drift:
            doubts.append(f"During the rest, {limits.title} drifted by {drift:+.0f} {limits.unit}.")
        if before := [levels[name] for levels in earlier if name in levels]:
            level, usual = values[measured].mean(), np.median(before)
            if max(level, usual) > limits.ratio * min(level, usual):
                doubts.append(
                    f"At rest, {limits.title} is {level:.0f} {limits.unit}, "
                    f"against {usual:.0f} in this person's earlier rests."
                )
    return doubts
