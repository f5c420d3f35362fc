"""An attribution in words and as a table, the same on a terminal and on a page."""

import math

from cohelm_offline.explaining.attribution import Attribution


def summary(found: Attribution) -> str:
    decimals = decimals_for(found)
    coalitions = "every coalition" if found.exact else "sampled coalitions"
    return (
        f"The mean score is {found.score:z.{decimals}f}, and {found.baseline:z.{decimals}f} with "
        f"every player replaced. {found.method.title()} values split the difference, from "
        f"{len(found.samples):,} simulations of {coalitions} ({found.runs:,} runs)."
    )


def table(found: Attribution, other: Attribution | None) -> tuple[list[str], list[list[str]]]:
    """Titles and rows. Each p is a Mann-Whitney test's."""
    form = f"z.{decimals_for(found)}f"
    columns = {
        "Player": list(found.players),
        found.method.title(): [f"{value:{form}}" for value in found.values.values()],
        "95 % interval": [f"{lo:{form}} to {hi:{form}}" for lo, hi in found.intervals.values()],
        "p against 0": [*map(_p, found.p_values().values())],
    }
    if other:
        columns[other.method.title()] = [f"{value:{form}}" for value in other.values.values()]
        columns["p between"] = [*map(_p, found.p_values(other).values())]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def decimals_for(found: Attribution) -> int:
    """Three, or more for a score in small units."""
    largest = max(map(abs, found.values.values())) or 1
    return max(3, 2 - math.floor(math.log10(largest)))


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
