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
# A wide belief needs too many pivots to reach the optimum: more points pay better there.
_WIDE, _PIVOTS_IF_WIDE = 16, 2
_SMALLEST_PIVOT = 1e-9
_ROUNDING = 1e-14
_SAME_BELIEF = 1 - 1e-9


class Simplex(NamedTuple):
    """Costs and working space. The basis's inverse is the product of the pivots made so far."""

    tolerance: float  # the smallest saving worth a pivot
    point_costs: Floats  # (P,)
    column_costs: Floats  # (N,)
    fit: Floats  # (N,), how much of each column the belief can hold
    scores: Floats  # (N,)
    belief: Floats  # (widest,)
    basis: Ints  # (widest,), shelf columns; -1 for a corner that has never left
    basis_costs: Floats  # (widest,)
    weight: Floats  # (widest,)
    price: Floats  # (widest,)
    pivot_rows: Ints  # (pivots,)
    pivot_columns: Floats  # (pivots, widest)
    mixed_points: Ints  # (2 * widest,), the result
    mixed_masses: Floats  # (2 * widest,)


def empty_simplex(shelf: Shelf, costs: Floats, tolerance: float) -> Simplex:
    widest, n_columns = shelf.table.shape
    return Simplex(
        tolerance=tolerance,
        point_costs=costs,
        column_costs=costs[shelf.point],
        fit=np.zeros(n_columns),
        scores=np.zeros(n_columns),
        belief=np.zeros(widest),
        basis=np.zeros(widest, dtype=np.int64),
        basis_costs=np.zeros(widest),
        weight=np.zeros(widest),
        price=np.zeros(widest),
        pivot_rows=np.zeros(_MAX_PIVOTS, dtype=np.int64),
        pivot_columns=np.zeros((_MAX_PIVOTS, widest)),
        mixed_points=np.zeros(2 * widest, dtype=np.int64),
        mixed_masses=np.zeros(2 * widest),
    )


@kernel
def interpolate(
    shelf: Shelf, support: int, states: Ints, places: Ints, masses: Floats, work: Simplex
) -> int:
    """Split the `masses` at some `places` of a support among points. Returns how many it takes."""
    size, low, total = len(places), shelf.first[support], 0.0
    for row in range(size):
        total += masses[row]
    for row in range(size):
        work.belief[row] = work.weight[row] = masses[row] / total
        work.basis[row], work.basis_costs[row] = -1, work.point_costs[states[places[row]]]

    twin = _measure_fit(shelf, support, places, work)
    if twin >= 0:
        # Even on a tie, so that the search for new points is led through this one.
        work.basis[0], work.weight[0] = low + twin, 1.0
    else:
        for n_pivots in range(_MAX_PIVOTS if size <= _WIDE else _PIVOTS_IF_WIDE):
            entering = _choose_column(shelf, support, places, n_pivots, work)
            if entering < 0 or not _pivot(shelf, places, low + entering, n_pivots, work):
                break

    _leave_rest_to_corners(shelf, places, work)
    count = 0
    for row in range(size):
        if work.basis[row] >= 0 and total * work.weight[row] > 0:
            work.mixed_points[count] = shelf.point[work.basis[row]]
            work.mixed_masses[count] = total * work.weight[row]
            count += 1
        if total * work.belief[row] > 0:
            work.mixed_points[count] = states[places[row]]
            work.mixed_masses[count] = total * work.belief[row]
            count += 1
    return count


@kernel
def _measure_fit(shelf: Shelf, support: int, places: Ints, work: Simplex) -> int:
    """Fill `work.fit`. Returns the support's column that equals the belief, or -1."""
    low, high = shelf.first[support], shelf.first[support + 1]
    excess, inside = work.fit, work.scores
    for column in range(high - low):
        excess[column], inside[column] = 0.0, 0.0
    for row in range(len(places)):
        masses, scale = shelf.table[places[row], low:high], 1 / (work.belief[row] + _ROUNDING)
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
def _choose_column(shelf: Shelf, support: int, places: Ints, n_pivots: int, work: Simplex) -> int:
    """The column furthest below the plane through the basis, weighted by its fit, or -1."""
    for row in range(len(places)):
        work.price[row] = work.basis_costs[row]
    for pivot in range(n_pivots - 1, -1, -1):
        left = work.pivot_rows[pivot]
        rest, work.price[left] = work.price[left], 0.0
        for row in range(len(places)):
            rest -= work.price[row] * work.pivot_columns[pivot, row]
        work.price[left] = rest / work.pivot_columns[pivot, left]

    entering, best, costs = -1, work.tolerance, work.column_costs[shelf.first[support] :]
    for column in range(dot_columns(shelf, support, places, work.price, work.scores)):
        saving = (work.scores[column] - costs[column]) * work.fit[column]
        if saving > best:
            entering, best = column, saving
    return entering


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
    work.basis[leaving], work.basis_costs[leaving] = entering, work.column_costs[entering]
    work.weight[leaving], work.pivot_rows[n_pivots] = step, leaving
    return True


@kernel
def _leave_rest_to_corners(shelf: Shelf, places: Ints, work: Simplex) -> None:
    """Keep in `work.belief` what the basis leaves over, so that errors in pivots cannot matter."""
    size, mixed, shrink = len(places), work.price, 1.0
    for row in range(size):
        mixed[row] = 0.0
    for part in range(size):
        if work.basis[part] >= 0:
            for row in range(size):
                mixed[row] += work.weight[part] * shelf.table[places[row], work.basis[part]]
    for row in range(size):
        if shrink * mixed[row] > work.belief[row] + _ROUNDING:
            shrink = (work.belief[row] + _ROUNDING) / mixed[row]
    for row in range(size):
        work.weight[row] *= shrink
        rest = work.belief[row] - shrink * mixed[row]
        work.belief[row] = rest if rest > _ROUNDING else 0.0
