"""Transitions as arrays, under the names that offline reinforcement learning libraries use."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohelm_models.arrays import Bools, Floats
from cohelm_models.errors import CohelmError
from cohelm_models.files import replacing
from cohelm_offline.symmetry.mappings import Mapping, Transformation, image_under

MOST_ROWS, MOST_MB = 10_000_000, 2_000
_VERSION_KEY, FORMAT = "cohelm_samples_version", 1


@dataclass(frozen=True, eq=False)
class Samples:
    """N transitions, each of which stands alone. Made by `Samples.of`."""

    observations: NDArray[Any]
    actions: NDArray[Any]
    next_observations: NDArray[Any]
    rewards: Floats
    terminals: Bools
    is_image: Bools

    @classmethod
    def of(
        cls,
        observations: ArrayLike,
        actions: ArrayLike,
        next_observations: ArrayLike,
        rewards: ArrayLike = 0,
        terminals: ArrayLike = False,
        is_image: ArrayLike = False,
    ) -> Self:
        """Observations are (N, features). Actions are (N,) or (N, features)."""
        given = observations, actions, next_observations, rewards, terminals, is_image
        arrays = list(map(np.asarray, given))
        for field, array in zip(fields(cls), arrays, strict=True):
            if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
                raise CohelmError(f"{field.name} must hold finite numbers only.")
        state, action, arrival, *rest = arrays
        if state.ndim != 2 or not state.size or arrival.shape != state.shape:
            raise CohelmError(
                f"observations has shape {state.shape} and next_observations {arrival.shape}. "
                "Both must be (transitions, features)."
            )
        count = len(state)
        fits = action.ndim in (1, 2) and len(action) == count
        if not fits or any(array.ndim and array.size != count for array in rest):
            raise CohelmError(f"actions, rewards and terminals must each have {count:,} rows.")
        reward, done, image = (np.broadcast_to(array.ravel(), count) for array in rest)
        return cls(state, action, arrival, reward.astype(float), done != 0, image != 0)

    @classmethod
    def read(cls, path: Path | str) -> Self:
        names = [field.name for field in fields(cls)]
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MOST_MB * 1e6:
                    raise CohelmError(f"it unpacks to over {MOST_MB:,} MB.")
            with np.load(path) as stored:
                if stored.get(_VERSION_KEY, FORMAT) != FORMAT:
                    raise CohelmError("a newer cohelm wrote it. Upgrade this one.")
                if missing := [name for name in names[:3] if name not in stored]:
                    raise CohelmError(f"it has no array called {' or '.join(missing)}.")
                return cls.of(**{name: stored[name] for name in names if name in stored})
        except CohelmError as error:
            raise CohelmError(f"{path}: {error}") from None
        except (zipfile.BadZipFile, ValueError):
            raise CohelmError(f"{path} is not numbers as numpy.savez saves them.") from None

    def write(self, path: Path | str, **labels: Sequence[str]) -> None:
        """As NumPy's .npz, with any lists of labels."""
        arrays: dict[str, Any] = {**vars(self), **labels, _VERSION_KEY: FORMAT}
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **arrays)

    def images(self, transformation: Transformation) -> Self:
        """Of the transitions that it changes. An image keeps its original's reward and ending."""
        function = (
            transformation.on_arrays if isinstance(transformation, Mapping) else transformation
        )
        before = self.observations, self.actions, self.next_observations
        # Copies, since a user's function may work in place.
        image = self.of(*image_under(function, *(part.copy() for part in before)))
        after = image.observations, image.actions, image.next_observations
        if [part.shape for part in after] != [part.shape for part in before]:
            raise CohelmError("The transformation must return arrays of the shapes that it gets.")
        moved = (np.column_stack(after) != np.column_stack(before)).any(axis=1)
        parts = *after, self.rewards, self.terminals, moved
        return type(self)(*(part[moved] for part in parts))

    def augmented(self, transformations: Sequence[Transformation]) -> Self:
        """With their images below, whether they hold or not."""
        parts = [vars(part).values() for part in (self, *map(self.images, transformations))]
        return type(self)(*map(np.concatenate, zip(*parts, strict=True)))


def check_replaceable(path: Path) -> None:
    """Arrays replace only a file that `Samples.write` made."""
    if not path.exists():
        return
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if f"{_VERSION_KEY}.npy" in archive.namelist():
                return
    raise CohelmError(f"{path} exists, and cohelm did not write it. Give another name.")
