"""Whether a transformation is a symmetry of a discrete batch: Algorithm 5, and a test beside it."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch
from cohelm_offline.evc.labels import tidy_label
from cohelm_offline.symmetry.equivalence import Equivalence, judge_equivalence
from cohelm_offline.symmetry.mappings import Mapping, Transformation, check_label, image_under

THRESHOLD = 0.5
"""The confidence above which Algorithms 5 and 6 accept."""
TOLERANCE = 0.1
NOTHING_MOVES = (
    "The transformation changes no transition of the batch, so there is nothing to test."
)
_PSEUDO_COUNT = 1e-6


@dataclass(frozen=True)
class Verdict:
    confidence: float
    """The thesis's nu, over the transitions that the transformation changes. Not a probability."""
    equivalence: Equivalence | None = None
    """For a discrete batch."""

    @property
    def accepted(self) -> bool:
        supported = self.equivalence is None or self.equivalence.finding == "equivalent"
        return self.confidence > THRESHOLD and supported


def assess(
    batch: Batch, transformation: Transformation, *, tolerance: float = TOLERANCE, seed: int = 0
) -> Verdict:
    """A function is called for each distinct transition, with its three labels as text."""
    if not 0 < tolerance < 1:
        raise CohelmError(f"The tolerance is {tolerance}. It must be above 0 and below 1.")
    if not batch.counts.any():
        raise CohelmError("The batch has no transition from a state that is not terminal.")
    if (batch.counts % 1).any():
        raise CohelmError(
            "Some counts are fractions, as in a batch that is already augmented. A test needs "
            "the observations themselves."
        )
    cells = np.flatnonzero(batch.counts)
    images = find_images(batch, transformation, cells)
    moved = cells != images
    if not moved.any():
        raise CohelmError(NOTHING_MOVES)
    pairs = cells[moved], images[moved]
    test = judge_equivalence(batch.counts, *pairs, tolerance, seed, batch.by_person)
    return Verdict(_confidence(batch.counts, *pairs), test)


def find_images(batch: Batch, transformation: Transformation, cells: Ints) -> Ints:
    """Triples and their images are flat indices into the counts.

    A transformation may be undefined on a triple that was never seen, which is then its own image.
    """
    states, actions, shape = batch.states, batch.actions, batch.counts.shape
    if isinstance(transformation, Mapping):
        transformation = transformation.on_labels(states, actions)

    state_at = cache(partial(_place_of, "state", states))
    action_at = cache(partial(_place_of, "action", actions))
    found = []
    for a, s, t in zip(*(axis.tolist() for axis in np.unravel_index(cells, shape)), strict=True):
        try:
            first, taken, last = image_under(transformation, states[s], actions[a], states[t])
            a, s, t = action_at(str(taken)), state_at(str(first)), state_at(str(last))
        except CohelmError:
            if batch.counts[a, s, t]:
                raise
        found.append((a * len(states) + s) * len(states) + t)
    return np.array(found, np.int64)


def _place_of(kind: str, known: tuple[str, ...], given: str) -> int:
    label = given if given in known else tidy_label(given)
    check_label(kind, label, known)
    return known.index(label)


def _confidence(counts: Floats, cells: Ints, images: Ints) -> float:
    """Eqs. 4.4 to 4.9 of Angelotti 2023."""
    width = counts.shape[2]
    padded = counts.reshape(-1, width) + _PSEUDO_COUNT
    odds = padded / padded.sum(axis=1, keepdims=True)
    ranked, second = np.sort(odds, axis=1), min(1, width - 1)

    def with_extremes_of_the_rest(at: Ints) -> tuple[Floats, Floats, Floats]:
        own, row = odds.ravel()[at], at // width
        least = np.where(own == ranked[row, 0], ranked[row, second], ranked[row, 0])
        most = np.where(own == ranked[row, -1], ranked[row, -1 - second], ranked[row, -1])
        return own, least, most

    own, least, most = with_extremes_of_the_rest(cells)
    image, image_least, image_most = with_extremes_of_the_rest(images)
    distance = np.abs([most - image_least, image_most - least, own - image]).max(axis=0)
    return 1 - float(np.average(distance, weights=counts.ravel()[cells]))
