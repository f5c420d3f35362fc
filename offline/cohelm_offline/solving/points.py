"""The beliefs at which both bounds are kept, and tables for searching them support by support."""

from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined
from cohelm_offline.solving.dynamics import Dynamics

_PROBES_PER_SUPPORT = 65


class Points(NamedTuple):
    """Point `s` is the corner where state `s` is certain, and point S is the start belief."""

    support: Ints  # (P,)
    belief: Floats  # (P, widest)


class Shelf(NamedTuple):
    """Beliefs or vectors as columns. Support `i` has columns `first[i]` to `first[i + 1]`."""

    first: Ints
    point: Ints  # (N,), the point that a column belongs to
    table: Floats  # (widest, N)


def corners_and_start(model: Dynamics, start: Floats) -> Points:
    n_states, last = len(start), len(model.size) - 1
    belief = np.zeros((n_states + 1, model.members.shape[1]))
    belief[np.arange(n_states), model.place_of] = 1
    belief[n_states, : model.size[last]] = start[start > 0]
    return Points(np.append(model.support_of, last), belief)


def probes(model: Dynamics) -> Points:
    """Beliefs spread over every support, so that the policy is also good off its own path."""
    room = (model.max_points - len(model.place_of)) // 2
    allowance = min(_PROBES_PER_SUPPORT, room // len(model.size))
    parts = []
    for size in np.unique(model.size[:-1]):
        supports = np.flatnonzero(model.size[:-1] == size)
        padding = ((0, 0), (0, model.members.shape[1] - size))
        lattice = np.pad(_lattice(int(size), allowance), padding)
        parts.append(Points(supports.repeat(len(lattice)), np.tile(lattice, (len(supports), 1))))
    return joined(*parts)


def _lattice(size: int, allowance: int) -> Floats:
    """The finest even grid within the allowance, less its corners; at least the centre."""
    steps = max((n for n in range(2, allowance) if comb(n + size - 1, n) <= allowance), default=0)
    draws = combinations_with_replacement(range(size), steps) if steps else [tuple(range(size))]
    grid = np.array([np.bincount(draw, minlength=size) / len(draw) for draw in draws])
    inner: Floats = grid[grid.max(axis=1) < 1]
    return inner


def joined(*parts: Points) -> Points:
    return Points(*map(np.concatenate, zip(*parts, strict=True)))


def shelve(model: Dynamics, support: Ints, rows: Floats, chosen: Ints) -> Shelf:
    """Shelve the `chosen` among `rows`, each of which lies on its `support`."""
    order = chosen[np.argsort(support[chosen], kind="stable")]
    first = np.searchsorted(support[order], np.arange(len(model.size) + 1))
    # The start's support can be far wider than the others, whose padding is not worth copying.
    table, split, narrow = np.zeros((rows.shape[1], len(order))), first[-2], model.size[:-1].max()
    table[:narrow, :split] = rows[order[:split], :narrow].T
    table[:, split:] = rows[order[split:]].T
    return Shelf(first, order, table)


def search_cost(model: Dynamics, shelf: Shelf) -> int:
    """At most how many operations it takes to search the shelf for one action's successors."""
    return int((np.diff(shelf.first) * model.size).max()) * model.n_observations


@inlined
def dot_columns(shelf: Shelf, support: int, places: Ints, masses: Floats, out: Floats) -> int:
    """Multiply a sparse vector by each column of a support. Returns how many there are."""
    low, high = shelf.first[support], shelf.first[support + 1]
    for column in range(high - low):
        out[column] = 0.0
    for entry in range(len(places)):
        row, mass = shelf.table[places[entry], low:high], masses[entry]
        for column in range(high - low):
            out[column] += mass * row[column]
    return int(high - low)
