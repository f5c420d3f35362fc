"""A discounted model laid out for compiled code, and the step from a belief to its successors.

Beliefs and value vectors are stored over one support only: a state's `place` is its index there.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_models.decision.pomdp import Pomdp, SparseRows
from cohelm_models.errors import CohelmError
from cohelm_offline.solving.supports import arrivals, find_supports, membership

_MEMORY_GB = 2


class Rows(NamedTuple):
    """A sparse matrix: row `i` has entries `first[i]` to `first[i + 1]`."""

    first: Ints
    column: Ints
    weight: Floats


class Dynamics(NamedTuple):
    """The last support is that of the start belief. It may overlap others and is never entered."""

    discount: float
    n_observations: int
    max_points: int
    reward: Floats  # (A, S)
    moves: Rows  # (A * S, S)
    sights: Rows  # (A * S, O)
    arrivals: Rows  # (supports * A, S), non-zero where an action can lead from a support
    members: Ints  # (supports, widest), the state at each place
    size: Ints  # (supports,)
    support_of: Ints  # (S,)
    place_of: Ints  # (S,)


class Branches(NamedTuple):
    """For each observation, the next belief times its probability, as `length` non-zero entries."""

    length: Ints  # (O,)
    support: Ints  # (O,)
    places: Ints  # (O, widest)
    masses: Floats  # (O, widest)
    predicted: Floats  # (S,), working space


def lay_out(pomdp: Pomdp, discount: float) -> Dynamics:
    labels = find_supports(pomdp)
    states = membership(pomdp, labels).sorted_indices()
    size = np.diff(states.indptr).astype(np.int64)
    max_points = _max_points(pomdp, int(size.max()))
    used = np.arange(size.max()) < size[:, None]
    members = np.zeros(used.shape, dtype=np.int64)
    members[used] = states.indices
    place_of = np.empty_like(labels)
    place_of[members[:-1][used[:-1]]] = np.nonzero(used[:-1])[1]
    return Dynamics(
        float(discount),
        len(pomdp.observations),
        max_points,
        np.array(pomdp.reward, order="C"),
        _rows(pomdp.transition_rows),
        _rows(pomdp.observation_rows),
        _rows(csr_array(arrivals(pomdp, labels).reshape((-1, len(labels))))),
        members,
        size,
        labels,
        place_of,
    )


def _max_points(pomdp: Pomdp, widest: int) -> int:
    """How many belief points fit in memory, counting the solver's working copies."""
    numbers_each = 12 * widest + 4 * len(pomdp.actions) * len(pomdp.observations)
    max_points = int(_MEMORY_GB * 1e9 / (8 * numbers_each))
    if max_points <= len(pomdp.states) + 1:
        raise CohelmError(
            f"The model is too large to solve in {_MEMORY_GB} GB: it has {len(pomdp.states):,} "
            f"states and {len(pomdp.observations):,} observations, and a belief can cover "
            f"{widest:,} states."
        )
    return max_points


def _rows(matrix: SparseRows) -> Rows:
    return Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.copy())


def empty_branches(model: Dynamics) -> Branches:
    shape = (model.n_observations, model.members.shape[1])
    length, support = np.zeros((2, model.n_observations), dtype=np.int64)
    places = np.zeros(shape, dtype=np.int64)
    return Branches(length, support, places, np.zeros(shape), np.zeros(len(model.place_of)))


@kernel
def branch(model: Dynamics, support: int, belief: Floats, action: int, out: Branches) -> float:
    """Fill `out` with what follows an action, by Bayes's rule. Returns the expected reward."""
    moves, sights, reached = model.moves, model.sights, model.arrivals
    n_actions, n_states = model.reward.shape
    reward = 0.0
    for place in range(model.size[support]):
        if belief[place] > 0:
            state = model.members[support, place]
            reward += belief[place] * model.reward[action, state]
            row = action * n_states + state
            for move in range(moves.first[row], moves.first[row + 1]):
                out.predicted[moves.column[move]] += belief[place] * moves.weight[move]

    for seen in range(model.n_observations):
        out.length[seen] = 0
    pair = support * n_actions + action
    for arrival in range(reached.first[pair], reached.first[pair + 1]):
        state = reached.column[arrival]
        chance, out.predicted[state] = out.predicted[state], 0.0
        row = action * n_states + state
        for sight in range(sights.first[row], sights.first[row + 1]):
            mass = chance * sights.weight[sight]
            if mass > 0:
                seen = sights.column[sight]
                out.support[seen] = model.support_of[state]
                out.places[seen, out.length[seen]] = model.place_of[state]
                out.masses[seen, out.length[seen]] = mass
                out.length[seen] += 1
    return reward
