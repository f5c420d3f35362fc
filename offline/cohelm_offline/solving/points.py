"""The beliefs at which both bounds are kept, and tables for searching them support by support."""

from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import inlined
from cohelm_offline.solving.dynamics import Dynamics

_PROBES_PER_SUPPORT, _PROBES_IF_UNROLLED = 65, 17
_NUMBERS_PER_BLOCK = 2**15


class Points(NamedTuple):
    """Point `s` is the corner where state `s` is certain."""

    support: Ints  # (P,)
    belief: Floats  # (P, widest)


class Shelf(NamedTuple):
    """Beliefs or vectors as columns. Support `i` has columns `first[i]` to `first[i + 1]`."""

    first: Ints
    point: Ints  # (N,), the point that a column belongs to
    table: Floats  # (widest, N)


def corners(model: Dynamics) -> Points:
    belief = np.zeros((len(model.place_of), model.members.shape[1]))
    belief[np.arange(len(belief)), model.place_of] = 1
    return Points(model.support_of, belief)


def probes(model: Dynamics) -> Points:
    """Beliefs spread over every support, so that the policy is also good off its own path."""
    room = (model.max_points - len(model.place_of)) // 2
    wanted = _PROBES_IF_UNROLLED if model.step.any() else _PROBES_PER_SUPPORT
    allowance = min(wanted, room // len(model.size))
    parts = []
    for size in np.unique(model.size):
        supports = np.flatnonzero(model.size == size)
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


def last_step_first(model: Dynamics, points: Points, chosen: Bools) -> Ints:
    """The chosen points in an order in which values flow back: from the horizon and the newest."""
    order = np.argsort(model.step[points.support], kind="stable")[::-1]
    return order[chosen[order]]


def shelve(model: Dynamics, support: Ints, rows: Floats, chosen: Ints) -> Shelf:
    """Shelve the `chosen` among `rows`, each of which lies on its `support`."""
    order = chosen[np.argsort(support[chosen], kind="stable")]
    first = np.searchsorted(support[order], np.arange(len(model.size) + 1))
    table = np.empty((rows.shape[1], len(order)))
    # In blocks that stay in the processor's cache, a wide table turns several times as fast.
    block = max(_NUMBERS_PER_BLOCK // len(table), 1)
    for low in range(0, len(order), block):
        table[:, low : low + block] = rows[order[low : low + block]].T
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
