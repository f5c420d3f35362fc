"""The lower bound: one value vector a point, raised by point-based backups.

A vector only ever becomes the value of taking an action and then following other vectors, so it
bounds the optimal value from below at every belief of its support, whenever work stops.

The policy earns a vector's value only if it can go on to those other vectors. Until the bound has
settled, they may be the best at no point, so displaced vectors are retired rather than dropped.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_offline.solving.deadline import Deadline
from cohelm_offline.solving.dynamics import Dynamics, empty_branches
from cohelm_offline.solving.plans import (
    Plans,
    back_up,
    best_at_points,
    choose_plans,
    plan_for_surprises,
)
from cohelm_offline.solving.points import (
    Points,
    Shelf,
    joined,
    last_step_first,
    search_cost,
    shelve,
)

_RETIRED_SHARE = 0.25


class _Batch(NamedTuple):
    vectors: Floats  # (N, widest)
    actions: Ints  # (N,)
    support: Ints  # (N,)


class LowerBound:
    values: Floats
    """(P,): the bound at each point, which holds the vector that gives it."""

    def __init__(self, model: Dynamics, points: Points, deadline: Deadline) -> None:
        self._model, self._points, self._deadline = model, points, deadline
        self._branches = empty_branches(model)
        self.values = model.reward.min() * model.steps_left[points.support]
        self._vectors = self.values[:, None].repeat(points.belief.shape[1], axis=1)
        self._actions = np.zeros_like(points.support)
        self._retired: deque[_Batch] = deque()
        self._n_retired = 0
        self._shelve(np.unique(points.support, return_index=True)[1])

    def extend(self, fresh: Points) -> None:
        """Give further points the best vectors so far."""
        best, values = best_at_points(fresh, self._shelf)
        self._points = joined(self._points, fresh)
        self._vectors = np.concatenate([self._vectors, self._vectors[best]])
        self._actions = np.concatenate([self._actions, self._actions[best]])
        self.values = np.concatenate([self.values, values])

    def best_plans(self, points: Points, allowed: Bools) -> tuple[Plans, Floats]:
        """The best plans at N points among (N, A) actions, and their branches' (N, O) worth."""
        model, shelf, after = self._model, self._shelf, self._branches
        worth = np.zeros((len(allowed), model.n_observations))
        plans = Plans(np.zeros_like(points.support), np.zeros(worth.shape, dtype=np.int64))
        cost = search_cost(model, shelf) * len(model.reward)
        for part in self._deadline.slices(np.flatnonzero(allowed.any(axis=1)), cost):
            choose_plans(model, points, shelf, allowed, part, after, plans, worth)
        return plans, worth

    def improve(self, worth_trying: Bools, tolerance: float) -> None:
        """One step of policy iteration over each point's (P, A) actions."""
        plans = self.best_plans(self._points, worth_trying)[0]
        self.try_plans(plans, np.asarray(worth_trying.any(axis=1)), tolerance)

    def try_plans(self, given: Plans, chosen: Bools, tolerance: float) -> None:
        """Evaluate the (P,) chosen points' plans, and keep the vectors that raise the bound."""
        model, points = self._model, self._points
        order = last_step_first(model, points, chosen)
        plans = Plans(given.action, given.follow.copy())
        plan_for_surprises(model, points, plans, order)
        # Plans that follow each other for ever usually gain most, but one backup is surer to gain.
        once, settled = np.zeros(self._vectors.shape), self._vectors.copy()
        back_up(model, points, plans, order, 1, tolerance, self._vectors, once)
        followed = order[np.isin(order, plans.follow[order], kind="table")]
        cost = len(followed) * model.members.shape[1] * model.n_observations
        for sweeps in self._deadline.sweeps(cost):
            if back_up(model, points, plans, followed, sweeps, tolerance, settled, settled):
                break
        order = order[::-1].copy()
        back_up(model, points, plans, order, 1, tolerance, settled, settled)
        known = self._shelf.point
        self._keep_best(
            np.concatenate([self._vectors[known], once[order], settled[order]]),
            np.concatenate([self._actions[known], plans.action[order], plans.action[order]]),
            points.support[np.concatenate([known, order, order])],
        )

    def policy(self, *, with_retired: bool) -> tuple[Shelf, Ints]:
        """The distinct vectors, and the action of each."""
        if not with_retired:
            return self._shelf, self._actions[self._shelf.point]
        batches = self._held_by(self._shelf.point), *reversed(self._retired)
        vectors, actions, support = map(np.concatenate, zip(*batches, strict=True))
        shelf = shelve(self._model, support, vectors, np.arange(len(support)))
        return shelf, actions[shelf.point]

    def _keep_best(self, vectors: Floats, actions: Ints, support: Ints) -> None:
        """Give each point its best among these vectors, which begin with the shelved ones."""
        shelf = shelve(self._model, support, vectors, np.arange(len(support)))
        best, self.values = best_at_points(self._points, shelf)
        displaced = np.delete(self._shelf.point, best[best < len(self._shelf.point)])
        self._retire(displaced, vectors[best[displaced]])
        self._vectors, self._actions = vectors[best], actions[best]
        self._shelve(np.unique(best, return_index=True)[1])

    def _retire(self, owners: Ints, successors: Floats) -> None:
        """Keep the owners' vectors that beat their successors in some state, as memory allows."""
        size = self._model.size[self._points.support[owners]]
        on_support = np.arange(successors.shape[1]) < size[:, None]
        needed = owners[((self._vectors[owners] > successors) & on_support).any(axis=1)]
        self._retired.append(self._held_by(needed))
        self._n_retired += len(needed)
        while self._n_retired > _RETIRED_SHARE * self._model.max_points:
            self._n_retired -= len(self._retired.popleft().actions)

    def _held_by(self, owners: Ints) -> _Batch:
        return _Batch(self._vectors[owners], self._actions[owners], self._points.support[owners])

    def _shelve(self, owners: Ints) -> None:
        self._shelf = shelve(self._model, self._points.support, self._vectors, owners)
