"""The meta policy in a live mission: act on the particles, and learn from the operator."""

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.decision.particle_tracker import ParticleTracker
from cohelm_models.errors import CohelmError
from cohelm_models.meta.asking import Terms, answer_chances, choose
from cohelm_models.meta.supervision import Guidance, Question, Supervision
from cohelm_models.task import Task


class PersonalPolicy:
    """Without `supervision` it never asks, and learns nothing from overrides.

    It asks about the first setting of the `trained` task, such as the mode, and fills in the rest.
    """

    def __init__(
        self, task: Task, trained: Task, particles: ParticleTracker, supervision: Supervision | None
    ) -> None:
        self.particles = particles
        self._supervision, self._task = supervision, task
        self._setting, setting = next(iter(trained.settings.items()))
        self._options = setting.values
        self._window = self._quiet_until = 0
        self._place = (0, 0, 0)
        """The window, context and situation that it decides in."""
        self._option = self._action = 0
        self._answer: int | None = None
        self._override: str | None = None
        self._overridden_windows = 0
        costs = supervision or Supervision()
        self._terms = Terms(
            gain="value",
            open_cost=costs.question_cost,
            observe_cost=costs.steering_cost,
            trust=costs.trust,
        )

    def hear(self, window: int, situation: int, guidance: Guidance) -> bool:
        """Follows each window's evidence. Returns whether there is an answer to obey."""
        self._window, self._answer = window, None
        self._place = window, self.particles.context, situation
        if self._supervision is None:
            return False
        if guidance.override != self._override:
            self._override, self._overridden_windows = guidance.override, 0
        self._overridden_windows += 1
        if guidance.override is not None:
            # One decision to hold on is not a new lesson in every window.
            if self._overridden_windows <= self._supervision.steer_windows:
                self._learn(self._option_of(self._task.actions[guidance.override][self._setting]))
        elif guidance.answer is not None:
            self._answer = self._option_of(guidance.answer)
            self._learn(self._answer)
        return self._answer is not None

    def best_action(self) -> int:
        """On average over the particles (8.12), of those that agree with an answer."""
        expected = self.particles.tables.mean_values(self.particles.weights, *self._place).tolist()
        actions, width = range(len(expected)), len(expected) // len(self._options)
        if self._answer is not None:
            actions = actions[self._answer * width :][:width]
        self._action = max(actions, key=expected.__getitem__)
        self._option = self._action // width
        return self._action

    def ask(self, may_ask: bool, mission_windows: int | None) -> Question | None:
        self.particles.anticipate(self._window + 1, self._action)
        supervision = self._supervision
        # An answer is for the window after the one that has just begun.
        is_timely = self._quiet_until <= self._window < (mission_windows or self._task.horizon) - 2
        if supervision is None or self._override is not None or not (may_ask and is_timely):
            return None
        choice = choose(self.particles.weights, self._option_values(), self._terms)
        if choice.kind == "execute":
            return None
        windows = 1 if choice.kind == "query" else supervision.steer_windows
        self._quiet_until = self._window + windows + supervision.quiet_windows
        return Question(
            kind="which" if choice.kind == "query" else "steer",
            setting=self._setting,
            options=self._options,
            leaning=self._options[self._option],
            windows=windows,
            gain=choice.gain,
            risk=choice.risk,
        )

    def _option_of(self, value: str) -> int:
        if value not in self._options:
            raise CohelmError(f"{self._setting} is {' or '.join(self._options)}, not {value!r}.")
        return self._options.index(value)

    def _option_values(self) -> Floats:
        """(K, options), each with the best values of the other settings."""
        values = self.particles.tables.values(*self._place)
        by_option = values.T.reshape(len(self._options), -1, len(values))
        return np.asarray(by_option.max(axis=1).T)

    def _learn(self, option: int) -> None:
        self.particles.weigh(answer_chances(self._option_values(), self._terms)[:, option])
