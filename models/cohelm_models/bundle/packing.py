"""A bundle's parts as a document and plain arrays, and back. docs/train.md describes the format."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from cohelm_models.bundle.archive import Arrays, Document
from cohelm_models.bundle.candidate import Bounds, Candidate, ScoreSummary
from cohelm_models.bundle.provenance import Influence, Provenance, Verdict
from cohelm_models.decision.classifier import Classifier
from cohelm_models.decision.context import Context
from cohelm_models.decision.guard import Guard
from cohelm_models.decision.layout import Layout
from cohelm_models.decision.model import Ensemble, Model
from cohelm_models.decision.observer import Observer
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import Policy, Reading
from cohelm_models.formats.declarations import Declaration
from cohelm_models.task import Task

if TYPE_CHECKING:
    from cohelm_models.bundle import Bundle

_NOT_ARRAYS = ("features", "classifiers", "reads", "layout", "temper", "couplings")


class _PolicyEntry(Declaration):
    reads: Reading
    is_plan: bool
    bounds: Bounds | None
    scores: ScoreSummary | None


class _ContextEntry(Declaration):
    layout: Layout
    temper: float
    couplings: tuple[float, ...]


class _Manifest(Declaration):
    """Everything but the arrays."""

    selected: str
    verdict: Verdict | None
    provenance: Provenance
    policies: dict[str, _PolicyEntry]
    classifier_features: tuple[tuple[str, ...], ...]
    spare_features: tuple[tuple[tuple[str, ...], ...], ...]
    context: _ContextEntry | None
    guard: Guard | None
    influences: dict[str, dict[str, Influence]]
    task: Task


def pack(bundle: "Bundle") -> tuple[Document, Arrays]:
    context = bundle.context
    manifest = _Manifest(
        selected=bundle.selected,
        verdict=bundle.verdict,
        provenance=bundle.provenance,
        policies={
            name: _PolicyEntry(
                reads=one.policy.reads,
                is_plan=isinstance(one.policy, Plan),
                bounds=one.bounds,
                scores=one.scores,
            )
            for name, one in bundle.policies.items()
        },
        classifier_features=_features_of(bundle.classifiers),
        spare_features=tuple(_features_of(spare.classifiers) for spare in bundle.spares),
        context=_ContextEntry.model_validate(context, from_attributes=True) if context else None,
        guard=bundle.guard,
        influences=bundle.influences,
        task=bundle.task,
    )
    # Without its defaults, a task keeps its hash when a later cohelm adds an optional key.
    task = bundle.task.model_dump(mode="json", exclude_defaults=True)
    return manifest.model_dump(mode="json") | {"task": task}, _arrays_of(bundle)


def unpack(document: Document, arrays: Arrays) -> dict[str, Any]:
    """The fields of a `Bundle`, but for its report."""
    manifest = _Manifest.model_validate(document)

    def stored(kind: type, prefix: str) -> dict[str, Any]:
        return {name: arrays[f"{prefix}.{name}"] for name in _array_fields(kind)}

    def classifiers(prefix: str, read: tuple[tuple[str, ...], ...]) -> tuple[Classifier, ...]:
        return tuple(
            Classifier(features, **stored(Classifier, f"{prefix}classifier{at}"))
            for at, features in enumerate(read)
        )

    def policy(prefix: str, entry: _PolicyEntry) -> Policy | Plan:
        if entry.is_plan:
            return Plan(**stored(Plan, prefix))
        return Policy(**stored(Policy, prefix), reads=entry.reads)

    as_they_are = "task", "selected", "provenance", "guard", "verdict", "influences"
    context = manifest.context
    return {name: getattr(manifest, name) for name in as_they_are} | {
        "classifiers": classifiers("", manifest.classifier_features),
        "confusion": arrays["confusion"],
        "model": Model(**stored(Model, "model")),
        "posterior": Ensemble(**stored(Ensemble, "posterior")),
        "context": Context(**stored(Context, "context"), **dict(context)) if context else None,
        "policies": {
            name: Candidate(policy(f"policy{at}", entry), entry.bounds, entry.scores)
            for at, (name, entry) in enumerate(manifest.policies.items())
        },
        "spares": tuple(
            Observer(classifiers(f"spare{at}.", read), **stored(Observer, f"spare{at}"))
            for at, read in enumerate(manifest.spare_features)
        ),
    }


def _arrays_of(bundle: "Bundle") -> Arrays:
    parts: dict[str, object] = {
        "model": bundle.model,
        "posterior": bundle.posterior,
        **({"context": bundle.context} if bundle.context else {}),
        **{f"classifier{at}": one for at, one in enumerate(bundle.classifiers)},
        **{f"policy{at}": one.policy for at, one in enumerate(bundle.policies.values())},
    }
    for number, spare in enumerate(bundle.spares):
        parts[f"spare{number}"] = spare
        parts |= {f"spare{number}.classifier{at}": one for at, one in enumerate(spare.classifiers)}
    arrays: Arrays = {"confusion": bundle.confusion}
    for prefix, part in parts.items():
        for name in _array_fields(part):
            # These are the bulk, and are noisy far above single precision.
            is_bulk = part is bundle.posterior or name in ("samples", "values")
            arrays[f"{prefix}.{name}"] = np.asarray(
                getattr(part, name), dtype=np.float32 if is_bulk else None
            )
    return arrays


def _array_fields(part: Any) -> list[str]:
    return [field.name for field in fields(part) if field.name not in _NOT_ARRAYS]


def _features_of(classifiers: tuple[Classifier, ...]) -> tuple[tuple[str, ...], ...]:
    return tuple(classifier.features for classifier in classifiers)
