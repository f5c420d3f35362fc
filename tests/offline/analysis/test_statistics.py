import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.multivariate.cancorr import CanCorr
from statsmodels.stats.multitest import multipletests

from cohelm_offline.analysis.comparisons import compare
from cohelm_offline.analysis.dependence import dependence, rdc, spearman
from cohelm_offline.analysis.ranks import friedman, hommel, wilcoxon
from cohelm_offline.analysis.reliability import cronbach_alpha
from cohelm_offline.analysis.sections.wording import verdict


def test_friedman_by_hand():
    # Rank sums of 7, 12 and 17: 12 / (6 * 3 * 4) * (49 + 144 + 289) - 3 * 6 * 4 = 25 / 3.
    found = friedman(np.array([[1, 2, 3]] * 4 + [[2, 1, 3], [1, 3, 2]], float))
    assert (found.chi2, found.df, found.kendall_w) == pytest.approx((25 / 3, 2, 25 / 36))
    assert found.p == pytest.approx(math.exp(-25 / 6))


def test_friedman_with_ties_by_hand():
    # Everybody ranks 1.5, 1.5, 3. That is full agreement, which only the correction shows.
    found = friedman(np.array([[0.1 + 0.2, 0.3, 1.0]] * 6))
    assert (found.chi2, found.kendall_w) == pytest.approx((12, 1))


def test_wilcoxon_on_hollander_and_wolfes_depression_scores():
    first = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    second = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    found = wilcoxon(first - second, seed=0)
    assert (found.rank_sum, found.p, found.method) == (5, pytest.approx(20 / 512), "exact")
    assert (found.shift, found.shift_low, found.shift_high) == pytest.approx((0.46, 0.01, 0.786))
    assert found.rank_biserial == pytest.approx((40 - 5) / 45)
    assert found.rank_biserial_low < found.rank_biserial <= found.rank_biserial_high


@pytest.mark.parametrize("people", [7, 24, 70])
@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("has_ties", [False, True])
def test_wilcoxon_agrees_with_scipy(people, split, has_ties):
    differences = np.random.default_rng(people).normal(0.5, 2, people).round(0 if has_ties else 6)
    ranked = differences if split else differences[differences != 0]
    expected = stats.wilcoxon(ranked, zero_method="zsplit" if split else "wilcox")
    found = wilcoxon(differences, 0, split)
    assert (found.rank_sum, found.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert bool(found.zeros) == has_ties


def test_rounding_errors_do_not_break_ties():
    tenths = np.array([[3, 1], [4, 2], [9, 7], [1, 3], [8, 3], [6, 5], [7, 7]])
    found = wilcoxon((tenths[:, 0] * 0.1) - (tenths[:, 1] / 10), 0)
    exact = wilcoxon(np.subtract(*tenths.T).astype(float), 0)
    assert (found.rank_sum, found.p, found.zeros) == (exact.rank_sum, exact.p, 1)


def test_a_few_changes_among_many_zeros_get_an_exact_p():
    # The normal approximation would give 0.046.
    assert wilcoxon(np.array([1.0] * 4 + [0.0] * 20), 0).p == 2 / 16


@settings(max_examples=25)
@given(st.lists(st.integers(-4, 4), min_size=6, max_size=20).filter(any), st.booleans())
def test_swapping_a_pair_only_turns_the_signs(values, split):
    one, other = (wilcoxon(sign * np.array(values, float), 0, split) for sign in (1, -1))
    assert 0 < one.p == pytest.approx(other.p)
    assert one.shift_low <= one.shift <= one.shift_high
    assert (one.shift_low, one.rank_biserial) == pytest.approx(
        (-other.shift_high, -other.rank_biserial)
    )


def test_hommel_by_hand():
    # Simes' test of all three gives 0.045, where Holm and Hochberg give the smallest p 0.06.
    assert hommel(np.array([0.02, 0.03, 0.9])) == pytest.approx([0.045, 0.06, 0.9])
    assert hommel(np.array([0.02, 0.03, np.nan])) == pytest.approx(
        [0.045, 0.06, np.nan], nan_ok=True
    )


def test_people_with_a_missing_mission_are_named_and_left_out_of_every_test():
    values = np.random.default_rng(3).poisson([18, 22, 25, 26], (26, 4)).astype(float)
    table = pd.DataFrame(values, [f"P{at}" for at in range(26)], list("abcd"))
    table.loc["P3", "a"] = table.loc["P9", "d"] = np.nan
    found, whole = compare(table, 0), table.dropna()
    assert found.incomplete == ["P3", "P9"]
    assert list(found.summary()["n"]) == [25, 26, 26, 25]
    assert (found.friedman.chi2, found.friedman.p) == pytest.approx(
        stats.friedmanchisquare(*whole.values.T)
    )
    p = [stats.wilcoxon(whole[pair.first], whole[pair.second]).pvalue for pair in found.pairs]
    assert [pair.p_hommel for pair in found.pairs] == pytest.approx(
        multipletests(p, method="hommel")[1]
    )
    assert "d is above a" in verdict(found)


@pytest.mark.parametrize("conditions", [2, 4])
@pytest.mark.parametrize("people", [0, 1, 5])
def test_too_few_people_get_a_statement_and_no_p(people, conditions):
    found = compare(pd.DataFrame(np.tile(np.arange(conditions), (people, 1)), dtype=float), 0)
    assert (
        verdict(found) == f"Not tested: it takes 6 participants with complete data, not {people}."
    )
    assert all(math.isnan(pair.test.p) and math.isnan(pair.p_hommel) for pair in found.pairs)
    assert not found.differing


@pytest.mark.parametrize("conditions", [2, 4])
def test_values_that_never_differ_are_not_tested(conditions):
    assert verdict(compare(pd.DataFrame(np.ones((9, conditions))), 0)).startswith("Not tested")


def test_cronbachs_alpha_by_hand():
    # The items' variances are 1 and 1, and that of their totals is 3.
    assert cronbach_alpha(np.array([[1.0, 1], [2, 3], [3, 2]])) == pytest.approx(2 * (1 - 2 / 3))
    assert math.isnan(cronbach_alpha(np.array([[1.0, 3], [3, 1]])))


def test_spearman_agrees_with_scipy_under_ties():
    x, y = np.random.default_rng(0).integers(5, size=(2, 40)).astype(float)
    assert spearman(x, x + y) == pytest.approx(stats.spearmanr(x, x + y).statistic)


def test_rdc_sees_a_curve_that_spearman_misses():
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(-1, 1, (2, 500))
    y = x**2 + 0.1 * noise
    assert abs(spearman(x, y)) < 0.15
    assert rdc(x, noise, rng) < 0.25
    assert rdc(x, y, np.random.default_rng(1)) == rdc(np.exp(x), y**3, np.random.default_rng(1))
    # Sines of so small a scale span the polynomials of a low degree.
    powers = (np.vander(stats.rankdata(each) / 500, 5)[:, :-1] for each in (x, y))
    assert rdc(x, y, rng) == pytest.approx(CanCorr(*powers).cancorr[0], abs=0.01)


def test_more_missions_from_the_same_people_do_not_narrow_the_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 12))
    once = dependence(x, x + noise, list("abcdefghijkl"), 0)
    often = dependence(
        x.repeat(8), (x + noise).repeat(8), list(np.repeat(list("abcdefghijkl"), 8)), 0
    )
    assert (often.participants, often.missions) == (12, 96)
    assert (often.spearman_low, often.spearman_high) == pytest.approx(
        (once.spearman_low, once.spearman_high)
    )
    assert "not 2" in dependence(x, noise, list("ab") * 6, 0).note
