"""The lower bound: one value vector a point, raised by point-based backups.

A vector only ever becomes the value of taking an action and then following other vectors, so it
bounds the optimal value from below at every belief of its support, whenever work stops.
"""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.deadline import Deadline
from cohelm_offline.solving.dynamics import Branches, Dynamics, branch, empty_branches
from cohelm_offline.solving.points import Points, Shelf, dot_columns, search_cost, shelve

_MAX_SWEEPS = 2000


class Plans(NamedTuple):
    """For each point, an action and the point whose vector to follow after each observation."""

    action: Ints  # (P,)
    follow: Ints  # (P, O)


class Vectors(NamedTuple):
    entries: Floats  # (P, widest)
    action: Ints  # (P,)
    value: Floats  # (P,), at the vector's own point


class LowerBound:
    def __init__(self, model: Dynamics, points: Points, deadline: Deadline) -> None:
        self._model, self._points, self._deadline = model, points, deadline
        self._branches = empty_branches(model)
        # Repeating this action earns at least the floor, from any state.
        safest = model.reward.min(axis=1).argmax()
        self._floor = model.reward.min() / (1 - model.discount)
        n_points = len(points.support)
        self._vectors = Vectors(
            np.full(points.belief.shape, self._floor),
            np.full(n_points, safest),
            np.full(n_points, self._floor),
        )
        self._prune(np.arange(n_points))

    @property
    def values(self) -> Floats:
        """(P,): the bound at each point."""
        return self._vectors.value

    def extend(self, points: Points) -> None:
        """Take on a longer list of points."""
        self._points = points
        self._prune(self._shelf.point)

    def improve(self, worth_trying: Bools, tolerance: float) -> None:
        """Choose each point's plan among its (P, A) actions, then evaluate all plans together."""
        model, points = self._model, self._points
        everyone = np.arange(len(points.support))
        follow = np.zeros((len(everyone), model.n_observations), dtype=np.int64)
        plans = Plans(np.zeros_like(everyone), follow)
        for part in self._deadline.slices(everyone, search_cost(model, self._shelf)):
            _choose_plans(model, points, self._shelf, worth_trying, part, self._branches, plans)

        followed = np.unique(follow)[::-1].copy()
        cost = len(followed) * model.members.shape[1] * model.n_observations
        for sweeps in self._deadline.slices(np.arange(_MAX_SWEEPS), cost):
            if _evaluate(model, points, plans, followed, len(sweeps), tolerance, self._vectors):
                break
        _evaluate(model, points, plans, everyone, 1, tolerance, self._vectors)
        self._prune(everyone)

    def branch_values(self, policy: Ints) -> Floats:
        """(P, O): the bound after each point's action and each observation, times its chance."""
        model, shelf = self._model, self._shelf
        values = np.zeros((len(policy), model.n_observations))
        for part in self._deadline.slices(np.arange(len(policy)), search_cost(model, shelf)):
            _value_branches(model, self._points, shelf, policy, part, self._branches, values)
        return values

    def policy(self) -> tuple[Floats, Ints]:
        """(N, S) vectors, with the floor outside their supports, and their (N,) actions."""
        model = self._model
        self._prune(np.arange(len(self.values)))
        kept = self._shelf.point
        supports = self._points.support[kept]
        rows, places = np.nonzero(np.arange(model.members.shape[1]) < model.size[supports, None])
        vectors = np.full((len(kept), len(model.place_of)), self._floor)
        vectors[rows, model.members[supports[rows], places]] = self._shelf.table[places, rows]
        return vectors, self._vectors.action[kept]

    def _prune(self, candidates: Ints) -> None:
        """Give each point the best of the candidates' vectors, and shelve one copy of each."""
        model, points, old = self._model, self._points, self._vectors
        best, values = _best_at_points(points, shelve(model, points, old.entries, candidates))
        self._vectors = Vectors(old.entries[best], old.action[best], values)
        owners = np.unique(best, return_index=True)[1]
        self._shelf = shelve(model, points, self._vectors.entries, owners)


@kernel
def _best_vector(
    shelf: Shelf, support: int, places: Ints, masses: Floats, scores: Floats
) -> tuple[int, float]:
    """The owner of the vector that is highest at a sparse belief, and its value there."""
    best, highest = 0, -np.inf
    for column in range(dot_columns(shelf, support, places, masses, scores)):
        if scores[column] > highest:
            best, highest = column, scores[column]
    return shelf.point[shelf.first[support] + best], highest


