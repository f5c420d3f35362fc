"""The upper bound: the value of the MDP on the points that interpolation induces.

Values start too high and only fall by Bellman backups, so they are valid whenever work stops.
"""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.deadline import Deadline
from cohelm_offline.solving.dynamics import Dynamics, Rows
from cohelm_offline.solving.induced import Bounds, induce
from cohelm_offline.solving.plans import Plans
from cohelm_offline.solving.points import Points, joined, last_step_first, shelve


class Outlook(NamedTuple):
    """The most hopeful action at each of N points, and what follows it in the induced MDP."""

    points: Points
    plans: Plans  # they follow the heaviest point of each mixture
    chance: Floats  # (N, O)
    mixed_lower: Floats  # (N, O), the mixture's lower bounds times the chance
    leads: Rows  # (N * A, P)


class UpperBound:
    values: Floats
    """(P,): the bound at each point."""

    def __init__(self, model: Dynamics, points: Points, deadline: Deadline) -> None:
        self._model, self._points, self._deadline = model, points, deadline
        self._action_values = self._ceilings(points)
        self.values = self._action_values[:, 0].copy()

    def worth_trying(self, lower: Floats) -> Bools:
        """(P, A): false for the actions that are proven worse than the lower bound."""
        bar = np.minimum(lower, self._action_values.max(axis=1))
        worth: Bools = self._action_values >= bar[:, None]
        return worth

    def extend(self, fresh: Points, lower: Floats, tolerance: float) -> Outlook:
        """Take on further points, and bound them through those already known."""
        n_known, self._points = len(self.values), joined(self._points, fresh)
        unknown = self._ceilings(fresh)
        self.values = np.append(self.values, unknown[:, 0])
        self._action_values = np.vstack([self._action_values, unknown])
        return self._solve(fresh, np.ones(unknown.shape, dtype=bool), n_known, lower, tolerance)

    def improve(self, worth_trying: Bools, lower: Floats, tolerance: float) -> Outlook:
        """Interpolate the successors of the (P, A) actions afresh and solve the resulting MDP."""
        return self._solve(self._points, worth_trying, len(lower), lower, tolerance)

    def _ceilings(self, points: Points) -> Floats:
        """(N, A): the best reward at every step."""
        model = self._model
        best = np.full(len(model.reward), model.reward.max())
        return np.outer(model.steps_left[points.support], best)

    def _solve(
        self, newest: Points, allowed: Bools, n_known: int, lower: Floats, tolerance: float
    ) -> Outlook:
        model, values, deadline = self._model, self.values, self._deadline
        shelf = shelve(model, self._points.support, self._points.belief, np.arange(n_known))
        bounds = Bounds(lower, values)
        leads, outcomes = induce(model, newest, allowed, shelf, bounds, tolerance, deadline)
        action_values = self._action_values[-len(allowed) :]
        action_values[~allowed] = -np.inf
        order = last_step_first(model, newest, np.asarray(allowed.any(axis=1)))
        reward = outcomes.reward
        for sweeps in deadline.sweeps(len(leads.column)):
            if _iterate(
                model.discount, leads, reward, order, sweeps, tolerance, values, action_values
            ):
                break
        policy = action_values.argmax(axis=1)
        taken = np.arange(len(policy)), policy
        plans = Plans(policy, outcomes.nearest[taken])
        return Outlook(newest, plans, outcomes.chance[taken], outcomes.mixed_lower[taken], leads)


@kernel
def _iterate(
    discount: float,
    leads: Rows,
    reward: Floats,
    order: Ints,
    sweeps: int,
    tolerance: float,
    values: Floats,
    action_values: Floats,
) -> bool:
    """Gauss-Seidel value iteration over the N newest points. True once the values hardly fall."""
    n_points, n_actions = action_values.shape
    for _ in range(sweeps):
        fall = 0.0
        for index in order:
            point, highest = len(values) - n_points + index, -np.inf
            for action in range(n_actions):
                if action_values[index, action] == -np.inf:
                    continue
                row, ahead, staying = index * n_actions + action, 0.0, 0.0
                for lead in range(leads.first[row], leads.first[row + 1]):
                    if leads.column[lead] == point:
                        staying = leads.weight[lead]
                    else:
                        ahead += leads.weight[lead] * values[leads.column[lead]]
                # Solving for the loop at once settles absorbing states in one sweep.
                leaving = reward[index, action] + discount * ahead
                highest = max(highest, leaving / (1 - discount * staying))
                action_values[index, action] = leaving + discount * staying * values[point]
            if highest < values[point]:
                fall, values[point] = max(fall, values[point] - highest), highest
        if fall <= tolerance:
            return True
    return False
