"""A discrete batch with the images of its transitions, for EvC or for an offline learner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cohelm_models.arrays import Ints
from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch, shares
from cohelm_offline.symmetry.discrete import find_images
from cohelm_offline.symmetry.mappings import Transformation
from cohelm_offline.symmetry.samples import MOST_ROWS, Samples


def augment(batch: Batch, transformations: Sequence[Transformation]) -> Batch:
    """Share each observation equally between itself and its images, whether they hold or not.

    The total count stays the same, so that a posterior does not take an image for a fresh
    observation. The rewards stay too.
    """
    if not transformations:
        return batch
    shape, seen = batch.counts.shape, batch.counts.ravel()
    tried = np.broadcast_to(batch.tries.T[..., None], shape).ravel()
    cells = np.flatnonzero(tried)
    hits, chances = seen.copy(), tried.copy()
    for transformation in transformations:
        images = _usable_images(batch, transformation, cells)
        np.add.at(hits, images, seen[cells])
        np.add.at(chances, images, tried[cells])
    # Under time reversal, say, one action's outcomes get their images from different states.
    # Plain sums would favour the outcomes whose states were visited most, so rates are pooled.
    odds = shares((hits / np.where(chances > 0, chances, 1)).reshape(shape))
    totals = hits.reshape(shape).sum(axis=2, keepdims=True) / (1 + len(transformations))
    return replace(batch, counts=odds * totals, steps=None)


def as_samples(batch: Batch, transformations: Sequence[Transformation] = ()) -> Samples:
    """A row for each observation, then images, so that frequencies are those of `augment`.

    States and actions are indices.
    """
    seen = batch.counts
    if (seen % 1).any() or seen.sum() * (1 + len(transformations)) > MOST_ROWS:
        raise CohelmError(f"Arrays need whole counts, and have {MOST_ROWS:,} rows at most.")
    union = augment(batch, transformations).counts * (1 + len(transformations))
    added = (union.sum(axis=2) - seen.sum(axis=2)).round()
    # Where nothing but a state and action's own observations came back, there is nothing to add.
    cells, is_reached = np.flatnonzero(seen), np.zeros(seen.shape, bool)
    for transformation in transformations:
        images = _usable_images(batch, transformation, cells)
        is_reached.flat[images[images != cells]] = True
    wanted = shares((union - seen).clip(0)) * (added * is_reached.any(axis=2))[..., None]
    whole = np.diff(wanted.cumsum().round(), prepend=0)  # Rounding errors do not add up.
    parts = [np.arange(seen.size).repeat(part.ravel().astype(int)) for part in (seen, whole)]
    rows = np.concatenate(parts)
    action, state, arrival = np.unravel_index(rows, batch.counts.shape)
    outcomes = batch.rewards.ravel()[rows], batch.terminal[arrival]
    is_image = np.arange(len(rows)) >= len(parts[0])
    return Samples(state[:, None], action, arrival[:, None], *outcomes, is_image)


def _usable_images(batch: Batch, transformation: Transformation, cells: Ints) -> Ints:
    """A transition whose image is known to be impossible stands for itself."""
    images = find_images(batch, transformation, cells)
    allowed = batch.possible & ~batch.terminal[:, None]
    return np.where(allowed.ravel()[images], images, cells)
