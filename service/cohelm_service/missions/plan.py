"""A mission that is ready to start, prepared away from the control loop."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cohelm_models.decision.controller import Controller
from cohelm_models.task import Task
from cohelm_service.missions.shelf import Shelved


@dataclass(frozen=True)
class Plan:
    participant: str | None
    seed: int
    without: tuple[str, ...]
    shelved: Shelved | None
    controller: Controller


def unmeasurable(
    task: Task, features: Collection[str], sensors: Collection[str], rest: Mapping[str, float]
) -> list[str]:
    """Why some of these features cannot be measured with these sensors and this baseline."""
    causes: dict[str, list[str]] = {}
    for name in features:
        feature = task.features.get(name)
        if feature is None:
            cause = "the task does not declare how to measure"
        elif feature.source != "game" and feature.source not in sensors:
            own = task.meters.get(feature.source)
            layout = f" (type {own.stream_type}, with {', '.join(own.channels)})" if own else ""
            cause = f"no {feature.source} stream{layout} is found for"
        elif feature.minus_rest and feature.of not in rest:
            cause = "no baseline has been taken for"
        else:
            continue
        causes.setdefault(cause, []).append(name)
    return [f"{cause} {', '.join(names)}" for cause, names in causes.items()]
