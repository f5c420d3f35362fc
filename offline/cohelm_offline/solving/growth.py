"""Choosing the beliefs that become new points.

Once both bounds have settled, the gap at a belief is a sum over the branches that the upper bound's
policy takes from it: discounted visits times the amount by which interpolation overstates the lower
bound on that branch. Making a branch a point removes its term, so the largest terms go first.
"""

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.solving.dynamics import Branches, Dynamics, Rows, branch, empty_branches
from cohelm_offline.solving.lower import LowerBound
from cohelm_offline.solving.points import Points, last_step_first
from cohelm_offline.solving.upper import Outlook

_VISIT_SWEEPS = 100
_RELATIVE_ROUNDING = 1e-12


def count_visits(model: Dynamics, outlook: Outlook, sources: Floats, unsettled: Bools) -> Floats:
    """(P,) discounted visits from (P,) weighted sources. They only rank, so they may be rough."""
    order = last_step_first(model, outlook.points, unsettled)
    return _spread(outlook.leads, outlook.plans.action, order, model.discount, sources.copy())


def gap_terms(model: Dynamics, outlook: Outlook, lower: LowerBound, visits: Floats) -> Floats:
    """(N, O): each branch's term in the gap, given the (N,) discounted visits."""
    taken = (outlook.plans.action[:, None] == np.arange(len(model.reward))) & (visits[:, None] > 0)
    overstated = outlook.mixed_lower - lower.best_plans(outlook.points, taken)[1]
    overstated[overstated <= _RELATIVE_ROUNDING * np.abs(lower.values).max()] = 0
    return visits[:, None] * overstated


def new_points(
    model: Dynamics, outlook: Outlook, terms: Floats, visits: Floats, most: int
) -> tuple[Points, Floats]:
    """The distinct beliefs behind the largest non-zero (N, O) terms, and the visits to each."""
    candidates = np.flatnonzero(terms)
    ranked = candidates[np.argsort(-terms.flat[candidates], kind="stable")[: 2 * most]]
    parents, seen = np.divmod(ranked, model.n_observations)
    found = Points(np.zeros_like(parents), np.zeros((len(parents), model.members.shape[1])))
    after = empty_branches(model)
    _follow(model, outlook.points, outlook.plans.action, parents, seen, after, found)
    keys = np.column_stack([found.support, found.belief.round(10)])
    whole_rows = keys.view(np.dtype((np.void, keys.itemsize * keys.shape[1]))).ravel()
    distinct = np.sort(np.unique(whole_rows, return_index=True)[1])[:most]
    onward = model.discount * visits[parents] * outlook.chance[parents, seen]
    return Points(found.support[distinct], found.belief[distinct]), onward[distinct]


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
        for entry in range(after.length[seen]):
            chance += after.masses[seen, entry]
        for entry in range(after.length[seen]):
            out.belief[child, after.places[seen, entry]] = after.masses[seen, entry] / chance


@kernel
def _spread(leads: Rows, policy: Ints, order: Ints, discount: float, pending: Floats) -> Floats:
    n_actions = (len(leads.first) - 1) // len(policy)
    visits = np.zeros(len(policy))
    for _ in range(_VISIT_SWEEPS):
        for point in order[::-1]:
            mass, pending[point] = pending[point], 0.0
            if mass > 1e-12:
                visits[point] += mass
                row = point * n_actions + policy[point]
                for lead in range(leads.first[row], leads.first[row + 1]):
                    pending[leads.column[lead]] += discount * mass * leads.weight[lead]
    return visits
