"""An outcome across conditions, or across places in the session, within each participant."""

from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from cohelm_offline.analysis.dataset import Dataset, Row
from cohelm_offline.analysis.outcomes import Outcome, scores_of
from cohelm_offline.analysis.ranks import LEVEL, Friedman, Wilcoxon, friedman, hommel, wilcoxon


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    test: Wilcoxon
    p_hommel: float

    def row(self) -> Row:
        names = {"first": self.first, "second": self.second}
        return names | asdict(self.test) | {"p_hommel": self.p_hommel}


@dataclass(frozen=True, eq=False)
class Comparison:
    table: pd.DataFrame
    """A row for each analysed participant and a column for each level; NaN is missing."""
    friedman: Friedman | None
    """None for fewer than three levels."""
    pairs: list[Pair]

    @property
    def incomplete(self) -> list[str]:
        """Who is left out of the tests."""
        return list(self.table.index[self.table.isna().any(axis=1)])

    @property
    def differing(self) -> list[Pair]:
        """Pairs are only read once Friedman's test has found a difference."""
        is_open = self.friedman is None or self.friedman.p < LEVEL
        return [pair for pair in self.pairs if is_open and pair.p_hommel < LEVEL]

    def summary(self) -> pd.DataFrame:
        """Of everybody with a value at each level."""
        names = {"count": "n", "std": "sd", "25%": "q25", "50%": "median", "75%": "q75"}
        return self.table.describe().T.rename(columns=names)


def compare(
    table: pd.DataFrame, seed: int, with_pairs: bool = True, split_zeros: bool = False
) -> Comparison:
    complete, levels = table.dropna(), list(table.columns)
    omnibus = friedman(complete.to_numpy(float)) if len(levels) > 2 else None
    named = list(combinations(levels, 2)) if with_pairs or not omnibus else []
    tests = [
        wilcoxon((complete[first] - complete[second]).to_numpy(float), seed, split_zeros)
        for first, second in named
    ]
    adjusted = hommel(np.array([test.p for test in tests])).tolist() if tests else []
    pairs = [Pair(*names, test, p) for names, test, p in zip(named, tests, adjusted, strict=True)]
    return Comparison(table, omnibus, pairs)


def by_condition(data: Dataset, outcome: Outcome, seed: int) -> Comparison:
    """A person's missions under the same condition are averaged."""
    return compare(_spread(data, outcome.values, "condition", list(data.study.conditions)), seed)


def by_position(data: Dataset, outcome: Outcome, seed: int) -> Comparison:
    """Each condition's mean is taken out first, or an unbalanced order would pass for an effect."""
    values = outcome.values
    rest = values["value"] - values.groupby("condition")["value"].transform("mean")
    values = values.assign(value=rest, block="block " + values["block"].astype(str))
    blocks = [f"block {at + 1}" for at in range(data.study.blocks)]
    return compare(_spread(data, values, "block", blocks), seed, with_pairs=False)


def before_and_after(data: Dataset, seed: int) -> dict[str, Comparison]:
    """For each form that is asked more than once outside the blocks: its last against its first."""
    scores = scores_of(data).query("item == 'overall'")
    found = {}
    for form in data.study.forms:
        steps = [s.id for s in data.study.steps.values() if s.form == form and not s.block]
        if len(steps) > 1 and scores["step"].isin(steps).any():
            table = _spread(data, scores, "step", [steps[-1], steps[0]])
            found[form] = compare(table, seed, split_zeros=True)
    return found


def _spread(data: Dataset, values: pd.DataFrame, by: str, levels: list[str]) -> pd.DataFrame:
    people = [person.code for person in data.analysed]
    means = values.groupby(["participant", by])["value"].mean()
    return means.unstack().reindex(index=people, columns=levels)
