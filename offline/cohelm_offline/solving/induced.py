"""The finite MDP that arises when every successor of a point is replaced by a mixture of points."""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.deadline import Deadline
from cohelm_offline.solving.dynamics import Branches, Dynamics, Rows, branch, empty_branches
from cohelm_offline.solving.interpolation import Simplex, empty_simplex, interpolate
from cohelm_offline.solving.points import Points, Shelf, search_cost


class Outcomes(NamedTuple):
    """What follows the actions worth trying at N points."""

    reward: Floats  # (N, A)
    chance: Floats  # (N, A, O)
    mixed_lower: Floats  # (N, A, O), the mixture's lower bounds times the chance
    nearest: Ints  # (N, A, O), the mixture's heaviest point; -1 for an impossible observation


class Bounds(NamedTuple):
    lower: Floats  # (P,)
    upper: Floats  # (P,)


def induce(
    model: Dynamics,
    points: Points,
    worth_trying: Bools,
    shelf: Shelf,
    bounds: Bounds,
    tolerance: float,
    deadline: Deadline,
) -> tuple[Rows, Outcomes]:
    """(N * A, P) transitions from N points to the shelved ones, for the (N, A) chosen actions."""
    shape = (*worth_trying.shape, model.n_observations)
    out = Outcomes(np.zeros(shape[:2]), np.zeros(shape), np.zeros(shape), np.full(shape, -1))
    after, work = empty_branches(model), empty_simplex(shelf, bounds.upper, tolerance)
    pairs = np.flatnonzero(worth_trying)
    lengths = np.zeros(worth_trying.size, dtype=np.int64)
    columns, weights = [np.empty(0, np.int64)], [np.empty(0)]
    longest = min(len(shelf.point), 2 * len(shelf.table) * model.n_observations)
    for part in deadline.slices(pairs, max(search_cost(model, shelf), 20 * longest)):
        room = len(part) * longest
        rows = Rows(np.zeros(len(part) + 1, np.int64), np.empty(room, np.int64), np.empty(room))
        _fill_rows(model, points, part, shelf, bounds, after, work, out, rows)
        lengths[part] = np.diff(rows.first)
        columns.append(rows.column[: rows.first[-1]].copy())
        weights.append(rows.weight[: rows.first[-1]].copy())
    first = np.append(0, lengths.cumsum())
    return Rows(first, np.concatenate(columns), np.concatenate(weights)), out


@kernel
def _fill_rows(
    model: Dynamics,
    points: Points,
    pairs: Ints,
    shelf: Shelf,
    bounds: Bounds,
    after: Branches,
    work: Simplex,
    out: Outcomes,
    rows: Rows,
) -> None:
    dense_row, end = np.zeros(len(bounds.upper)), 0
    for row in range(len(pairs)):
        point, action = divmod(pairs[row], len(model.reward))
        out.reward[point, action] = branch(
            model, points.support[point], points.belief[point], action, after
        )
        for seen in range(model.n_observations):
            if after.length[seen] == 0:
                continue
            support, heaviest = after.support[seen], 0.0
            places = after.places[seen, : after.length[seen]]
            states, masses = model.members[support], after.masses[seen]
            for part in range(interpolate(shelf, support, states, places, masses, work)):
                target, mass = work.mixed_points[part], work.mixed_masses[part]
                if dense_row[target] == 0:
                    rows.column[end] = target
                    end += 1
                dense_row[target] += mass
                out.chance[point, action, seen] += mass
                out.mixed_lower[point, action, seen] += mass * bounds.lower[target]
                if mass > heaviest:
                    heaviest, out.nearest[point, action, seen] = mass, target
        for entry in range(rows.first[row], end):
            rows.weight[entry], dense_row[rows.column[entry]] = dense_row[rows.column[entry]], 0.0
        rows.first[row + 1] = end
