"""A model with visible context as pomdp-py's models, computed on demand.

With the window and the score it has millions of states, but a belief covers only the levels of one
`Visible`. A mission begins before window 0, which any action spends in the first situation.
Gauges move independently of the reward here, which leaves mean scores as they are.

The compiled simulator plays whole missions, so it cannot give pomdp-py a single step or its
probability. A test holds the scores of the two together.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.context import Context
from cohelm_offline.exchange.extra import END, ENDED, Item, pomdp_py, templates


class Visible(NamedTuple):
    """All that is visible once a window is over."""

    window: int
    situation: int
    context: int
    earned: int
    """The class of that window's reward."""
    score: float


class State(NamedTuple):
    """What a state holds."""

    visible: Visible
    level: int


class Observation(NamedTuple):
    """What an observation holds."""

    visible: Visible
    grade: int


_BEFORE_START = Visible(-1, 0, 0, 0, 0.0)


def start_belief(bundle: Bundle) -> Item:
    chances = enumerate(bundle.model.start.sum(axis=0).tolist())
    return pomdp_py.Histogram({_state(_BEFORE_START, level): chance for level, chance in chances})


class Transitions(pomdp_py.TransitionModel):  # type: ignore[misc]
    def __init__(self, bundle: Bundle, context: Context) -> None:
        self._context, self._last = context, bundle.task.horizon - 1
        self._drift = bundle.model.drift
        self._actions = {name: at for at, name in enumerate(bundle.situations)}

    def sample(self, state: Item, action: Item) -> Item:
        if random.random() < self._ending(state):
            return templates.SimpleState(END)
        situation, drift = self._move(state.data, action)
        level = _draw(drift)
        reward, parts = self._outcomes(state.data.visible, situation, level)
        context = 0
        for chances in parts:
            context = context * len(chances) + _draw(chances)
        return _state(self._after(state.data.visible, situation, context, _draw(reward)), level)

    def probability(self, next_state: Item, state: Item, action: Item) -> float:
        ending = self._ending(state)
        if END in (state.data, next_state.data):
            return ending * bool(next_state.data == END)
        (situation, drift), (visible, level) = self._move(state.data, action), next_state.data
        if visible != self._after(state.data.visible, situation, visible.context, visible.earned):
            return 0.0
        reward, parts = self._outcomes(state.data.visible, situation, level)
        chance, context = (1 - ending) * drift[level] * reward[visible.earned], visible.context
        for chances in reversed(parts):
            context, band = divmod(context, len(chances))
            chance *= chances[band]
        return float(chance)

    def _ending(self, state: Item) -> float:
        if state.data == END or state.data.visible.window >= self._last:
            return 1.0
        visible, level = state.data
        ending = self._context.nominal.ending[visible.situation, visible.context, level]
        return 0.0 if visible == _BEFORE_START else float(ending)

    def _move(self, state: State, action: Item) -> tuple[int, Floats]:
        """The next situation, and the chances of the next level."""
        if state.visible == _BEFORE_START:
            return 0, np.eye(self._drift.shape[1])[state.level]
        situation = self._actions[action.name]
        return situation, self._drift[situation, state.level]

    def _outcomes(
        self, visible: Visible, action: int, level: int
    ) -> tuple[Floats, Sequence[Floats]]:
        """The chances of the reward, and of each independent part of the next context."""
        context, tables = self._context, self._context.nominal
        if visible == _BEFORE_START:
            return context.first_reward, [context.start]
        phase = context.layout.phase_of(visible.window + 1)
        cell = action, visible.situation, visible.context, level
        return tables.reward[phase][cell], [moves[cell] for moves in tables.gauges]

    def _after(self, visible: Visible, situation: int, context: int, earned: int) -> Visible:
        score = visible.score + self._context.layout.rewards[earned]
        return Visible(visible.window + 1, situation, context, earned, score)


class Observations(pomdp_py.ObservationModel):  # type: ignore[misc]
    def __init__(self, bundle: Bundle) -> None:
        self._grades = bundle.model.observation

    def sample(self, state: Item, action: Item) -> Item:
        if state.data == END:
            return templates.SimpleObservation(ENDED)
        visible, level = state.data
        return templates.SimpleObservation(
            Observation(visible, _draw(self._grades[visible.situation, level]))
        )

    def probability(self, observation: Item, state: Item, action: Item) -> float:
        if state.data == END or observation.data == ENDED:
            return float((state.data, observation.data) == (END, ENDED))
        (visible, level), (seen, grade) = state.data, observation.data
        return float(self._grades[visible.situation, level, grade]) if visible == seen else 0.0

    def states_showing(self, observation: Item) -> list[Item]:
        if observation.data == ENDED:
            return [templates.SimpleState(END)]
        return [_state(observation.data.visible, level) for level in range(self._grades.shape[1])]


class Rewards(pomdp_py.RewardModel):  # type: ignore[misc]
    def __init__(self, context: Context) -> None:
        self._worth = context.layout.rewards

    def sample(self, state: Item, action: Item, next_state: Item) -> float:
        return 0.0 if next_state.data == END else self._worth[next_state.data.visible.earned]


def _state(visible: Visible, level: int) -> Item:
    return templates.SimpleState(State(visible, level))


def _draw(chances: Floats) -> int:
    return random.choices(range(len(chances)), chances.tolist())[0]
