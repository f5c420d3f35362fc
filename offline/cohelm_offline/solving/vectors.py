"""A policy in the form that every POMDP solver gives it."""

from typing import NamedTuple

from cohelm_models.arrays import Floats, Ints
from cohelm_models.errors import CohelmError

_MAX_VALUES = 100_000_000


class AlphaVectors(NamedTuple):
    """The policy takes the action of the vector with the largest dot product with the belief."""

    vectors: Floats  # (N, S)
    actions: Ints  # (N,)

    def action(self, belief: Floats) -> int:
        return int(self.actions[(self.vectors @ belief).argmax()])


def check_policy_size(n_vectors: int, n_states: int) -> None:
    if n_vectors * n_states > _MAX_VALUES:
        raise CohelmError(
            f"A policy of {n_vectors:,} vectors over {n_states:,} states is over the limit of "
            f"{_MAX_VALUES:,} values."
        )
