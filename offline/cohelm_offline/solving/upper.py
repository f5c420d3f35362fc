"""The upper bound: the value of the MDP on the points that interpolation induces.

Values start too high and only fall by Bellman backups, so they are valid whenever work stops.
"""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.deadline import Deadline
from cohelm_offline.solving.dynamics import Branches, Dynamics, Rows, branch, empty_branches
from cohelm_offline.solving.interpolation import Simplex, empty_simplex, interpolate
from cohelm_offline.solving.points import Points, Shelf, search_cost, shelve

_MAX_SWEEPS = 2000


class Induced(NamedTuple):
    """What is known of each action at each point, apart from where it leads."""

    worth_trying: Bools  # (P, A)
    reward: Floats  # (P, A)
    mixed_lower: Floats  # (P, A, O), the points' lower bounds, mixed as each branch is


class UpperBound:
    def __init__(self, model: Dynamics, points: Points, deadline: Deadline) -> None:
        self._model, self._points, self._deadline = model, points, deadline
        self._ceiling = model.reward.max() / (1 - model.discount)
        self.values = np.full(len(points.support), self._ceiling)
        self._action_values = np.full((len(self.values), len(model.reward)), self._ceiling)

    def worth_trying(self, lower: Floats) -> Bools:
        """(P, A): false for the actions that are proven worse than the lower bound."""
        bar = np.minimum(lower, self._action_values.max(axis=1))
        return self._action_values >= bar[:, None]

    def extend(self, points: Points, lower: Floats, tolerance: float) -> None:
        """Take on a longer list of points, and back up the new ones once."""
        n_known, self._points = len(self.values), points
        fresh = np.arange(n_known, len(points.support))
        unknown = np.full((len(fresh), len(self._model.reward)), self._ceiling)
        self.values = np.append(self.values, unknown[:, 0])
        self._action_values = np.vstack([self._action_values, unknown])
        self._solve(fresh, n_known, lower, tolerance, 1)

    def improve(self, lower: Floats, tolerance: float) -> None:
        """Interpolate every successor afresh and solve the resulting MDP."""
        self._solve(np.arange(len(lower)), len(lower), lower, tolerance, _MAX_SWEEPS)

    def greedy_flow(self, sources: Floats) -> tuple[Ints, Floats, Floats]:
        """Follow the most hopeful actions in the MDP that `improve` solved, from (P,) weights.

        Returns each point's action, its discounted visits and its (P, O) mixed lower bounds.
        """
        policy = np.where(self._induced.worth_trying, self._action_values, -np.inf).argmax(axis=1)
        visits = _count_visits(self._leads, policy, self._model.discount, sources.copy())
        return policy, visits, self._induced.mixed_lower[np.arange(len(policy)), policy]

    def _solve(
        self, chosen: Ints, n_known: int, lower: Floats, tolerance: float, max_sweeps: int
    ) -> None:
        model, points, values = self._model, self._points, self.values
        shape = self._action_values.shape
        induced = Induced(
            self.worth_trying(lower), np.zeros(shape), np.zeros((*shape, model.n_observations))
        )
        shelf = shelve(model, points, points.belief, np.arange(n_known))
        after, work = empty_branches(model), empty_simplex(shelf)
        pieces = [
            _induce(model, points, shelf, values, lower, part, tolerance, after, work, induced)
            for part in self._deadline.slices(chosen, search_cost(model, shelf))
        ]
        lengths, columns, weights = map(np.concatenate, zip(*pieces, strict=True))
        leads = Rows(np.append(0, lengths.cumsum()), columns, weights)
        for sweeps in self._deadline.slices(np.arange(max_sweeps), len(columns)):
            if _iterate(
                leads, induced, chosen, model.discount, len(sweeps), tolerance,
                values, self._action_values,
            ):  # fmt: skip
                break
        self._induced, self._leads = induced, leads


