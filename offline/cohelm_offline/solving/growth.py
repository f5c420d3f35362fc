"""Choosing the beliefs that become new points.

Once both bounds have settled, the gap at a belief is a sum over the branches that the upper bound's
policy takes from it: discounted visits times the amount by which interpolation overstates the lower
bound on that branch. Making a branch a point removes its term, so the largest terms go first.
"""

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.dynamics import Branches, Dynamics, branch, empty_branches
from cohelm_offline.solving.lower import LowerBound
from cohelm_offline.solving.points import Points
from cohelm_offline.solving.upper import UpperBound

_SHARE_OF_GAP = 0.9
_GROWTH = 0.3
_FEWEST = 16


def new_points(
    model: Dynamics, points: Points, lower: LowerBound, upper: UpperBound, sources: Floats
) -> Points:
    """The successors that account for most of the gap at the (P,) weighted `sources`."""
    policy, visits, mixed_lower = upper.greedy_flow(sources)
    overstated = mixed_lower - lower.branch_values(policy)
    overstated[overstated < 1e-12 * np.abs(lower.values).max()] = 0
    blame = (visits[:, None] * overstated).ravel()
    ranked = np.argsort(-blame, kind="stable")[: np.count_nonzero(blame)]
    enough = np.searchsorted(blame[ranked].cumsum(), _SHARE_OF_GAP * blame.sum()) + 1
    allowed = _FEWEST + int(_GROWTH * len(policy))
    parents, seen = np.divmod(ranked[: min(enough, 4 * allowed)], model.n_observations)
    found = Points(np.zeros_like(parents), np.zeros((len(parents), points.belief.shape[1])))
    _follow(model, points, policy, parents, seen, empty_branches(model), found)
    keys = np.column_stack([found.support, found.belief.round(10)])
    distinct = np.sort(np.unique(keys, axis=0, return_index=True)[1])[:allowed]
    return Points(found.support[distinct], found.belief[distinct])


@kernel
def _follow(
    model: Dynamics,
    points: Points,
    policy: Ints,
    parents: Ints,
    observations: Ints,
    after: Branches,
    out: Points,
) -> None:
    for child in range(len(parents)):
        parent, seen, chance = parents[child], observations[child], 0.0
        branch(model, points.support[parent], points.belief[parent], policy[parent], after)
        out.support[child] = after.support[seen]
        for entry in range(after.count[seen]):
            chance += after.masses[seen, entry]
        for entry in range(after.count[seen]):
            out.belief[child, after.places[seen, entry]] = after.masses[seen, entry] / chance
