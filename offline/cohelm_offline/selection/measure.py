"""What to maximise in a mission's score."""

from dataclasses import dataclass
from math import ceil
from typing import get_args

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle.provenance import Risk
from cohelm_models.errors import CohelmError


@dataclass(frozen=True)
class Measure:
    """The score at a quantile (`var`), the mean of the scores up to there (`cvar`), or of all."""

    kind: Risk = "cvar"
    level: float = 0.5

    def __post_init__(self) -> None:
        if self.kind not in get_args(Risk):
            raise CohelmError(f"The risk is {self.kind!r}. Choose {', '.join(get_args(Risk))}.")
        if not 0 < self.level < 1:
            raise CohelmError(f"The risk level is {self.level:g}. It must lie between 0 and 1.")

    def __str__(self) -> str:
        names = {"cvar": f"CVaR {self.level:g}", "var": f"VaR {self.level:g}", "mean": "mean"}
        return names[self.kind]

    def __call__(self, scores: Floats) -> float:
        if self.kind == "mean":
            return float(scores.mean())
        rank = ceil(self.level * len(scores))
        worst = np.partition(scores, rank - 1)[:rank]
        if self.kind == "cvar":
            return float(worst.mean())
        # Whole-number scores tie at a quantile, so it is placed within the run of its equals.
        below, equal = np.mean(scores < worst[-1]), np.mean(scores == worst[-1])
        step = np.diff(np.unique(scores)).min(initial=1.0)
        return float(worst[-1] + step * ((self.level - below) / equal - 0.5))
