"""Weighted particles over models, drawn again and moved when their weights collapse."""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.meta.asking import reweighted

Model = TypeVar("Model", bound=Hashable)

_RULED_OUT = 1e-6
"""Stands for a chance of 0, so that the least wrong particles survive when all are wrong."""
_COLLAPSED = 0.5
"""The share of effective particles below which they are drawn again."""
_SURPRISE = 0.02
"""Evidence as unlikely as this suggests that no particle is near the truth."""
_MOVES, _MOVES_IF_SURPRISED = 2, 12


class Prior(Protocol[Model]):
    """The models that may be true. Equal models must compare equal."""

    def draw(self, generator: np.random.Generator) -> Model: ...

    def nudge(self, model: Model, generator: np.random.Generator) -> Model:
        """A model nearby. Nudging a draw must give a draw, as likely to be nudged back."""


class _Record(Generic[Model]):
    """Evidence, and how well each model explains as much of it as it has been tried on."""

    def __init__(self) -> None:
        self.likelihoods: list[Callable[[Model], float]] = []
        self._tried: dict[Model, tuple[int, float]] = {}

    def score(self, model: Model, floor: float = -math.inf) -> float:
        """The log likelihood. It only falls, so the sum stops once it is below `floor`."""
        count, score = self._tried.get(model, (0, 0.0))
        while count < len(self.likelihoods) and score >= floor:
            score += math.log(max(self.likelihoods[count](model), _RULED_OUT))
            count += 1
        self._tried[model] = count, score
        return score


class Particles(Generic[Model]):
    """`count` particles. Equal ones are listed once in `models`, with their `weights` summed."""

    def __init__(self, prior: Prior[Model], count: int, generator: np.random.Generator) -> None:
        self._prior, self._count, self._generator = prior, count, generator
        self._cheap: _Record[Model] = _Record()
        self._costly: _Record[Model] = _Record()
        self.resamplings = 0
        self._gather([prior.draw(generator) for _ in range(count)])

    @property
    def likeliest(self) -> Model:
        return self.models[int(self.weights.argmax())]

    @property
    def effective_share(self) -> float:
        """1 while all particles weigh the same, and 1 / count when one has all the weight."""
        return float(1 / (self.weights**2 / self._copies).sum() / self._count)

    def weigh(self, likelihood: Callable[[Model], float], needs_planning: bool = True) -> None:
        """Take in evidence, given as its chance under any model. It is kept, to judge moves by."""
        (self._costly if needs_planning else self._cheap).likelihoods.append(likelihood)
        chances = np.maximum([likelihood(model) for model in self.models], _RULED_OUT)
        is_surprise = self.weights @ chances < _SURPRISE
        self.weights: Floats = reweighted(self.weights, chances)
        if is_surprise or self.effective_share < _COLLAPSED:
            self.resample(_MOVES_IF_SURPRISED if is_surprise else _MOVES)

    def resample(self, moves: int) -> None:
        """Systematic resampling, then Metropolis moves, which leave the posterior as it is."""
        marks = (np.arange(self._count) + self._generator.random()) / self._count
        models = [self.models[at] for at in np.searchsorted(self.weights.cumsum()[:-1], marks)]
        for _ in range(moves):
            models = [self._moved(model) for model in models]
        self._gather(models)
        self.resamplings += 1

    def _moved(self, model: Model) -> Model:
        rival = self._prior.nudge(model, self._generator)
        floor = self._cheap.score(model) + self._costly.score(model) - self._generator.exponential()
        floor -= self._cheap.score(rival, floor)
        return rival if floor <= 0 and self._costly.score(rival, floor) >= floor else model

    def _gather(self, models: list[Model]) -> None:
        copies = Counter(models)
        self.models: list[Model] = list(copies)
        self._copies = np.array(list(copies.values()))
        self.weights = self._copies / self._count
