"""A trained controller, in memory and on disk."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from cohelm_models.arrays import Ints
from cohelm_models.decision import archive
from cohelm_models.decision.archive import Arrays, Document, check_destination
from cohelm_models.decision.candidate import Bounds, Candidate, ScoreSummary
from cohelm_models.decision.checks import seal_arrays
from cohelm_models.decision.classifier import Classifier
from cohelm_models.decision.model import Ensemble, Model
from cohelm_models.decision.observer import Observer
from cohelm_models.decision.policy import SELECTED, Policy, Reading
from cohelm_models.declarations import Declaration
from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.task import Task

__all__ = ["Bundle", "Provenance", "builtin_bundles", "check_destination", "load_bundle"]

BUILTIN_FOLDER = Path(__file__).with_name("bundles")

_NOT_ARRAYS = ("features", "classifiers", "reads")


@dataclass(frozen=True)
class Provenance:
    """Where a bundle comes from. It has no date, so that a seed always gives the same hash."""

    recipe: str
    seed: int
    table_digest: str | None = None
    simulated: bool = False
    """Whether any of the training missions was."""
    cohelm_version: str = field(default_factory=lambda: version("cohelm"))
    notes: tuple[str, ...] = ()
    extra: dict[str, str] = field(default_factory=dict)
    """Whatever else its maker wants on record, such as the command that made the table."""


@dataclass(frozen=True, eq=False)
class Bundle:
    task: Task
    """Narrowed to the settings that the training data had."""
    classifiers: tuple[Classifier, ...]
    """One for each situation, or none in a bundle that serves only for evaluation."""
    confusion: Ints
    """(V, L, O): how the classifiers labelled the test windows."""
    model: Model
    """The nominal model, which the belief follows."""
    posterior: Ensemble
    policies: dict[str, Candidate]
    selected: str
    provenance: Provenance
    report: str = ""
    """Markdown."""
    spares: tuple[Observer, ...] = ()
    """For what is left of the features when sensors are lost."""

    def __post_init__(self) -> None:
        seal_arrays(self, confusion=(np.int64, "situations levels observations"))
        _, levels, observations = self.model.observation.shape
        states, actions = (len(self.situations), levels), len(self.task.actions)
        shapes: dict[str, tuple[Any, Any]] = {
            "nominal model": (self.model.transition.shape[:3], (actions, *states)),
            "posterior": (self.posterior.transition.shape[1:4], (actions, *states)),
            "posterior's observation": (self.posterior.observation.shape[3], observations),
            "confusion": (self.confusion.shape, (*states, observations)),
        }
        for at, observer in enumerate(self.observers):
            grades = [len(classifier.cuts) + 1 for classifier in observer.classifiers]
            shapes[f"classifiers' output in set {at}"] = grades, [observations] * states[0]
            shapes[f"observation of set {at}"] = observer.observation.shape, (*states, observations)
        for name, candidate in self.policies.items():
            policy = candidate.policy
            found = (*policy.vectors.shape[::2], policy.probabilities.shape[2])
            shapes[f"policy {name}"] = found, (*states, actions)
            if policy.reads == "output" and not self.outputs_are_levels:
                raise CohelmError(f"{name} takes {observations} outputs for {levels} levels.")
        for part, (size, expected) in shapes.items():
            if size != expected:
                raise CohelmError(f"The {part} has size {size}, where {expected} is expected.")
        if self.selected not in self.policies:
            raise CohelmError(f"The selected policy, {self.selected}, is not among the candidates.")

    @property
    def situations(self) -> tuple[str, ...]:
        """What the controller can see for certain: here, the settings that are in force."""
        return tuple(self.task.actions)

    @property
    def outputs_are_levels(self) -> bool:
        """Whether a classifier has one output for each level, as a policy on outputs needs."""
        return bool(self.confusion.shape[1] == self.confusion.shape[2])

    @cached_property
    def observers(self) -> tuple[Observer, ...]:
        """That of all the features, then the spares. None in a bundle without classifiers."""
        full = Observer(self.classifiers, self.confusion, self.model.observation)
        return (full, *self.spares) if self.classifiers or self.spares else ()

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Those that any classifier reads."""
        return tuple(dict.fromkeys(name for one in self.observers for name in one.features))

    @property
    def simulated(self) -> bool:
        return self.provenance.simulated

    @cached_property
    def hash(self) -> str:
        return archive.content_hash(*_pack(self))

    def resolve(self, policy: str) -> str:
        """The name of the candidate that `policy` stands for."""
        if policy not in (names := [*self.policies, SELECTED]):
            raise CohelmError(f"The bundle has no policy {policy!r}. It has {', '.join(names)}.")
        return self.selected if policy == SELECTED else policy

    def check_can_control(self, task: Task) -> None:
        """Raise unless windows of `task` mean what they meant in training."""
        if not self.classifiers:
            raise CohelmError(
                "This bundle has no classifiers, so it can be evaluated but cannot control or "
                "replay a mission. Use the demo bundle, or make one with `cohelm train`."
            )
        for aspect, trained, found in self._comparisons(task):
            if trained != found:
                raise CohelmError(
                    f"The bundle does not fit the task: {aspect} was {trained} in training and "
                    f"is {found or 'absent'} here. Train a bundle for this task."
                )

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        """Write the whole folder or nothing. `check_destination` tells beforehand if it can."""
        archive.write_archive(Path(path), *_pack(self), self.report, overwrite)

    def _comparisons(self, task: Task) -> list[tuple[str, object, object]]:
        def values(of: Task, setting: str) -> str | None:
            return " or ".join(of.settings[setting].values) if setting in of.settings else None

        ours = self.task
        return [
            ("its name", ours.name, task.name),
            ("the window length", f"{ours.window_s:g} s", f"{task.window_s:g} s"),
            *(
                (f"setting {name}", values(ours, name), values(task, name))
                for name in ours.settings
            ),
            *(
                (aspect, was, task.meaning_of(name).get(aspect))
                for name in self.features
                for aspect, was in ours.meaning_of(name).items()
            ),
        ]


