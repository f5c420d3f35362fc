"""What moved the evidence of a stored decision."""

from pydantic import BaseModel, Field

from cohelm_models.decision.drivers import drivers_of
from cohelm_models.journal import Decided, Started
from cohelm_models.task import Task
from cohelm_service.missions.bundles import BundleCatalog


class Driver(BaseModel):
    feature: str
    title: str
    value: float | None = Field(description="Null for an input that is derived from others.")
    contribution: float = Field(description="Its SHAP share of the evidence; above 0 is better.")


class WindowDrivers(BaseModel):
    window: int
    drivers: list[Driver] = Field(description="Largest first; none for an unmeasured window.")


def explain(
    started: Started, decision: Decided, before: Decided | None, catalog: BundleCatalog
) -> WindowDrivers:
    shares: dict[str, float] = {}
    if started.bundle and decision.evidence is not None:
        bundle = catalog.recall(started.bundle).bundle
        ignored = (*started.without, *decision.doubted)
        previous = before.features if before else None
        shares = drivers_of(
            bundle, decision.window, decision.applied, decision.features, previous, ignored
        )
    return WindowDrivers(
        window=decision.window,
        drivers=[
            Driver(
                feature=name,
                title=title_of(started.task, name),
                value=decision.features.get(name),
                contribution=share,
            )
            for name, share in shares.items()
        ],
    )


def title_of(task: Task, name: str) -> str:
    """Words for a feature, from what the task says that it measures."""
    feature = task.features.get(name)
    if feature and feature.kind == "change":
        name = f"{feature.of} change"
    elif feature and feature.kind == "count" and feature.of not in name:
        name = f"{name} {feature.of}"
    if feature is None or feature.source == "game":
        return name.replace("_", " ")
    check = task.rest_checks.get(feature.of)
    measure = check.title if check else feature.of.removesuffix("_s").replace("_", " ")
    return f"{measure} above rest" if feature.minus_rest else measure
