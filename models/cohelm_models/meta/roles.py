"""What the learner needs of a planner, a world and an oracle, and a simulated oracle.

States and models are anything hashable. An action is an index into its state's values.
"""

from collections.abc import Hashable
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.meta.asking import best_actions
from cohelm_models.meta.particles import Model

State = TypeVar("State", bound=Hashable)
_ModelIn = TypeVar("_ModelIn", contravariant=True)
_StateIn = TypeVar("_StateIn", contravariant=True)

Occasion = Literal["query", "free query", "demonstration"]
"""A free query is about a state that is still to come."""


class Step(NamedTuple, Generic[State]):
    state: State
    reward: float
    end: Literal["success", "failure"] | None = None
    seconds: float = 0.0


class Planner(Protocol[_ModelIn, _StateIn]):
    def values(self, model: _ModelIn, state: _StateIn) -> Floats:
        """Of each action of the state, if the model is true. All models have the same actions."""


@runtime_checkable
class Predictor(Protocol[_ModelIn, State]):
    """With a planner that has this too, the learner also learns from what its actions do."""

    def chance(self, model: _ModelIn, state: State, action: int, step: Step[State]) -> float: ...


@runtime_checkable
class Forecaster(Protocol[_ModelIn, State]):
    """With a planner that has this too, the learner asks for free while it is busy."""

    def next_choice(self, model: _ModelIn, state: State) -> State | None:
        """If nothing can be begun now, the likeliest state in which something can."""


class World(Protocol[State]):
    def start(self) -> State: ...

    def step(self, state: State, action: int) -> Step[State]:
        """Every episode must come to an end."""


class Oracle(Protocol[_StateIn]):
    def name(self, state: _StateIn, occasion: Occasion) -> int:
        """A best action."""

    def approves(self, state: _StateIn, action: int, occasion: Occasion) -> bool: ...


class SimulatedOracle(Generic[Model, State]):
    """Knows the `truth`, but gives a share `noise` of its answers at random."""

    def __init__(
        self,
        planner: Planner[Model, State],
        truth: Model,
        noise: float = 0.0,
        tie: float = 0.0,
        seed: int | np.random.Generator = 0,
    ) -> None:
        self._planner, self._truth, self._noise, self._tie = planner, truth, noise, tie
        self._generator = np.random.default_rng(seed)

    def name(self, state: State, occasion: Occasion) -> int:
        return int(self._generator.choice(np.flatnonzero(self._best(state) | self._slips())))

    def approves(self, state: State, action: int, occasion: Occasion) -> bool:
        return bool(self._generator.integers(2) if self._slips() else self._best(state)[action])

    def _best(self, state: State) -> Bools:
        return best_actions(np.asarray(self._planner.values(self._truth, state)), self._tie)

    def _slips(self) -> bool:
        return self._generator.random() < self._noise
