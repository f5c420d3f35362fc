"""The tables of a `.pomdp` file while it is read. Later entries overwrite earlier ones."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cohelm_models.arrays import Floats
from cohelm_models.decision.pomdp import Pomdp, SparseRows
from cohelm_offline.solving.tokens import Axis, Tokens

_MAX_ENTRIES = 20_000_000
_REWARDS_AT_ONCE = 4_000_000


class ProbabilityTable:
    """A row for each action and state. `lines` has the line that last wrote to each."""

    def __init__(self, tokens: Tokens, n_actions: int, n_states: int, columns: Axis) -> None:
        self.columns, self._tokens, self._n_states = columns, tokens, n_states
        self._rows: list[dict[int, float]] = [{} for _ in range(n_actions * n_states)]
        self._n_entries = 0
        self.lines: dict[int, int] = {}

    def write(self, actions: range, states: range, cells: dict[int, float], *, whole: bool) -> None:
        """Set some cells of the chosen rows. With `whole`, the other cells become zero."""
        for action, state in product(actions, states):
            index = action * self._n_states + state
            row = self._rows[index]
            self._n_entries -= len(row)
            if whole:
                row.clear()
            row.update(cells)
            self._n_entries += len(row)
            self.lines[index] = self._tokens.line
            if self._n_entries > _MAX_ENTRIES:
                raise self._tokens.error(f"The table is over the limit of {_MAX_ENTRIES:,} cells.")

    def write_identity(self, actions: range) -> None:
        for state in range(self._n_states):
            self.write(actions, range(state, state + 1), {state: 1.0}, whole=True)

    def sparse(self) -> SparseRows:
        first = np.cumsum([0, *map(len, self._rows)])
        columns = np.array([column for row in self._rows for column in row], dtype=np.int64)
        weights = np.array([weight for row in self._rows for weight in row.values()], dtype=float)
        return csr_array((weights, columns, first), shape=(len(self._rows), len(self.columns)))


class RewardEntry(NamedTuple):
    actions: range
    states: range
    arrivals: range
    observations: range
    values: Floats
    """By state, arrival and observation, with length 1 along what it does not depend on."""


def expected_rewards(pomdp: Pomdp, entries: list[RewardEntry]) -> Floats:
    """(A, S): the sum of T * O * R over arrivals and observations.

    R is kept only for possible moves, and by observation only if some entry tells them apart.
    """
    n_states, n_observations = len(pomdp.states), len(pomdp.observations)
    by_observation = any(
        len(entry.observations) < n_observations or entry.values.shape[2] > 1 for entry in entries
    )
    width = n_observations if by_observation else 1
    expected, step = np.zeros(pomdp.reward.shape), max(_REWARDS_AT_ONCE // width, 1)
    tables = map(pomdp.by_action, (pomdp.transition_rows, pomdp.observation_rows))
    for action, (moves, sights) in enumerate(zip(*tables, strict=True)):
        relevant = [entry for entry in entries if action in entry.actions]
        coordinates = moves.tocoo().coords
        for first in range(0, moves.nnz, step):
            origins, arrivals = (each[first : first + step] for each in coordinates)
            rewards = _rewards_of_moves(relevant, origins, arrivals, width)
            if by_observation:
                rewards *= sights[arrivals].toarray()
            weighted = moves.data[first : first + step] * rewards.sum(axis=1)
            expected[action] += np.bincount(origins, weighted, n_states)
    return expected


def _rewards_of_moves(
    entries: list[RewardEntry], origins: NDArray[Any], arrivals: NDArray[Any], width: int
) -> Floats:
    """(moves, width) rewards by observation, of moves that are sorted by their origin."""
    rewards = np.zeros((len(origins), width))
    spans = origins.searchsorted([(entry.states.start, entry.states.stop) for entry in entries])
    for entry, span in zip(entries, spans, strict=True):
        hit = np.arange(*span)
        hit = hit[(arrivals[hit] >= entry.arrivals.start) & (arrivals[hit] < entry.arrivals.stop)]
        n_origins, n_arrivals, _ = entry.values.shape
        seen = slice(entry.observations.start, entry.observations.stop)
        rewards[hit, seen] = entry.values[origins[hit] % n_origins, arrivals[hit] % n_arrivals]
    return rewards
