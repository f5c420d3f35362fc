"""The controller's one step, from a window's features to the next window's action."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.assembly import assemble
from cohelm_models.decision.chance import key_of, uniform
from cohelm_models.decision.policy import RANDOM, SELECTED, choose_rule, draw_action
from cohelm_models.decision.tracker import Sighting, Tracker
from cohelm_models.errors import CohelmError
from cohelm_models.meta.personal import PersonalPolicy
from cohelm_models.meta.supervision import Guidance, Question, Supervision
from cohelm_models.task import Task

FALLBACK_AFTER = 3
"""At this many windows in a row without evidence, an adaptive policy gives way to a fixed one."""

_NO_BELIEF = np.ones(1)
_NOTHING_SEEN = Sighting()
_NO_GUIDANCE, _USUAL_SUPERVISION = Guidance(), Supervision()


@dataclass(frozen=True)
class Decision:
    action: str
    settings: dict[str, str]
    """A value for every setting of the task. Those that the bundle lacks keep their first."""
    probabilities: dict[str, float]
    """How likely the policy was to take each of its actions."""
    belief: float | None = None
    """From 0 to 1, high is performant. None without a bundle."""
    observation: int | None = None
    """None if the window was not measured."""
    evidence: float | None = None
    """The classifier's probability that the window was performant."""
    missing: tuple[str, ...] = ()
    """The sources (`heart`, `gaze`, `game`) that were wanted in the window and not measured."""
    doubted: tuple[str, ...] = ()
    """The features, or the `evidence`, that were discounted for being unlike any in training."""
    fallback: bool = False
    """Whether the policy has given way, because nothing can be measured or trusted."""


