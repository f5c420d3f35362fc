"""Plans of one action followed by known vectors: choosing them and finding what they are worth."""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.dynamics import Branches, Dynamics, branch
from cohelm_offline.solving.points import Points, Shelf, dot_columns


class Plans(NamedTuple):
    """For each point, an action and the point whose vector to follow after each observation."""

    action: Ints  # (N,)
    follow: Ints  # (N, O), -1 for an observation that the point rules out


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
def best_at_points(points: Points, shelf: Shelf) -> tuple[Ints, Floats]:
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
def choose_plans(
    model: Dynamics,
    points: Points,
    shelf: Shelf,
    allowed: Bools,
    part: Ints,
    after: Branches,
    plans: Plans,
    worth: Floats,
) -> None:
    """Fill in the best plan among the (N, A) allowed actions, and its branches' (N, O) worth."""
    n_observations, scores = model.n_observations, np.empty(len(shelf.point))
    follow, values = np.empty(n_observations, np.int64), np.empty(n_observations)
    for point in part:
        highest = -np.inf
        for action in range(len(model.reward)):
            if not allowed[point, action]:
                continue
            total = branch(model, points.support[point], points.belief[point], action, after)
            for seen in range(n_observations):
                follow[seen], values[seen] = -1, 0.0
                if after.length[seen]:
                    places = after.places[seen, : after.length[seen]]
                    follow[seen], values[seen] = _best_vector(
                        shelf, after.support[seen], places, after.masses[seen], scores
                    )
                    total += model.discount * values[seen]
            if total > highest:
                highest, plans.action[point] = total, action
                for seen in range(n_observations):
                    plans.follow[point, seen], worth[point, seen] = follow[seen], values[seen]


@kernel
def plan_for_surprises(model: Dynamics, points: Points, plans: Plans, chosen: Ints) -> None:
    """After an observation that a point rules out, follow the corner that best explains it.

    Other beliefs of the support may meet that observation, and the vector must hold for them too.
    """
    sights, reached = model.sights, model.arrivals
    n_actions, n_states = model.reward.shape
    likelihood = np.empty(model.n_observations)
    for point in chosen:
        action, follow = plans.action[point], plans.follow[point]
        for seen in range(len(follow)):
            likelihood[seen] = 0.0 if follow[seen] < 0 else np.inf
        pair = points.support[point] * n_actions + action
        for arrival in range(reached.first[pair], reached.first[pair + 1]):
            state = reached.column[arrival]
            row = action * n_states + state
            for sight in range(sights.first[row], sights.first[row + 1]):
                seen = sights.column[sight]
                if sights.weight[sight] > likelihood[seen]:
                    follow[seen], likelihood[seen] = state, sights.weight[sight]


@kernel
def back_up(
    model: Dynamics,
    points: Points,
    plans: Plans,
    order: Ints,
    sweeps: int,
    tolerance: float,
    vectors: Floats,
    out: Floats,
) -> bool:
    """Write the value of each plan to `out`, which may be `vectors`. True once little changes."""
    moves, sights, reached = model.moves, model.sights, model.arrivals
    n_actions, n_states = model.reward.shape
    ahead = np.empty(n_states)
    for _ in range(sweeps):
        change = 0.0
        for point in order:
            support, action = points.support[point], plans.action[point]
            pair = support * n_actions + action
            for arrival in range(reached.first[pair], reached.first[pair + 1]):
                state = reached.column[arrival]
                row, place, total = action * n_states + state, model.place_of[state], 0.0
                for sight in range(sights.first[row], sights.first[row + 1]):
                    followed = plans.follow[point, sights.column[sight]]
                    total += sights.weight[sight] * vectors[followed, place]
                ahead[state] = model.discount * total
            for place in range(model.size[support]):
                state = model.members[support, place]
                row, total = action * n_states + state, model.reward[action, state]
                for move in range(moves.first[row], moves.first[row + 1]):
                    total += moves.weight[move] * ahead[moves.column[move]]
                change = max(change, abs(total - out[point, place]))
                out[point, place] = total
        if change <= tolerance:
            return True
    return False
