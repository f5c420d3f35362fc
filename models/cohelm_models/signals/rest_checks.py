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
            change = f"{_rounded(drift):+g} {limits.unit}"
            doubts.append(f"During the rest, {limits.title} drifted by {change}.")
        before = [levels[name] for levels in earlier if name in levels]
        if before and limits.ratio:
            level, usual = values[measured].mean(), np.median(before)
            if max(level, usual) > limits.ratio * min(level, usual):
                doubts.append(
                    f"At rest, {limits.title} is {_rounded(level):g} {limits.unit}, "
                    f"against {_rounded(usual):g} in this person's earlier rests."
                )
    return doubts


def _rounded(value: float) -> float:
    """Whole, or to two figures where a measure's unit makes it small."""
    return float(f"{value:.0f}" if abs(value) >= 10 else f"{value:.2g}")
