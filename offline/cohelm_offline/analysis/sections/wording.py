"""Statistics as a paper would give them."""

import math
from collections.abc import Iterator, Mapping, Sequence

from cohelm_offline.analysis.comparisons import Comparison, Pair
from cohelm_offline.analysis.ranks import LEVEL, Friedman
from cohelm_offline.pages import Block, Bullets, Paragraph, Table, number

_SUMMARY = {
    "mean": "Mean",
    "sd": "SD",
    "min": "Min",
    "q25": "Q1",
    "median": "Median",
    "q75": "Q3",
    "max": "Max",
}
_SPACE = "\N{NO-BREAK SPACE}"


def p_value(p: float) -> str:
    return f"<{_SPACE}0.001" if p < 0.001 else number(p, 3)


def p_is(p: float) -> str:
    return f"p{_SPACE}{p_value(p)}" if p < 0.001 else f"p{_SPACE}={_SPACE}{p_value(p)}"


def percent(share: float) -> str:
    return number(100 * share, 0) + "%" * math.isfinite(share)


def with_interval(value: float, low: float, high: float, decimals: int = 2) -> str:
    ends = f"{_SPACE}[{number(low, decimals)},{_SPACE}{number(high, decimals)}]"
    return number(value, decimals) + ends * math.isfinite(low)


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def decimals_for(comparison: Comparison) -> int:
    """Enough for three figures of the largest value."""
    largest = comparison.table.abs().max().max()
    return max(1, 2 - math.floor(math.log10(largest))) if largest > 1e-9 else 1


def verdict(comparison: Comparison) -> str:
    """The tests' result in a sentence or two."""
    omnibus, pairs = comparison.friedman, comparison.pairs
    if omnibus is None:
        return _of_pair(pairs[0]) if pairs else "With one condition there is nothing to compare."
    if omnibus.note:
        return omnibus.note
    if omnibus.p >= LEVEL:
        return f"No difference between conditions was found ({_of_friedman(omnibus)})."
    found = "; ".join(f"{_direction(p)} ({p_is(p.p_hommel)})" for p in comparison.differing)
    then = f" After Hommel's correction, {found or 'no single pair differs'}."
    return f"The conditions differ ({_of_friedman(omnibus)}).{then}"


def overview(comparisons: Mapping[str, Comparison], levels: str) -> Iterator[Block]:
    """Several outcomes at a glance: Friedman's tests in a table, and any others in words."""
    tests = {title: each.friedman for title, each in comparisons.items() if each.friedman}
    if any(not test.note for test in tests.values()):
        rows = [
            [title, str(test.n), number(test.chi2), p_value(test.p), number(test.kendall_w), answer]
            for title, test in tests.items()
            for answer in ["not tested" if test.note else "yes" if test.p < LEVEL else "no"]
        ]
        titles = ["Outcome", "n", "χ²", "p", "Kendall's W", "Difference found"]
        strong = {at for at, test in enumerate(tests.values()) if test.p < LEVEL}
        yield Table(f"Do the {levels} differ? (Friedman)", titles, rows, strong)
    elif len(verdicts := {verdict(each) for each in comparisons.values()}) == 1:
        yield Paragraph(verdicts.pop())
    else:
        yield Bullets([f"{title}. {verdict(each)}" for title, each in comparisons.items()])


def summary_table(comparison: Comparison, caption: str, level: str = "Condition") -> Table:
    decimals = decimals_for(comparison)
    rows = [
        [str(name), number(row["n"], 0), *(number(row[key], decimals) for key in _SUMMARY)]
        for name, row in comparison.summary().iterrows()
    ]
    return Table(caption, [level, "n", *_SUMMARY.values()], rows)


def pairs_table(comparison: Comparison, caption: str) -> Table:
    decimals = decimals_for(comparison)
    titles = [
        "Pair",
        "n",
        "Zeros",
        "Shift [95% CI]",
        "Rank-biserial r [95% CI]",
        "T",
        "p",
        "p, Hommel",
    ]
    rows = [
        [
            f"{pair.first} \N{MINUS SIGN} {pair.second}",
            str(test.n),
            str(test.zeros),
            with_interval(test.shift, test.shift_low, test.shift_high, decimals),
            with_interval(test.rank_biserial, test.rank_biserial_low, test.rank_biserial_high),
            number(test.rank_sum, 1),
            p_value(test.p),
            p_value(pair.p_hommel),
        ]
        for pair in comparison.pairs
        for test in [pair.test]
    ]
    width = len(titles) - (len(rows) == 1)
    strong = {at for at, pair in enumerate(comparison.pairs) if pair in comparison.differing}
    return Table(caption, titles[:width], [row[:width] for row in rows], strong)


def _of_friedman(test: Friedman) -> str:
    return (
        f"Friedman's χ²({test.df:.0f}) = {number(test.chi2)}, n = {test.n}, {p_is(test.p)}, "
        f"Kendall's W = {number(test.kendall_w)}"
    )


def _of_pair(pair: Pair) -> str:
    test = pair.test
    if test.note:
        return test.note
    figures = (
        f"Wilcoxon's T = {number(test.rank_sum, 1)}, n = {test.n}, {p_is(test.p)}, "
        f"rank-biserial r = {number(test.rank_biserial)}"
    )
    if test.p < LEVEL:
        return f"The two differ: {_direction(pair)} ({figures})."
    return f"No difference was found ({figures})."


def _direction(pair: Pair) -> str:
    higher, lower = (pair.first, pair.second)[:: 1 if pair.test.rank_biserial > 0 else -1]
    return f"{higher} is above {lower}"
