"""Writing a belief as the mixture of points whose upper bounds add up to least.

The optimal value is convex, so any mixture gives an upper bound. Finding the least is a linear
programme, solved by the revised simplex method from the mixture of corners. Its first pivot is the
sawtooth rule, and it may stop after any pivot.
"""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.points import Shelf, dot_columns

_MAX_PIVOTS = 32
_SMALLEST_PIVOT = 1e-9
_ROUNDING = 1e-14
_SAME_BELIEF = 1 - 1e-9


class Simplex(NamedTuple):
    """Working space. The inverse of the basis is the product of the pivots made so far."""

    basis: Ints  # (widest,), shelf columns; -1 for a corner that has never left
    weight: Floats  # (widest,)
    price: Floats  # (widest,)
    pivot_rows: Ints  # (pivots,)
    pivot_columns: Floats  # (pivots, widest)
    fit: Floats  # (N,), how much of each point the belief can hold
    scores: Floats  # (N,)


def empty_simplex(shelf: Shelf) -> Simplex:
    widest, n_columns = shelf.table.shape
    return Simplex(
        np.zeros(widest, dtype=np.int64),
        np.zeros(widest),
        np.zeros(widest),
        np.zeros(_MAX_PIVOTS, dtype=np.int64),
        np.zeros((_MAX_PIVOTS, widest)),
        np.zeros(n_columns),
        np.zeros(n_columns),
    )


@kernel
def interpolate(
    shelf: Shelf,
    costs: Floats,
    support: int,
    places: Ints,
    belief: Floats,
    corner_costs: Floats,
    tolerance: float,
    work: Simplex,
) -> None:
    """Leave the mixture in `work.basis` and `work.weight`, and the corners' share in `belief`.

    `costs` has a value for each column of the shelf. `belief` and `corner_costs` have one for each
    of the `places`.
    """
    size, low = len(places), shelf.first[support]
    for row in range(size):
        work.basis[row], work.weight[row] = -1, belief[row]
    if size == 1:
        return
    twin = _measure_fit(shelf, support, places, belief, work)
    if twin >= 0:
        # Even on a tie, so that the search for new points is led through this one.
        work.basis[0], work.weight[0] = low + twin, 1.0
    else:
        for n_pivots in range(_MAX_PIVOTS if size <= 16 else 2):
            _set_prices(costs, corner_costs, size, n_pivots, work)
            entering, best = -1, tolerance
            n_columns = dot_columns(shelf, support, places, work.price, work.scores)
            own_costs = costs[low : low + n_columns]
            for column in range(n_columns):
                saving = (work.scores[column] - own_costs[column]) * work.fit[column]
                if saving > best:
                    entering, best = column, saving
            if entering < 0 or not _pivot(shelf, places, low + entering, n_pivots, work):
                break
    _leave_rest_to_corners(shelf, places, belief, work)


@kernel
def _measure_fit(shelf: Shelf, support: int, places: Ints, belief: Floats, work: Simplex) -> int:
    """Fill `work.fit`. Returns the support's column that equals the belief, or -1."""
    low, high = shelf.first[support], shelf.first[support + 1]
    excess, inside = work.fit, work.scores
    for column in range(high - low):
        excess[column], inside[column] = 0.0, 0.0
    for row in range(len(places)):
        masses, scale = shelf.table[places[row], low:high], 1 / (belief[row] + _ROUNDING)
        for column in range(high - low):
            excess[column] = max(excess[column], masses[column] * scale)
            inside[column] += masses[column]
    for column in range(high - low):
        work.fit[column] = 1 / excess[column] if inside[column] > 1 - _ROUNDING else 0.0
    for column in range(high - low):
        if work.fit[column] > _SAME_BELIEF:
            return column
    return -1


@kernel
def _set_prices(
    costs: Floats, corner_costs: Floats, size: int, n_pivots: int, work: Simplex
) -> None:
    """The plane through the points of the basis, as its height at each corner."""
    for row in range(size):
        work.price[row] = corner_costs[row] if work.basis[row] < 0 else costs[work.basis[row]]
    for pivot in range(n_pivots - 1, -1, -1):
        leaving = work.pivot_rows[pivot]
        rest, work.price[leaving] = work.price[leaving], 0.0
        for row in range(size):
            rest -= work.price[row] * work.pivot_columns[pivot, row]
        work.price[leaving] = rest / work.pivot_columns[pivot, leaving]


@kernel
def _pivot(shelf: Shelf, places: Ints, entering: int, n_pivots: int, work: Simplex) -> bool:
    """Mix in as much of a column as fits. False if rounding leaves nothing to swap it for."""
    size, direction = len(places), work.pivot_columns[n_pivots]
    for row in range(size):
        direction[row] = shelf.table[places[row], entering]
    for pivot in range(n_pivots):
        left = work.pivot_rows[pivot]
        share = direction[left] / work.pivot_columns[pivot, left]
        for row in range(size):
            direction[row] -= share * work.pivot_columns[pivot, row]
        direction[left] = share

    leaving, step = -1, np.inf
    for row in range(size):
        if direction[row] > _SMALLEST_PIVOT and work.weight[row] < step * direction[row]:
            leaving, step = row, work.weight[row] / direction[row]
    if leaving < 0:
        return False
    for row in range(size):
        work.weight[row] = max(work.weight[row] - step * direction[row], 0.0)
    work.basis[leaving], work.weight[leaving], work.pivot_rows[n_pivots] = entering, step, leaving
    return True


@kernel
def _leave_rest_to_corners(shelf: Shelf, places: Ints, belief: Floats, work: Simplex) -> None:
    """Make the mixture add up to the belief, so that the bound does not rest on the pivots."""
    size, mixed, shrink = len(places), work.price, 1.0
    for row in range(size):
        mixed[row] = 0.0
    for part in range(size):
        if work.basis[part] >= 0:
            for row in range(size):
                mixed[row] += work.weight[part] * shelf.table[places[row], work.basis[part]]
    for row in range(size):
        if shrink * mixed[row] > belief[row] + _ROUNDING:
            shrink = (belief[row] + _ROUNDING) / mixed[row]
    for row in range(size):
        work.weight[row] *= shrink
        belief[row] = max(belief[row] - shrink * mixed[row], 0.0)
