"""Transitions as arrays, under the names that offline reinforcement learning libraries use."""

import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohelm_models.arrays import Bools, Floats
from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import replacing
from cohelm_offline.evc.labels import some_of
from cohelm_offline.symmetry.mappings import Mapping, Transformation, image_under

MOST_ROWS, MOST_MB = 10_000_000, 2_000
_VERSION_KEY, FORMAT = "cohelm_samples_version", 1
_TITLES = {
    "observations": "observations observation obs states state",
    "actions": "actions action acts act",
    "next_observations": "next_observations next_observation next_obs obs2 next_states next_state",
    "rewards": "rewards reward rews rew",
    "terminals": "terminals terminal terminated terminations dones done",
    "is_image": "is_image",
}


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
            raise CohelmError(
                f"observations has shape {state.shape}, so actions, rewards and terminals must "
                f"each have {count:,} rows."
            )
        reward, done, image = (np.broadcast_to(array.ravel(), count) for array in rest)
        return cls(state, action, arrival, reward.astype(float), done != 0, image != 0)

    @classmethod
    def read(cls, path: Path | str) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MOST_MB * 1e6:
                    raise CohelmError(f"it unpacks to over {MOST_MB:,} MB.")
            with np.load(path) as stored:
                if stored.get(_VERSION_KEY, FORMAT) != FORMAT:
                    raise CohelmError("a newer cohelm wrote it. Upgrade this one.")
                titles = find_arrays(stored.files)
                if missing := [name for name in list(_TITLES)[:3] if name not in titles]:
                    raise CohelmError(
                        f"it has no array called {' or '.join(missing)}, only "
                        f"{some_of(stored.files)}. Name each: numpy.savez(file, {missing[0]}=...)."
                    )
                return cls.of(**{name: stored[title] for name, title in titles.items()})
        except CohelmError as error:
            raise CohelmError(f"{path}: {error}") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
            raise CohelmError(
                f"{path} is damaged, or not numbers as numpy.savez saves them."
            ) from None

    def write(
        self, path: Path | str, without: Collection[str] = (), **labels: Sequence[str]
    ) -> None:
        """As NumPy's .npz, with any lists of labels."""
        own = {name: array for name, array in vars(self).items() if name not in without}
        arrays: dict[str, Any] = {**own, **labels, _VERSION_KEY: FORMAT}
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


def find_arrays(titles: Sequence[str]) -> dict[str, str]:
    """Under which of a file's titles each field of `Samples` stands, if it does."""
    found = {}
    for name, known in _TITLES.items():
        given = [name] if name in titles else [t for t in titles if t.lower() in known.split()]
        if len(given) > 1:
            raise CohelmError(f"{' and '.join(given)} could each be the {name}. Call one {name}.")
        if given:
            found[name] = given[0]
    return found


def check_replaceable(path: Path) -> None:
    """Arrays replace only a file that `Samples.write` made."""
    if not path.exists():
        return
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if f"{_VERSION_KEY}.npy" in archive.namelist():
                return
    raise CohelmError(f"{path} exists, and cohelm did not write it. Give another name.")
