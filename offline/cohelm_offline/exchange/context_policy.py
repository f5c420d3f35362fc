"""A bundle's policy on the observations of a model with visible context."""

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.context import Context
from cohelm_models.decision.controller import FALLBACK_AFTER
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import Policy, choose_rule
from cohelm_models.decision.tracker import Tracker
from cohelm_offline.exchange.context_models import Observation, Visible


class ContextPolicy:
    """It acts on the live controller's belief, which tempers and guards evidence."""

    def __init__(self, bundle: Bundle, context: Context, policy: Policy | Plan) -> None:
        self._bundle, self._worth, self._policy = bundle, context.layout.rewards, policy
        self._tracker, self._latest = Tracker(bundle), Visible(0, 0, 0, 0, 0.0)

    def see(self, observation: Observation) -> None:
        seen, grade = observation
        if seen.window == 0:
            self._tracker = Tracker(self._bundle)
        reward, self._latest = self._worth[seen.earned], seen
        self._tracker.advance_graded(seen.window, seen.situation, grade, reward, seen.context)

    def chances(self) -> Floats:
        """(A,), of the next action."""
        policy, tracker, guard = self._policy, self._tracker, self._bundle.guard
        is_adaptive = policy.probabilities.shape[1] > 1
        if guard and is_adaptive and tracker.blind_windows >= FALLBACK_AFTER:
            return np.array([name == guard.fallback for name in self._bundle.situations], float)
        window, situation = self._latest.window, self._latest.situation
        held = tracker.output if policy.reads == "output" else tracker.belief
        vectors = policy.vectors_at(window, tracker.score, tracker.context)
        return np.asarray(policy.probabilities[situation, choose_rule(vectors, situation, held)])
