"""A finite horizon as more visible state: a copy of the model for each step, leading to the next.

The last copy leads nowhere, so values are finite at any discount, and the same search serves.
"""

import numpy as np

from cohelm_models.arrays import Ints
from cohelm_offline.solving.dynamics import Dynamics, Rows, room_for_points


def unroll(model: Dynamics, steps: int) -> Dynamics:
    """State `s` at step `t` becomes state `t * S + s`, and supports are numbered likewise."""
    n_actions, n_states = model.reward.shape
    n_supports = len(model.size)
    max_points = room_for_points(
        (n_actions, model.root, model.n_observations),
        widest=model.members.shape[1],
        entries=sum(len(rows.column) for rows in (model.moves, model.sights, model.arrivals)),
        steps=steps,
    )
    action, state_step, state = np.indices((n_actions, steps, n_states)).reshape(3, -1)
    rows = action * n_states + state
    step, support = np.indices((steps, n_supports)).reshape(2, -1)
    pairs = (support[:, None] * n_actions + np.arange(n_actions)).ravel()

    def leading_on(table: Rows, chosen: Ints, at: Ints) -> Rows:
        lengths = np.diff(table.first)[chosen] * (at + 1 < steps)
        return _copies(table, chosen, lengths, (at + 1) * n_states)

    return model._replace(
        max_points=max_points,
        reward=np.tile(model.reward, steps),
        moves=leading_on(model.moves, rows, state_step),
        sights=_copies(model.sights, rows, np.diff(model.sights.first)[rows], np.zeros_like(rows)),
        arrivals=leading_on(model.arrivals, pairs, step.repeat(n_actions)),
        members=model.members[support] + n_states * step[:, None],
        size=model.size[support],
        step=step,
        steps_left=np.cumsum(model.discount ** np.arange(steps))[::-1][step],
        support_of=(model.support_of + n_supports * np.arange(steps)[:, None]).ravel(),
        place_of=np.tile(model.place_of, steps),
    )


def _copies(table: Rows, chosen: Ints, lengths: Ints, shift: Ints) -> Rows:
    """The first `lengths` entries of the chosen rows, with their columns shifted."""
    first = np.append(0, lengths.cumsum())
    entries = np.arange(first[-1]) + (table.first[chosen] - first[:-1]).repeat(lengths)
    return Rows(first, table.column[entries] + shift.repeat(lengths), table.weight[entries])
