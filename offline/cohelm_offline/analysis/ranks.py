"""Rank tests within participants, with effect sizes. What cannot be known is NaN, with a note."""

from dataclasses import dataclass
from functools import cache
from math import nan

import numpy as np
from scipy import stats

from cohelm_models.arrays import Floats

FEWEST_PEOPLE = 6
"""With five, no signed-rank test can reach p < 0.05, whatever the data."""
LEVEL = 0.05
RESAMPLES = 2000
_DECIMALS = 9
"""Or 0.3 - 0.1 and 0.4 - 0.2 would not tie."""
_MOST_EXACT, _MOST_ENUMERATED = 50, 13
"""SciPy's own limits, fixed here so that its version cannot change a result."""


@dataclass(frozen=True)
class Friedman:
    n: int
    chi2: float = nan
    df: float = nan
    p: float = nan
    kendall_w: float = nan
    note: str = ""


@dataclass(frozen=True)
class Wilcoxon:
    """Positive values mean that the first of the pair is higher."""

    n: int
    zeros: int
    rank_sum: float = nan
    """The smaller of the two."""
    p: float = nan
    method: str = ""
    shift: float = nan
    """Hodges and Lehmann's estimate."""
    shift_low: float = nan
    shift_high: float = nan
    rank_biserial: float = nan
    rank_biserial_low: float = nan
    rank_biserial_high: float = nan
    note: str = ""


def too_few(people: int) -> str:
    """Empty if there are enough."""
    if people >= FEWEST_PEOPLE:
        return ""
    return f"Not tested: it takes {FEWEST_PEOPLE} participants with complete data, not {people}."


def friedman(table: Floats) -> Friedman:
    """Of a complete table (people, three conditions or more), corrected for ties."""
    people, conditions = table.shape
    table = table.round(_DECIMALS)
    if note := too_few(people):
        return Friedman(people, note=note)
    if not np.ptp(table, axis=1).any():
        return Friedman(people, note="Not tested: no participant's values differ.")
    chi2, p = map(float, stats.friedmanchisquare(*table.T))
    return Friedman(people, chi2, conditions - 1, p, chi2 / (people * (conditions - 1)))


def wilcoxon(differences: Floats, seed: int, split_zeros: bool = False) -> Wilcoxon:
    """Two-sided. Zeros are dropped, or else ranked and shared between the two rank sums."""
    differences = differences.round(_DECIMALS)
    people, zeros = len(differences), int(np.sum(differences == 0))
    if note := too_few(people):
        return Wilcoxon(people, zeros, note=note)
    if zeros == people:
        return Wilcoxon(people, zeros, note="Not tested: every difference is zero.")
    ranked = differences if split_zeros else differences[differences != 0]
    draws = np.random.default_rng(seed).choice(differences, (RESAMPLES, people))
    return Wilcoxon(
        people,
        zeros,
        *_signed_rank_test(ranked),
        *_hodges_lehmann(differences),
        float(_rank_biserial(differences, split_zeros)),
        *interval(_rank_biserial(draws, split_zeros)),
    )


def hommel(p: Floats) -> Floats:
    """A pair that could not be tested still counts as one of the family."""
    from statsmodels.stats.multitest import multipletests

    adjusted = multipletests(np.nan_to_num(p, nan=1.0), method="hommel")[1]
    return np.where(np.isnan(p), nan, adjusted)


def interval(resampled: Floats) -> tuple[float, float]:
    """The percentile interval, of those resamples in which the statistic exists."""
    known = resampled[np.isfinite(resampled)]
    if 2 * len(known) <= len(resampled):
        return nan, nan
    low, high = np.quantile(known, [LEVEL / 2, 1 - LEVEL / 2])
    # Resamples that all agree show no certainty: the sample just lacks a counter-example.
    return (float(low), float(high)) if low < high else (nan, nan)


def _signed_rank_test(differences: Floats) -> tuple[float, float, str]:
    count, sizes = len(differences), np.abs(differences)
    result = stats.wilcoxon(differences, zero_method="zsplit", method="approx")
    rank_sum = float(result.statistic)
    if count <= _MOST_EXACT and sizes.all() and len(set(sizes)) == count:
        return rank_sum, float(stats.wilcoxon(differences, method="exact").pvalue), "exact"
    if count > _MOST_ENUMERATED:
        return rank_sum, float(result.pvalue), "normal"
    # What SciPy's permutation method gives, a thousand times sooner.
    signed = np.sign(differences) * stats.rankdata(sizes)
    signs = 1 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)
    return rank_sum, float(np.mean(np.abs(signs @ signed) >= abs(signed.sum()))), "exact"


def _rank_biserial(differences: Floats, split_zeros: bool) -> Floats:
    """Along the last axis: the positive ranks' share of all ranks, less that of the negative."""
    ranks = stats.rankdata(np.abs(differences), axis=-1)
    if not split_zeros:
        is_zero = differences == 0
        ranks = np.where(is_zero, 0, ranks - is_zero.sum(axis=-1, keepdims=True))
    return np.asarray((np.sign(differences) * ranks).sum(-1) / np.maximum(ranks.sum(-1), 1))


def _hodges_lehmann(differences: Floats) -> tuple[float, float, float]:
    """The median of all pairwise means, and its distribution-free interval."""
    one, other = np.triu_indices(len(differences))
    means = np.sort((differences[one] + differences[other]) / 2)
    cut = _critical_rank_sum(len(differences))
    return float(np.median(means)), float(means[cut]), float(means[-1 - cut])


@cache
def _critical_rank_sum(people: int) -> int:
    """The largest rank sum that the two-sided test rejects."""
    chances = np.ones(1)
    for rank in range(1, people + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return int(np.searchsorted(chances.cumsum(), LEVEL / 2, "right")) - 1