class Controller:
    """Decides for one mission. Live control, simulation and replay all go through `step`.

    A name that the bundle knows means the bundle's policy. So under a bundle that was trained
    without some setting, `random` leaves that setting alone. The sensors in `without` are
    ignored, and never count as missing. `weights` are those that the same person's last mission
    ended with, under the same bundle.
    """

    def __init__(
        self,
        task: Task,
        policy: str,
        bundle: Bundle | None = None,
        seed: int = 0,
        without: Sequence[str] = (),
        weights: Sequence[float] | None = None,
        supervision: Supervision = _USUAL_SUPERVISION,
    ) -> None:
        self.policy = bundle.selected if bundle and policy == SELECTED else policy
        self._tracker, self._rules, actions = assemble(
            task, self.policy, bundle, without, weights, supervision
        )
        self._personal = self._rules if isinstance(self._rules, PersonalPolicy) else None
        self.needs = self._tracker.senses.needs if self._tracker else ()
        """The features that it reads while no sensor is lost."""

        self._tracked_task = bundle.task if bundle else task
        self._situations = {name: at for at, name in enumerate(self._tracked_task.actions)}
        self._settings = {name: task.start_settings | chosen for name, chosen in actions.items()}
        self._actions = list(actions)
        self._safe_settings = task.safe_settings
        self._guard = bundle.guard if bundle else None
        self._key = key_of(seed)
        self._last_window: int | None = None

        self.is_adaptive = self.policy != RANDOM and self.policy not in actions
        if self.is_adaptive and not self.needs:
            raise CohelmError(
                f"The bundle has no classifier that does without {' and '.join(without)}, so "
                f"{self.policy} could never adapt. Connect the sensor, or run a fixed policy."
            )
        first = self.policy if self.policy in actions else self._actions[0]
        self.opening = self._decision(first, self._certainly(first))
        """What the game should do in window 0."""
        self._load_kernels(bundle, without)

    def step(
        self,
        window: int,
        applied: Mapping[str, str],
        features: Mapping[str, float],
        guidance: Guidance = _NO_GUIDANCE,
    ) -> Decision:
        """Take in a finished window and decide the next.

        `applied` is what the game really did in that window, whatever it had been told.
        """
        situation = self._situation_of(applied)
        skipped = self._move_to(window)
        seen = _NOTHING_SEEN
        if self._tracker:
            for earlier in range(window - min(skipped, self._tracked_task.horizon), window):
                self._tracker.hold(earlier)
            seen = self._tracker.advance(window, situation, features)
            is_told = self._personal is not None and self._personal.hear(
                window, situation, guidance
            )
            if self.is_adaptive and self._is_blind and not is_told:
                return self._fall_back(seen, self._tracker.is_doubtful)
        return self._decision(*self._choose(situation, window), seen)

    def ask(self, windows: int | None = None) -> Question | None:
        """What to ask the operator before the next step. Call it after each, once the game has
        its command: nothing that it does is needed for that. Give `windows` if the mission is cut
        short, so that no answer comes after its end."""
        return self._personal.ask(not self._is_blind, windows) if self._personal else None

    @property
    def weights(self) -> tuple[float, ...] | None:
        """What it has learned of this person, under a policy that does."""
        return tuple(self._personal.particles.weights.tolist()) if self._personal else None

    @property
    def _is_blind(self) -> bool:
        return self._tracker is not None and self._tracker.blind_windows >= FALLBACK_AFTER

    @property
    def _belief(self) -> Floats:
        return self._tracker.belief if self._tracker else _NO_BELIEF

    def _situation_of(self, applied: Mapping[str, str]) -> int:
        try:
            return self._situations[self._tracked_task.action_of(applied)]
        except (KeyError, TypeError):
            raise CohelmError(
                f"The settings {dict(applied)} are none of {', '.join(self._situations)}."
            ) from None

    def _move_to(self, window: int) -> int:
        """The number of windows that were skipped. None may count twice."""
        earliest = 0 if self._last_window is None else self._last_window + 1
        if window < earliest:
            raise CohelmError(
                f"Window {window} came when window {earliest} was due. "
                "Each mission needs a controller of its own."
            )
        self._last_window = window
        return window - earliest

    def _fall_back(self, seen: Sighting, is_doubtful: bool) -> Decision:
        """With signals that cannot be trusted, the best fixed policy. With none, the safe one."""
        settings = self._safe_settings
        if self._guard and is_doubtful:
            settings = self._settings[self._guard.fallback]
        action = self._tracked_task.action_of(settings)
        decision = self._decision(action, self._certainly(action), seen)
        return replace(decision, settings=dict(settings), fallback=True)

    def _choose(self, situation: int, window: int) -> tuple[str, list[float]]:
        if isinstance(self._rules, PersonalPolicy):
            name = self._actions[self._rules.best_action()]
            return name, self._certainly(name)
        tracker, held = self._tracker, self._belief
        if tracker and self._rules.reads == "output":
            held = tracker.output
        score, context = (tracker.score, tracker.context) if tracker else (0.0, 0)
        rule = choose_rule(self._rules.vectors_at(window, score, context), situation, held)
        chances = self._rules.probabilities
        action = draw_action(chances, situation, rule, uniform(self._key, int(window)))
        return self._actions[action], chances[situation, rule].tolist()

    def _certainly(self, action: str) -> list[float]:
        return [float(name == action) for name in self._actions]

    def _decision(
        self, action: str, chances: list[float], seen: Sighting = _NOTHING_SEEN
    ) -> Decision:
        probabilities = dict(zip(self._actions, chances, strict=True))
        belief = self._tracker.performance if self._tracker else None
        return Decision(action, dict(self._settings[action]), probabilities, belief, *seen)

    def _load_kernels(self, bundle: Bundle | None, without: Sequence[str]) -> None:
        """Compile now, on throwaway input, so that the first window is as fast as the rest."""
        if not self._personal:
            self._choose(situation=0, window=0)
        if bundle:
            tracker, limits = Tracker(bundle, without), bundle.guard.limits if bundle.guard else {}
            usual = {name: sum(limits.get(name, (0, 0))) / 2 for name in self.needs}
            for window in range(2):
                tracker.advance(window, 0, usual)
