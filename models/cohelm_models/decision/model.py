"""How a team behaves: a visible situation, a hidden level and an end."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.decision.checks import check_probabilities, seal_arrays


@dataclass(frozen=True, eq=False)
class _Tables:
    transition: Floats
    observation: Floats
    reward: Floats
    start: Floats

    def tables(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def ending(self) -> Floats:
        """(..., A, V, L): the probability that the mission ends with this window."""
        going_on: Floats = self.transition.sum(axis=(-2, -1))
        return np.maximum(1 - going_on, 0)

    def _check(self, leading: str) -> None:
        seal_arrays(
            self,
            transition=(float, f"{leading} actions situations levels situations levels"),
            observation=(float, f"{leading} situations levels observations"),
            reward=(float, f"{leading} situations levels"),
            start=(float, f"{leading} situations levels"),
        )
        check_probabilities("transition", self.transition, axes=2, may_leak=True)
        check_probabilities("observation", self.observation, axes=1)
        check_probabilities("start", self.start, axes=2)


class Model(_Tables):
    """A model with A actions, V situations, L levels from worst to best, and O observations.

    - `transition` (A, V, L, V, L): from a situation and level to the next. What a row lacks of 1
      is the probability that the mission ends.
    - `observation` (V, L, O): what the classifier says of a window.
    - `reward` (V, L): the expected reward of a window.
    - `start` (V, L): the first window.
    """

    def __init__(self, transition: Floats, observation: Floats, reward: Floats, start: Floats):
        super().__init__(transition, observation, reward, start)
        self._check(leading="")

    @property
    def drift(self) -> Floats:
        """(A, L, L): how the level moves under each action, in a mission that goes on."""
        moves = np.einsum("aiaj->aij", self.transition[:, 0])
        return np.ascontiguousarray(moves / moves.sum(axis=2, keepdims=True))


class Ensemble(_Tables):
    """Equally likely models: the tables of a `Model`, each with a leading axis."""

    def __init__(self, transition: Floats, observation: Floats, reward: Floats, start: Floats):
        super().__init__(transition, observation, reward, start)
        self._check(leading="models")

    @classmethod
    def of(cls, models: Sequence[Model]) -> Self:
        tables = zip(*(model.tables().values() for model in models), strict=True)
        return cls(*map(np.stack, tables))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, index: int) -> Model:
        return Model(*(table[index] for table in self.tables().values()))

    def part(self, models: slice) -> Self:
        return type(self)(*(table[models] for table in self.tables().values()))