@kernel
def _induce(
    model: Dynamics,
    points: Points,
    shelf: Shelf,
    upper: Floats,
    lower: Floats,
    part: Ints,
    tolerance: float,
    after: Branches,
    work: Simplex,
    out: Induced,
) -> tuple[Ints, Ints, Floats]:
    """Transitions to points, a row for each point of the part and action: lengths and entries."""
    n_actions, widest = len(model.reward), model.members.shape[1]
    costs, corner_costs = np.empty(len(shelf.point)), np.empty(widest)
    for column in range(len(costs)):
        costs[column] = upper[shelf.point[column]]
    longest = min(len(upper), 2 * widest * model.n_observations)
    lengths = np.zeros(len(part) * n_actions, np.int64)
    columns = np.empty(len(lengths) * longest, np.int64)
    weights, row, n_entries = np.empty(len(columns)), np.zeros(len(upper)), 0
    for index in range(len(lengths)):
        point, action, first = part[index // n_actions], index % n_actions, n_entries
        if not out.worth_trying[point, action]:
            continue
        out.reward[point, action] = branch(
            model, points.support[point], points.belief[point], action, after
        )
        for seen in range(model.n_observations):
            size, support, chance = after.count[seen], after.support[seen], 0.0
            if size == 0:
                continue
            places, belief = after.places[seen, :size], after.masses[seen]
            for entry in range(size):
                chance += belief[entry]
            for entry in range(size):
                belief[entry] /= chance
                corner_costs[entry] = upper[model.members[support, places[entry]]]
            interpolate(shelf, costs, support, places, belief, corner_costs, tolerance, work)
            for entry in range(2 * size):
                if entry < size:
                    target, share = model.members[support, places[entry]], belief[entry]
                elif work.basis[entry - size] >= 0:
                    target = shelf.point[work.basis[entry - size]]
                    share = work.weight[entry - size]
                else:
                    continue
                if chance * share > 0:
                    if row[target] == 0:
                        columns[n_entries] = target
                        n_entries += 1
                    row[target] += chance * share
                    out.mixed_lower[point, action, seen] += chance * share * lower[target]
        for entry in range(first, n_entries):
            weights[entry], row[columns[entry]] = row[columns[entry]], 0.0
        lengths[index] = n_entries - first
    return lengths, columns[:n_entries].copy(), weights[:n_entries].copy()


@kernel
def _iterate(
    leads: Rows,
    induced: Induced,
    chosen: Ints,
    discount: float,
    sweeps: int,
    tolerance: float,
    values: Floats,
    action_values: Floats,
) -> bool:
    """Gauss-Seidel value iteration, newest point first. True once the values hardly fall."""
    n_actions = action_values.shape[1]
    for _ in range(sweeps):
        fall = 0.0
        for index in range(len(chosen) - 1, -1, -1):
            point, highest = chosen[index], -np.inf
            for action in range(n_actions):
                if not induced.worth_trying[point, action]:
                    continue
                row, ahead, staying = index * n_actions + action, 0.0, 0.0
                for lead in range(leads.first[row], leads.first[row + 1]):
                    if leads.column[lead] == point:
                        staying = leads.weight[lead]
                    else:
                        ahead += leads.weight[lead] * values[leads.column[lead]]
                # Solving for the loop at once settles absorbing states in one sweep.
                leaving = induced.reward[point, action] + discount * ahead
                highest = max(highest, leaving / (1 - discount * staying))
                action_values[point, action] = leaving + discount * staying * values[point]
            if highest < values[point]:
                fall, values[point] = max(fall, values[point] - highest), highest
        if fall <= tolerance:
            return True
    return False


@kernel
def _count_visits(leads: Rows, policy: Ints, discount: float, pending: Floats) -> Floats:
    """Discounted visits to each point, roughly: they only rank the candidates for new points."""
    n_actions = (len(leads.first) - 1) // len(policy)
    visits = np.zeros(len(policy))
    for _ in range(100):
        for point in range(len(policy)):
            mass, pending[point] = pending[point], 0.0
            if mass > 1e-12:
                visits[point] += mass
                row = point * n_actions + policy[point]
                for lead in range(leads.first[row], leads.first[row + 1]):
                    pending[leads.column[lead]] += discount * mass * leads.weight[lead]
    return visits
