"""The tables of a `.pomdp` file while it is read. Later entries overwrite earlier ones."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cohelm_models.arrays import Floats
from cohelm_models.decision.pomdp import Pomdp, SparseRows
from cohelm_offline.solving.tokens import Axis, Tokens

_MAX_ENTRIES = 20_000_000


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
    expected = np.zeros(pomdp.reward.shape)
    for action in range(len(expected)):
        rows = slice(action * n_states, (action + 1) * n_states)
        moves = pomdp.transition_rows[rows]
        origins, arrivals = moves.tocoo().coords
        rewards = np.zeros((moves.nnz, n_observations if by_observation else 1))
        for entry in (entry for entry in entries if action in entry.actions):
            hit = np.arange(moves.indptr[entry.states.start], moves.indptr[entry.states.stop])
            hit = hit[
                (arrivals[hit] >= entry.arrivals.start) & (arrivals[hit] < entry.arrivals.stop)
            ]
            n_origins, n_arrivals, _ = entry.values.shape
            seen = slice(entry.observations.start, entry.observations.stop)
            rewards[hit, seen] = entry.values[origins[hit] % n_origins, arrivals[hit] % n_arrivals]
        if by_observation:
            rewards *= pomdp.observation_rows[rows].toarray()[arrivals]
        expected[action] = np.bincount(origins, moves.data * rewards.sum(axis=1), n_states)
    return expected
