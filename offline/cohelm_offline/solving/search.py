"""The solver's loop: tighten both bounds, then add points where the gap comes from."""

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_offline.solving.deadline import Deadline
from cohelm_offline.solving.dynamics import Dynamics
from cohelm_offline.solving.growth import count_visits, gap_terms, new_points
from cohelm_offline.solving.lower import LowerBound
from cohelm_offline.solving.points import Points, corners, probes
from cohelm_offline.solving.upper import Outlook, UpperBound

_PROBE_SLACK = 10
_MAX_NEW_POINTS, _MORE_FOR_EACH_STEP = 20_000, 500
_MAX_NEW_POINTS_FOR_PROBES = 1_000
_GROWTH, _LEAST_GROWTH = 0.4, 16
_MAX_DEPTH = 10


class Search:
    def __init__(self, model: Dynamics, precision: float, deadline: Deadline) -> None:
        self._model, self._precision = model, precision
        points = corners(model)
        self.lower = LowerBound(model, points, deadline)
        self.upper = UpperBound(model, points, deadline)

    def run(self) -> None:
        """Close the gap at the start belief, then narrow it on every support."""
        self._tighten(self._tolerance(0))
        spread = probes(self._model)
        if len(spread.support):
            self._add(spread, self._tolerance(0))
        n_fixed = len(self._gaps)
        at_start = np.where(np.arange(n_fixed) == self._model.root, self._precision, np.inf)
        self._close_gaps(at_start, _MAX_NEW_POINTS + _MORE_FOR_EACH_STEP * self._model.step.max())
        if self._gaps[self._model.root] <= self._precision:
            everywhere = np.full(n_fixed, _PROBE_SLACK * self._precision)
            self._close_gaps(everywhere, _MAX_NEW_POINTS_FOR_PROBES + 2 * len(spread.support))

    @property
    def _gaps(self) -> Floats:
        return self.upper.values - self.lower.values

    @property
    def _unsettled(self) -> Bools:
        """(P,): false where the bounds have met. Such points, often most corners, need no work."""
        return self._gaps > self._tolerance(0)

    @property
    def _worth_trying(self) -> Bools:
        return self.upper.worth_trying(self.lower.values) & self._unsettled[:, None]

    def _close_gaps(self, targets: Floats, max_new_points: int) -> None:
        """Work until the first points' gaps meet their targets, room runs out or nothing moves."""
        limit = min(len(self._gaps) + max_new_points, self._model.max_points)
        while (self._gaps[: len(targets)] > targets).any():
            before = self._gaps
            tolerance = self._tolerance(before[self._model.root])
            outlook = self._tighten(tolerance)
            sources = np.zeros(len(before))
            sources[: len(targets)] = self._gaps[: len(targets)] > targets
            if not sources.any() or len(before) >= limit:
                return
            room = min(_LEAST_GROWTH + int(_GROWTH * len(before)), limit - len(before))
            self._grow(outlook, sources, room, tolerance)
            if np.array_equal(before, self._gaps):
                return

    def _tolerance(self, gap: float) -> float:
        """An error per step that adds up to little beside the gap, over all the steps."""
        return max(0.1 * self._precision, 0.01 * gap) / float(self._model.steps_left[0])

    def _tighten(self, tolerance: float) -> Outlook:
        # Two steps for the lower bound, because they are the cheaper ones and give the policy.
        for _ in range(2):
            self.lower.improve(self._worth_trying, tolerance)
        return self.upper.improve(self._worth_trying, self.lower.values, tolerance)

    def _grow(self, outlook: Outlook, sources: Floats, room: int, tolerance: float) -> None:
        """Add the branches with the largest terms, then those of their own that are as large."""
        model, unsettled = self._model, self._unsettled
        visits = count_visits(model, outlook, sources, unsettled)
        terms = gap_terms(model, outlook, self.lower, visits)
        # The upper bound's policy tracks the belief from point to point. Backups alone would take
        # a round for each step of memory that this needs.
        self.lower.try_plans(outlook.plans, unsettled, tolerance)
        bar = 0.5 * np.sort(terms, axis=None)[-room:].sum() / room
        for _ in range(_MAX_DEPTH):
            fresh, visits = new_points(model, outlook, terms * (terms >= bar), visits, room)
            if len(visits) == 0:
                return
            outlook = self._add(fresh, tolerance)
            room -= len(visits)
            if room == 0:
                return
            terms = gap_terms(model, outlook, self.lower, visits)

    def _add(self, fresh: Points, tolerance: float) -> Outlook:
        self.lower.extend(fresh)
        return self.upper.extend(fresh, self.lower.values, tolerance)
