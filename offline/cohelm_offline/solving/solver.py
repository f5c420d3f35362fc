"""Solving a discounted POMDP, with a lower and an upper bound on its value at any time."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.decision.pomdp import Pomdp
from cohelm_models.errors import CohelmError
from cohelm_offline.solving.deadline import Deadline, OutOfTimeError
from cohelm_offline.solving.dynamics import lay_out
from cohelm_offline.solving.growth import new_points
from cohelm_offline.solving.lower import LowerBound
from cohelm_offline.solving.points import Points, corners_and_start, joined, probes
from cohelm_offline.solving.upper import UpperBound

_PROBE_SLACK = 10
_MAX_POINTS = 20_000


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
    """Tighten the bounds until they are within `precision`, or time or room runs out."""
    if not 0 <= discount < 1:
        raise CohelmError(f"The discount must be at least 0 and below 1, not {discount}.")
    if not 0 < precision < math.inf:
        raise CohelmError(f"The precision must be a positive number, not {precision}.")
    if timeout_s is not None and not timeout_s > 0:
        raise CohelmError(f"The timeout must be a positive number of seconds, not {timeout_s}.")
    search = _Search(pomdp, discount, precision, Deadline(timeout_s))
    with suppress(OutOfTimeError):
        search.run()
    return search.solution()


class _Search:
    def __init__(self, pomdp: Pomdp, discount: float, precision: float, deadline: Deadline) -> None:
        self._precision, self._start = precision, len(pomdp.states)
        self._model = lay_out(pomdp, discount)
        self._points = corners_and_start(self._model, pomdp.start)
        self._lower = LowerBound(self._model, self._points, deadline)
        self._upper = UpperBound(self._model, self._points, deadline)

    def run(self) -> None:
        lower, upper = self._lower, self._upper
        self._tighten(self._tolerance(0))
        self._add(probes(self._model), self._tolerance(0))
        allowed = np.full(len(self._gaps), _PROBE_SLACK * self._precision)
        allowed[self._start] = self._precision
        while len(self._gaps) < _MAX_POINTS:
            before = self._gaps
            tolerance = self._tolerance(before[self._start])
            self._tighten(tolerance)
            sources = np.zeros(len(before))
            sources[: len(allowed)] = self._gaps[: len(allowed)] > allowed
            if not sources.any():
                return
            if sources[self._start]:
                sources[:] = 0
                sources[self._start] = 1
            fresh = new_points(self._model, self._points, lower, upper, sources)
            if len(fresh.support) == 0 and np.array_equal(before, self._gaps):
                return
            self._add(fresh, tolerance)

    def solution(self) -> Solution:
        vectors, actions = self._lower.policy()
        lower = float(self._lower.values[self._start])
        upper = max(lower, float(self._upper.values[self._start]))
        return Solution(lower, upper, upper - lower <= self._precision, vectors, actions)

    @property
    def _gaps(self) -> Floats:
        return self._upper.values - self._lower.values

    def _tolerance(self, gap: float) -> float:
        return (1 - self._model.discount) * max(0.1 * self._precision, 0.01 * gap)

    def _tighten(self, tolerance: float) -> None:
        for _ in range(2):
            self._lower.improve(self._upper.worth_trying(self._lower.values), tolerance)
        self._upper.improve(self._lower.values, tolerance)

    def _add(self, fresh: Points, tolerance: float) -> None:
        self._points = joined(self._points, fresh)
        self._lower.extend(self._points)
        self._upper.extend(self._points, self._lower.values, tolerance)
