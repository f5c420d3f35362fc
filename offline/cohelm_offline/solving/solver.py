"""Solving a discounted POMDP, with a lower and an upper bound on its value at any time."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.decision.pomdp import Pomdp
from cohelm_models.errors import CohelmError
from cohelm_offline.solving.deadline import Deadline, OutOfTimeError
from cohelm_offline.solving.dynamics import lay_out
from cohelm_offline.solving.search import Search

_LARGEST_VALUE = 1e100


@dataclass(frozen=True, eq=False)
class Solution:
    """Bounds on the optimal value at the start belief, and a policy.

    The policy takes the action of the vector that has the largest dot product with the belief.
    """

    lower: float
    upper: float
    converged: bool
    """Whether the bounds are within the precision that was asked for."""
    vectors: Floats
    """(N, S): each is a lower bound on the optimal value at every belief."""
    actions: Ints
    """(N,)"""


def solve(
    pomdp: Pomdp, discount: float, *, precision: float = 1e-3, timeout_s: float | None = None
) -> Solution:
    """Tighten the bounds until they are within `precision`, or time or room for points runs out.

    Unless the timeout is reached, the same input gives the same solution.
    """
    if not 0 <= discount < 1:
        raise CohelmError(f"The discount must be at least 0 and below 1, not {discount}.")
    if not 0 < precision < math.inf:
        raise CohelmError(f"The precision must be a positive number, not {precision}.")
    if np.abs(pomdp.reward).max() > _LARGEST_VALUE * (1 - discount):
        raise CohelmError(f"The rewards could add up to over {_LARGEST_VALUE}. Scale them down.")
    if timeout_s is not None:
        if not timeout_s > 0:
            raise CohelmError(f"The timeout must be a positive number of seconds, not {timeout_s}.")
        load_kernels()

    deadline = Deadline(timeout_s)
    search = Search(lay_out(pomdp, discount), pomdp.start, precision, deadline)
    with suppress(OutOfTimeError):
        search.run()
    vectors, actions = search.lower.policy()
    lower = float((vectors @ pomdp.start).max())
    # Bounds that have met may cross by a rounding error.
    upper = max(lower, float(search.upper.values[search.start_point]))
    return Solution(lower, upper, upper - lower <= precision, vectors, actions)


@cache
def load_kernels() -> None:
    """Compile or load the solver by using it once, so that no timeout or stopwatch counts that."""
    names = ("left", "right")
    drift, hint = [[0.9, 0.1], [0.1, 0.9]], [[0.7, 0.3], [0.3, 0.7]]
    guessing = Pomdp.from_dense(
        [drift, drift],
        [hint, hint],
        np.eye(2),
        [0.5, 0.5],
        states=names,
        actions=names,
        observations=names,
    )
    solve(guessing, 0.9, precision=1e-5)
