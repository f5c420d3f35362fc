"""How far two measures go together, where each participant gives several pairs of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from threadpoolctl import threadpool_limits

from cohelm_models.arrays import Floats
from cohelm_offline.analysis.ranks import LEVEL, RESAMPLES, interval, too_few

PROJECTIONS, PROJECTION_SCALE = 20, 1 / 6
"""Those of Lopez-Paz, Hennig and Schölkopf 2013."""
RDC_RESAMPLES = 500
_RDC_DRAWS = 25
_RANK_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Dependence:
    participants: int
    missions: int
    spearman: float = nan
    spearman_low: float = nan
    spearman_high: float = nan
    rdc: float = nan
    rdc_low: float = nan
    rdc_high: float = nan
    rdc_chance: float = nan
    """RDC is well above 0 for unrelated values. They stay under this 19 times in 20."""
    note: str = ""


def dependence(x: Floats, y: Floats, people: Sequence[str], seed: int) -> Dependence:
    """Every resample takes or leaves all of a person's pairs together."""
    codes = np.asarray(people)
    groups = [np.flatnonzero(codes == code) for code in dict.fromkeys(people)]
    if note := too_few(len(groups)):
        return Dependence(len(groups), len(x), note=note)
    if not (np.ptp(x) and np.ptp(y)):
        return Dependence(len(groups), len(x), note="Not tested: one of the two never varies.")
    rng = np.random.default_rng(seed)
    picks = rng.integers(len(groups), size=(RESAMPLES, len(groups)))
    draws = [np.concatenate([groups[at] for at in pick]) for pick in picks]
    in_order = np.concatenate(groups)
    shuffles = (
        np.concatenate([groups[at] for at in rng.permutation(len(groups))])
        for _ in range(RDC_RESAMPLES)
    )
    # Thousands of small SVDs: beside other work, threads wait minutes for each other.
    with threadpool_limits(1):
        return Dependence(
            len(groups),
            len(x),
            spearman(x, y),
            *interval(np.array([spearman(x[rows], y[rows]) for rows in draws])),
            float(np.median([rdc(x, y, rng) for _ in range(_RDC_DRAWS)])),
            *interval(np.array([rdc(x[rows], y[rows], rng) for rows in draws[:RDC_RESAMPLES]])),
            float(np.nanquantile([rdc(x[in_order], y[rows], rng) for rows in shuffles], 1 - LEVEL)),
        )


def spearman(x: Floats, y: Floats) -> float:
    """NaN if either is constant."""
    one, other = (_mid_ranks(each) - (len(x) + 1) / 2 for each in (x, y))
    spread = np.sqrt((one @ one) * (other @ other))
    return float(one @ other / spread) if spread else nan


def rdc(x: Floats, y: Floats, rng: np.random.Generator) -> float:
    """The largest canonical correlation between random sines of the two variables' ranks."""
    if not (np.ptp(x) and np.ptp(y)):
        return nan
    one, other = (_basis(_mid_ranks(each) / len(x), rng) for each in (x, y))
    return min(1.0, float(np.linalg.norm(one.T @ other, 2)))


def _mid_ranks(values: Floats) -> Floats:
    """SciPy's `rankdata`, whose overhead would be most of the time that resampling takes."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


def _basis(quantiles: Floats, rng: np.random.Generator) -> Floats:
    slopes, phases = rng.normal(0, PROJECTION_SCALE / 2, (2, PROJECTIONS))
    sines = np.sin(np.outer(quantiles, slopes) + phases)
    # The sines are nearly collinear, and their rounding errors would fit anything.
    directions, sizes, _ = np.linalg.svd(sines - sines.mean(axis=0), full_matrices=False)
    return np.asarray(directions[:, sizes > _RANK_TOLERANCE * sizes[0]])
