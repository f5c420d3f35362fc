"""A batch of either kind, with the transformations that come with it, as the command sees it.

Tables bring pandas, so only the cases that read or write one import their modules.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch
from cohelm_offline.evc.labels import some_of
from cohelm_offline.symmetry import control, grids
from cohelm_offline.symmetry.augmenting import as_samples, augment
from cohelm_offline.symmetry.discrete import Verdict, assess
from cohelm_offline.symmetry.flow import Density
from cohelm_offline.symmetry.mappings import Transformation, read_transformation
from cohelm_offline.symmetry.samples import Samples, find_arrays

if TYPE_CHECKING:
    import pandas as pd

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Case:
    batch: Batch | Samples
    transformations: dict[str, Transformation] = field(default_factory=dict)
    simulated: bool = False
    grid: grids.Grid | None = None
    lacks: tuple[str, ...] = ()
    """Arrays that the user's file does not have, and that an output must not make up."""
    unread: tuple[str, ...] = ()
    """Arrays of that file whose names mean nothing here."""

    @property
    def size(self) -> int:
        batch = self.batch
        return int(batch.counts.sum()) if isinstance(batch, Batch) else len(batch.actions)

    @property
    def notes(self) -> tuple[str, ...]:
        if isinstance(self.batch, Batch):
            return self.batch.notes
        if self.unread and "rewards" in self.lacks:
            return (f"The test has no rewards. Arrays not read: {some_of(self.unread)}.",)
        return ()

    def assess(
        self,
        alleged: dict[str, Transformation],
        tolerance: float,
        quantile: float,
        seed: int,
        progress: Callable[[str, int, int], None],
    ) -> dict[str, Verdict]:
        judge: Callable[[Transformation], Verdict]
        if isinstance(self.batch, Batch):
            judge = partial(assess, self.batch, tolerance=tolerance, seed=seed)
        else:
            _each(alleged, self.batch.images)  # A faulty one is refused before the slow fit.
            density = Density(self.batch, seed=seed, progress=progress)
            judge = partial(density.assess, quantile=quantile)
        return _each(alleged, judge)

    def gains(self, alleged: dict[str, Transformation]) -> dict[str, float]:
        """What each would add to the policy's true value, which only a grid can tell."""
        if not (self.grid and isinstance(self.batch, Batch)):
            return {}
        batch, value_of = self.batch, self.grid.value_of
        return _each(alleged, lambda one: value_of(augment(batch, [one])) - value_of(batch))

    def table(self, used: Sequence[Transformation]) -> "pd.DataFrame":
        from cohelm_offline.symmetry.transition_table import as_table

        if isinstance(self.batch, Samples):
            raise CohelmError("Continuous states can be written as arrays only.")
        return as_table(augment(self.batch, used))

    def write_arrays(self, used: Sequence[Transformation], path: Path) -> None:
        batch = self.batch
        if isinstance(batch, Samples):
            batch.augmented(used).write(path, self.lacks)
        else:
            labels = {"state_labels": batch.states, "action_labels": batch.actions}
            as_samples(batch, used).write(path, self.lacks, **labels)


def of_grid(grid: grids.Grid, steps: int, seed: int) -> Case:
    return Case(grid.collect(steps, seed), {**grids.TRANSFORMATIONS}, simulated=True, grid=grid)


def of_control(name: str, steps: int, seed: int) -> Case:
    return Case(control.collect(name, steps, seed), control.TRANSFORMATIONS[name], simulated=True)


def of_arrays(path: Path) -> Case:
    samples = Samples.read(path)
    with np.load(path) as stored:
        found = find_arrays(stored.files)
        unread = tuple(title for title in stored.files if title not in found.values())
    return Case(samples, lacks=tuple({"rewards", "terminals"} - set(found)), unread=unread)


def of_transitions(path: Path, terminal: Sequence[str], unseen_reward: float | None) -> Case:
    from cohelm_offline.evc.transition_files import read_transitions

    return Case(read_transitions(path, terminal=terminal, unseen_reward=unseen_reward))


def of_windows(path: Path, by: Sequence[str], task: Path | None) -> Case:
    from cohelm_models.task import Task
    from cohelm_models.windows.reading import read_windows
    from cohelm_offline.symmetry.windows import batch_of_windows, single_changes

    table = read_windows(path, Task.read(task) if task else None)
    return Case(batch_of_windows(table, by), {**single_changes(table)}, table.simulated)


def read_transformations(paths: Sequence[Path]) -> dict[str, Transformation]:
    """Each under the name of its file."""
    if len({path.stem for path in paths}) < len(paths):
        raise CohelmError("Two transformations have the same name. Rename one of the files.")
    return {path.stem: read_transformation(path) for path in paths}


def _each(
    alleged: dict[str, Transformation], work: Callable[[Transformation], _Result]
) -> dict[str, _Result]:
    results = {}
    for name, transformation in alleged.items():
        try:
            results[name] = work(transformation)
        except CohelmError as error:
            raise CohelmError(f"{name}: {error}") from None
    return results