@kernel
def _best_at_points(points: Points, shelf: Shelf) -> tuple[Ints, Floats]:
    n_points, widest = points.belief.shape
    best, values = np.empty(n_points, np.int64), np.empty(n_points)
    places, masses = np.empty(widest, np.int64), np.empty(widest)
    scores = np.empty(len(shelf.point))
    for point in range(n_points):
        count = 0
        for place in range(widest):
            if points.belief[point, place] > 0:
                places[count], masses[count] = place, points.belief[point, place]
                count += 1
        support = points.support[point]
        best[point], values[point] = _best_vector(shelf, support, places[:count], masses, scores)
    return best, values


@kernel
def _look_ahead(shelf: Shelf, after: Branches, scores: Floats, follow: Ints, worth: Floats) -> None:
    """The best vector for each observation and its worth; -1 and 0 for an impossible one."""
    for seen in range(len(follow)):
        follow[seen], worth[seen] = -1, 0.0
        if after.count[seen]:
            places = after.places[seen, : after.count[seen]]
            follow[seen], worth[seen] = _best_vector(
                shelf, after.support[seen], places, after.masses[seen], scores
            )


@kernel
def _value_branches(
    model: Dynamics,
    points: Points,
    shelf: Shelf,
    policy: Ints,
    part: Ints,
    after: Branches,
    values: Floats,
) -> None:
    scores, follow = np.empty(len(shelf.point)), np.empty(model.n_observations, np.int64)
    for point in part:
        branch(model, points.support[point], points.belief[point], policy[point], after)
        _look_ahead(shelf, after, scores, follow, values[point])


@kernel
def _choose_plans(
    model: Dynamics,
    points: Points,
    shelf: Shelf,
    worth_trying: Bools,
    part: Ints,
    after: Branches,
    plans: Plans,
) -> None:
    scores, follow = np.empty(len(shelf.point)), np.empty(model.n_observations, np.int64)
    worth = np.empty(model.n_observations)
    for point in part:
        support, highest = points.support[point], -np.inf
        for action in range(len(model.reward)):
            if worth_trying[point, action]:
                value = branch(model, support, points.belief[point], action, after)
                _look_ahead(shelf, after, scores, follow, worth)
                for seen in range(len(follow)):
                    value += model.discount * worth[seen]
                if value > highest:
                    highest, plans.action[point] = value, action
                    for seen in range(len(follow)):
                        plans.follow[point, seen] = follow[seen]
        _plan_for_surprises(model, support, plans.action[point], plans.follow[point], worth)


@kernel
def _plan_for_surprises(
    model: Dynamics, support: int, action: int, follow: Ints, likelihood: Floats
) -> None:
    """After an observation that the point rules out, follow the corner that best explains it."""
    sights, reached = model.sights, model.arrivals
    n_actions, n_states = model.reward.shape
    for seen in range(len(follow)):
        likelihood[seen] = 0.0 if follow[seen] < 0 else np.inf
        follow[seen] = max(follow[seen], 0)
    pair = support * n_actions + action
    for arrival in range(reached.first[pair], reached.first[pair + 1]):
        state = reached.column[arrival]
        row = action * n_states + state
        for sight in range(sights.first[row], sights.first[row + 1]):
            seen = sights.column[sight]
            if sights.weight[sight] > likelihood[seen]:
                follow[seen], likelihood[seen] = state, sights.weight[sight]


@kernel
def _evaluate(
    model: Dynamics,
    points: Points,
    plans: Plans,
    order: Ints,
    sweeps: int,
    tolerance: float,
    vectors: Vectors,
) -> bool:
    """Back up the plans in place, keeping what helps its own point. True once gains are small."""
    moves, sights, reached = model.moves, model.sights, model.arrivals
    n_actions, n_states = model.reward.shape
    ahead, draft = np.empty(n_states), np.empty(model.members.shape[1])
    for _ in range(sweeps):
        gain = 0.0
        for point in order:
            support, action = points.support[point], plans.action[point]
            pair = support * n_actions + action
            for arrival in range(reached.first[pair], reached.first[pair + 1]):
                state = reached.column[arrival]
                row, place, total = action * n_states + state, model.place_of[state], 0.0
                for sight in range(sights.first[row], sights.first[row + 1]):
                    followed = plans.follow[point, sights.column[sight]]
                    total += sights.weight[sight] * vectors.entries[followed, place]
                ahead[state] = model.discount * total
            value = 0.0
            for place in range(model.size[support]):
                state = model.members[support, place]
                row, total = action * n_states + state, model.reward[action, state]
                for move in range(moves.first[row], moves.first[row + 1]):
                    total += moves.weight[move] * ahead[moves.column[move]]
                draft[place] = total
                value += total * points.belief[point, place]
            if value > vectors.value[point]:
                gain = max(gain, value - vectors.value[point])
                vectors.value[point], vectors.action[point] = value, action
                for place in range(model.size[support]):
                    vectors.entries[point, place] = draft[place]
        if gain <= tolerance:
            return True
    return False
