"""A trained controller, in memory and on disk."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from cohelm_models.arrays import Ints
from cohelm_models.bundle import archive, packing
from cohelm_models.bundle.archive import check_destination
from cohelm_models.bundle.candidate import Candidate
from cohelm_models.bundle.provenance import Influence, Provenance, Verdict
from cohelm_models.decision.checks import seal_arrays
from cohelm_models.decision.classifier import Classifier
from cohelm_models.decision.context import Context
from cohelm_models.decision.guard import Guard
from cohelm_models.decision.inputs import DerivedInputs
from cohelm_models.decision.model import Ensemble, Model
from cohelm_models.decision.observer import Observer
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import SELECTED
from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.task import Task

__all__ = ["Bundle", "Provenance", "builtin_bundles", "check_destination", "load_bundle"]

BUILTIN_FOLDER = Path(__file__).parents[1] / "bundles"


@dataclass(frozen=True, eq=False)
class Bundle:
    task: Task
    """Narrowed to the settings that the training data had."""
    classifiers: tuple[Classifier, ...]
    """One for each situation, one for them all, or none in a bundle that is only evaluated."""
    confusion: Ints
    """(V, 2, 2): held-out windows of the worst and best missions, by evidence above 0.5."""
    model: Model
    """The nominal model, which the belief follows."""
    posterior: Ensemble
    policies: dict[str, Candidate]
    selected: str
    provenance: Provenance
    report: str = ""
    """One self-contained HTML page."""
    spares: tuple[Observer, ...] = ()
    """For what is left of the features when sensors are lost."""
    context: Context | None = None
    guard: Guard | None = None
    verdict: Verdict | None = None
    influences: dict[str, dict[str, Influence]] = field(default_factory=dict)
    """By situation, then by input: what moved the classifier's evidence in training."""

    def __post_init__(self) -> None:
        seal_arrays(self, confusion=(np.int64, "situations labels labels"))
        for part, (size, expected) in self._sizes().items():
            if size != expected:
                raise CohelmError(f"The {part} has size {size}, where {expected} is expected.")
        if self.selected not in self.policies:
            raise CohelmError(f"The selected policy, {self.selected}, is not among the candidates.")
        if self.guard and self.guard.fallback not in self.task.actions:
            raise CohelmError(f"The fallback, {self.guard.fallback}, is not among the actions.")

    @property
    def situations(self) -> tuple[str, ...]:
        """What the controller can see for certain: here, the settings that are in force."""
        return tuple(self.task.actions)

    @cached_property
    def observers(self) -> tuple[Observer, ...]:
        """That of all the features, then the spares. None in a bundle without classifiers."""
        full = Observer(self.classifiers, self.confusion, self.model.observation)
        return (full, *self.spares) if self.classifiers or self.spares else ()

    @property
    def context_features(self) -> tuple[str, ...]:
        """Those that the model itself follows: the reward and the gauges."""
        return (self.task.reward, *self.context.layout.gauges) if self.context else ()

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Those that any classifier reads, or the model."""
        inputs = [name for one in self.observers for name in one.features]
        return DerivedInputs(self.task).measured_for([*inputs, *self.context_features])

    @property
    def simulated(self) -> bool:
        return self.provenance.simulated

    @cached_property
    def hash(self) -> str:
        return archive.content_hash(*packing.pack(self))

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
        archive.write_archive(Path(path), *packing.pack(self), self.report, overwrite)

    def _sizes(self) -> dict[str, tuple[Any, Any]]:
        """Each part's size beside the one that it must have, since kernels check no index."""
        _, levels, observations = self.model.observation.shape
        states, actions = (len(self.situations), levels), len(self.task.actions)
        contexts = self.context.layout.shape[2] if self.context else 1
        sizes: dict[str, tuple[Any, Any]] = {
            "nominal model": (self.model.transition.shape[:3], (actions, *states)),
            "posterior": (self.posterior.transition.shape[1:4], (actions, *states)),
            "posterior's observation": (self.posterior.observation.shape[3], observations),
            "confusion": (self.confusion.shape, (states[0], 2, 2)),
        }
        if self.context:
            sizes["context"] = self.context.layout.shape, (actions, states[0], contexts, levels)
            sizes["context's posterior"] = len(self.context.samples), len(self.posterior)
        for at, observer in enumerate(self.observers):
            grades = [len(classifier.cuts) + 1 for classifier in observer.classifiers]
            count = 1 if len(grades) == 1 else states[0]
            sizes[f"classifiers' output in set {at}"] = grades, [observations] * count
            sizes[f"observation of set {at}"] = observer.observation.shape, (*states, observations)
        for name, candidate in self.policies.items():
            policy = candidate.policy
            found = (*policy.vectors_at(0, 0, 0).shape[::2], policy.probabilities.shape[2])
            sizes[f"policy {name}"] = found, (*states, actions)
            if isinstance(policy, Plan):
                sizes[f"context of {name}"] = policy.values.shape[2], contexts
        return sizes

    def _comparisons(self, task: Task) -> list[tuple[str, object, object]]:
        def values(of: Task, setting: str) -> str | None:
            return " or ".join(of.settings[setting].values) if setting in of.settings else None

        ours = self.task
        return [
            ("its name", ours.name, task.name),
            ("the window length", f"{ours.window_s:g} s", f"{task.window_s:g} s"),
            *([("the number of windows", ours.horizon, task.horizon)] if self.context else []),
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
        bundle = Bundle(**packing.unpack(document, arrays), report=report)
    except ValidationError as error:
        raise archive.damaged(path, describe_faults(error)) from None
    except KeyError as error:
        raise archive.damaged(path, f"it lacks the array {error}") from None
    except CohelmError as error:
        raise archive.damaged(path, str(error).rstrip(".")) from None
    # Packed again by a later cohelm, it could gain keys, and recordings would no longer know it.
    vars(bundle)["hash"] = archive.content_hash(document, arrays)
    return bundle
