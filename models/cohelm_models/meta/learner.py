"""The meta decision process, episode by episode, over any planner (Wu 2017, Algorithm 1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, Literal, NamedTuple

import numpy as np
from pydantic import Field

from cohelm_models.arrays import Floats
from cohelm_models.meta.asking import NO, YES, Terms, answer_chances, choose
from cohelm_models.meta.particles import Model, Particles, Prior
from cohelm_models.meta.roles import Forecaster, Occasion, Oracle, Planner, Predictor, State, World

Asking = Literal["meta", "never", "always"]


class LearningTerms(Terms):
    demonstration: int = Field(default=4, ge=1)
    """How many choices the oracle makes for one `observe_cost`."""
    free_gain: float = Field(default=0.1, gt=0)
    """The least for which a free question is put. Soft weights always leave some gain."""


class Lesson(NamedTuple, Generic[Model, State]):
    """One thing that the oracle said or showed, and the particles just before."""

    step: int
    state: State
    occasion: Occasion
    about: int | None
    answer: int
    """An action, or YES or NO if the question was `about` one."""
    models: Sequence[Model]
    weights: Floats


@dataclass
class Episode(Generic[Model, State]):
    lessons: list[Lesson[Model, State]] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    observations: int = 0
    reward: float = 0.0
    cost: float = 0.0
    """Of questions and demonstrations."""
    success: bool = False

    def count(self, *occasions: Occasion) -> int:
        return sum(lesson.occasion in occasions for lesson in self.lessons)

    def has_asked(self, state: State, about: int | None) -> bool:
        """An open answer settles every question about its state."""
        return any(one.state == state and one.about in (about, None) for one in self.lessons)


class Learner(Generic[Model, State]):
    """Executes, queries or observes, and keeps what it has learnt from one episode to the next."""

    def __init__(
        self,
        planner: Planner[Model, State],
        prior: Prior[Model],
        terms: LearningTerms | None = None,
        particles: int = 100,
        asking: Asking = "meta",
        seed: int | np.random.Generator = 0,
    ) -> None:
        self.planner, self.terms, self._asking = planner, terms or LearningTerms(), asking
        self.particles = Particles(prior, particles, np.random.default_rng(seed))
        self._mute = self.terms.model_copy(update={"open_cost": math.inf, "yes_no_cost": None})
        self._predictor = planner if isinstance(planner, Predictor) else None
        self._forecaster = planner if isinstance(planner, Forecaster) else None

    def values(self, state: State, models: Sequence[Model] | None = None) -> Floats:
        """(K, A), by default of the particles."""
        each = [self.planner.values(model, state) for model in models or self.particles.models]
        return np.array(each, dtype=float)

    def learn(self, state: State, answer: int, about: int | None = None) -> None:
        """From an action that was named or demonstrated, or from a YES or NO `about` one."""

        def likelihood(model: Model) -> float:
            return float(answer_chances(self.values(state, [model]), self.terms, about)[0, answer])

        self.particles.weigh(likelihood)

    def run_episode(self, world: World[State], oracle: Oracle[State]) -> Episode[Model, State]:
        episode: Episode[Model, State] = Episode()
        state, visited = world.start(), set()
        to_watch, is_circling = 0, False
        while True:
            is_circling |= state in visited
            visited.add(state)
            has_choice = len(self.planner.values(self.particles.likeliest, state)) > 1
            if not to_watch:
                self._look_ahead(episode, oracle, state)
            if has_choice and not to_watch and self._consult(episode, oracle, state, is_circling):
                to_watch = self.terms.demonstration
                episode.observations += 1
                episode.cost += self.terms.observe_cost
            if not has_choice:
                action = 0
            elif to_watch:
                to_watch -= 1
                action = self._ask(episode, oracle, state, "demonstration")
            else:
                action = self._best_action(state, is_circling)

            step = world.step(state, action)
            if self._predictor:
                chance = partial(self._predictor.chance, state=state, action=action, step=step)
                self.particles.weigh(chance, needs_planning=False)
            state = step.state
            episode.steps += 1
            episode.seconds += step.seconds
            episode.reward += step.reward
            if step.end:
                episode.success = step.end == "success"
                return episode

    def _best_action(self, state: State, is_circling: bool) -> int:
        """Values take the truth as known one step later, so 8.12 can put off a risk for ever.

        Once a state has come round again, it therefore plunges: it follows the likeliest particle.
        """
        if is_circling:
            return int(np.argmax(self.planner.values(self.particles.likeliest, state)))
        return int((self.particles.weights @ self.values(state)).argmax())

    def _look_ahead(
        self, episode: Episode[Model, State], oracle: Oracle[State], state: State
    ) -> None:
        if self._forecaster and self._asking != "never":
            ahead = self._forecaster.next_choice(self.particles.likeliest, state)
            if ahead is not None:
                self._question(episode, oracle, ahead, "free query")

    def _consult(
        self, episode: Episode[Model, State], oracle: Oracle[State], state: State, is_circling: bool
    ) -> bool:
        """Ask all that is worth asking. Returns whether to observe."""
        if self._asking != "never":
            self._question(episode, oracle, state, "query")
        if self._asking != "meta":
            return False
        if not is_circling:
            return choose(self.particles.weights, self.values(state), self._mute).kind == "observe"
        # The risk that counts is now that of the plunge, and not of the average's best action.
        cost, risk = self.terms.open_cost, self._risk_of_plunge(state)
        if cost < min(risk, self.terms.observe_cost) and not episode.has_asked(state, None):
            self._ask(episode, oracle, state, "query")
        return self._risk_of_plunge(state) > self.terms.observe_cost

    def _risk_of_plunge(self, state: State) -> float:
        values, action = self.values(state), self._best_action(state, is_circling=True)
        return float(self.particles.weights @ (values.max(axis=1) - values[:, action]))

    def _question(
        self,
        episode: Episode[Model, State],
        oracle: Oracle[State],
        state: State,
        occasion: Occasion,
    ) -> None:
        """Never the same twice in an episode, for a person would only repeat the answer."""
        is_free = occasion == "free query"
        while not episode.has_asked(state, None):
            about = None
            if self._asking == "meta":
                choice = choose(self.particles.weights, self.values(state), self.terms, is_free)
                if choice.kind != "query" or (is_free and choice.gain < self.terms.free_gain):
                    return
                about = choice.about
            if episode.has_asked(state, about):
                return
            self._ask(episode, oracle, state, occasion, about)

    def _ask(
        self,
        episode: Episode[Model, State],
        oracle: Oracle[State],
        state: State,
        occasion: Occasion,
        about: int | None = None,
    ) -> int:
        if about is None:
            answer = oracle.name(state, occasion)
        else:
            answer = YES if oracle.approves(state, about, occasion) else NO
        if occasion == "query":
            episode.cost += self.terms.open_cost if about is None else self.terms.yes_no_cost or 0.0
        before = self.particles.models, self.particles.weights
        episode.lessons.append(Lesson(episode.steps, state, occasion, about, answer, *before))
        self.learn(state, answer, about)
        return answer