def builtin_bundles() -> list[str]:
    return sorted(path.parent.name for path in BUILTIN_FOLDER.glob(f"*/{archive.DOCUMENT}"))


def load_bundle(name_or_path: Path | str) -> Bundle:
    """A built-in bundle by its name, or a folder. Write `./demo` for a folder of such a name."""
    builtins = builtin_bundles()
    path = Path(name_or_path)
    if name_or_path in builtins or (str(path) in builtins and not path.exists()):
        path = BUILTIN_FOLDER / path
    if not path.exists():
        raise CohelmError(f"There is no bundle at {path}. Built in: {', '.join(builtins)}.")
    document, arrays, report = archive.read_archive(path)
    try:
        return _unpack(_Manifest.model_validate(document), arrays, report)
    except ValidationError as error:
        raise archive.damaged(path, describe_faults(error)) from None
    except KeyError as error:
        raise archive.damaged(path, f"it lacks the array {error}") from None
    except CohelmError as error:
        raise archive.damaged(path, str(error).rstrip(".")) from None


class _PolicyEntry(Declaration):
    reads: Reading
    bounds: Bounds | None
    scores: ScoreSummary | None


class _Manifest(Declaration):
    """Everything but the arrays."""

    selected: str
    provenance: Provenance
    policies: dict[str, _PolicyEntry]
    classifier_features: tuple[tuple[str, ...], ...]
    spare_features: tuple[tuple[tuple[str, ...], ...], ...]
    task: Task


def _array_fields(part: Any) -> list[str]:
    return [field.name for field in fields(part) if field.name not in _NOT_ARRAYS]


def _features_of(classifiers: tuple[Classifier, ...]) -> tuple[tuple[str, ...], ...]:
    return tuple(classifier.features for classifier in classifiers)


def _pack(bundle: Bundle) -> tuple[Document, Arrays]:
    manifest = _Manifest(
        selected=bundle.selected,
        provenance=bundle.provenance,
        policies={
            name: _PolicyEntry(reads=one.policy.reads, bounds=one.bounds, scores=one.scores)
            for name, one in bundle.policies.items()
        },
        classifier_features=_features_of(bundle.classifiers),
        spare_features=tuple(_features_of(spare.classifiers) for spare in bundle.spares),
        task=bundle.task,
    )
    parts = {
        "model": bundle.model,
        "posterior": bundle.posterior,
        **{f"classifier{at}": one for at, one in enumerate(bundle.classifiers)},
        **{f"policy{at}": one.policy for at, one in enumerate(bundle.policies.values())},
    }
    for number, spare in enumerate(bundle.spares):
        parts[f"spare{number}"] = spare
        parts |= {f"spare{number}.classifier{at}": one for at, one in enumerate(spare.classifiers)}
    arrays: Arrays = {"confusion": bundle.confusion}
    for prefix, part in parts.items():
        for name in _array_fields(part):
            # Samples of a posterior are noisy far above single precision, and are the bulk.
            kind = np.float32 if part is bundle.posterior else None
            arrays[f"{prefix}.{name}"] = np.asarray(getattr(part, name), dtype=kind)
    # Without its defaults, a task keeps its hash when a later cohelm adds an optional key.
    task = bundle.task.model_dump(mode="json", exclude_defaults=True)
    return manifest.model_dump(mode="json") | {"task": task}, arrays


def _unpack(manifest: _Manifest, arrays: Arrays, report: str) -> Bundle:
    def stored(kind: type, prefix: str) -> dict[str, Any]:
        return {name: arrays[f"{prefix}.{name}"] for name in _array_fields(kind)}

    def classifiers(prefix: str, read: tuple[tuple[str, ...], ...]) -> tuple[Classifier, ...]:
        return tuple(
            Classifier(features, **stored(Classifier, f"{prefix}classifier{at}"))
            for at, features in enumerate(read)
        )

    return Bundle(
        task=manifest.task,
        classifiers=classifiers("", manifest.classifier_features),
        confusion=arrays["confusion"],
        model=Model(**stored(Model, "model")),
        posterior=Ensemble(**stored(Ensemble, "posterior")),
        policies={
            name: Candidate(
                Policy(**stored(Policy, f"policy{at}"), reads=entry.reads),
                entry.bounds,
                entry.scores,
            )
            for at, (name, entry) in enumerate(manifest.policies.items())
        },
        selected=manifest.selected,
        provenance=manifest.provenance,
        report=report,
        spares=tuple(
            Observer(classifiers(f"spare{at}.", read), **stored(Observer, f"spare{at}"))
            for at, read in enumerate(manifest.spare_features)
        ),
    )
