"""What a controller makes of a mission's observations, in a model with visible context."""

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.belief import levels_of_outputs
from cohelm_models.decision.context import Context
from cohelm_models.decision.controller import FALLBACK_AFTER
from cohelm_models.decision.guard import sameness
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import Policy, choose_rule
from cohelm_offline.exchange.contextual import Sight
from cohelm_offline.selection.evaluation import guard_of


class Follower:
    """Its belief is not the exact one: as the live controller, it tempers and guards evidence."""

    def __init__(self, bundle: Bundle, context: Context, policy: Policy | Plan) -> None:
        model, self._context, self._policy = bundle.model, context, policy
        self._drift = model.drift
        self._sights = model.observation**context.temper
        self._start = self._belief = model.start.sum(axis=0)
        self._outputs = np.eye(len(self._start))[levels_of_outputs(*self._sights.shape[1:])]
        guard = guard_of(bundle) if policy.probabilities.shape[1] > 1 else None
        self._patience, self._fallback = guard or (bundle.task.horizon, 0)
        self._last: Sight | None = None
        self._same = self._blind = 0

    def see(self, sight: Sight) -> None:
        (scene, grade), last = sight, self._last
        if last is None or scene.window == 0:
            belief, self._same, self._blind = self._start, 0, 0
        else:
            self._same = sameness(self._same, grade, last.grade)
            self._blind = self._blind + 1 if self._same >= self._patience else 0
            phase = int(scene.window >= self._context.layout.opening)
            cell = phase, scene.situation, last.scene.situation, last.scene.context
            rewards = self._context.nominal.reward[cell][:, scene.earned]
            belief = self._belief @ self._drift[scene.situation] * rewards
        if self._policy.reads == "output":
            belief = self._belief if self._blind else self._outputs[grade]
        elif not self._blind:
            belief = belief * self._sights[scene.situation, :, grade]
        self._belief, self._last = belief / belief.sum(), sight

    def chances(self) -> Floats:
        """(A,), of the next action."""
        certain: Floats = np.eye(len(self._drift))
        if self._last is None:
            return np.asarray(certain[0])
        if self._blind >= FALLBACK_AFTER:
            return np.asarray(certain[self._fallback])
        scene = self._last.scene
        vectors = self._policy.vectors_at(scene.window, scene.score, scene.context)
        rule = choose_rule(vectors, scene.situation, self._belief)
        return np.asarray(self._policy.probabilities[scene.situation, rule])
