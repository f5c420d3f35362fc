"""Every statistic of a study, and the tidy tables that hold them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict

import pandas as pd

from cohelm_offline.analysis.classifiers import bundle_of, confusions
from cohelm_offline.analysis.comparisons import (
    Comparison,
    before_and_after,
    by_condition,
    by_position,
)
from cohelm_offline.analysis.dataset import EXPIRED, Dataset, Row
from cohelm_offline.analysis.dependence import dependence
from cohelm_offline.analysis.gaze import gaze_of
from cohelm_offline.analysis.outcomes import outcomes_of
from cohelm_offline.analysis.reliability import reliability


class Results:
    def __init__(self, data: Dataset, seed: int, progress: Callable[[str, int, int], None]) -> None:
        self.data, self.seed = data, seed
        self.outcomes = outcomes_of(data)
        self.by_condition = {each.name: by_condition(data, each, seed) for each in self.outcomes}
        self.by_position = {
            each.name: by_position(data, each, seed)
            for each in self.outcomes
            if each.is_main and data.study.blocks > 1
        }
        self.before_and_after = before_and_after(data, seed)
        self.reliability = reliability(data)
        self.bundle = bundle_of(data)
        self.confusions = confusions(data, self.bundle, seed)
        self.windows = data.windows[data.windows["analysed"].astype(bool)]
        self.missions = data.missions[data.missions["analysed"]]
        self.beliefs = self._beliefs()
        """The score and mean belief of each mission that ran with the study's last bundle."""
        x, y = (self.beliefs[name].to_numpy(float) for name in ("belief", "score"))
        self.dependence = dependence(x, y, list(self.beliefs["participant"]), seed)
        self.gaze = gaze_of(data, progress)

    def action_shares(self) -> pd.DataFrame:
        """For each condition, the share of its policy's own choices that went to each action."""
        chosen = self.windows[self.windows["chosen_by"] == "policy"]
        shares = pd.crosstab(chosen["condition"], chosen["action"], normalize="index")
        conditions = [name for name in self.data.study.conditions if name in shares.index]
        return shares.reindex(conditions, columns=list(self.data.task.actions), fill_value=0.0)

    def questions(self) -> pd.DataFrame:
        """For each condition and kind of question, how many were `asked` and `answered`."""
        windows = self.windows.reindex(columns=["condition", "question", "answer"])
        asked = windows.assign(answered=windows["answer"] != EXPIRED)
        answered = asked.groupby(["condition", "question"])["answered"]
        return answered.agg(asked="size", answered="sum").reset_index()

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that have rows."""
        values = (each.values.assign(outcome=each.name) for each in self.outcomes)
        actions = self.action_shares().reset_index()
        tables = {
            "outcomes": pd.concat(values),
            "descriptives": _summaries(self.by_condition, "condition"),
            "friedman": _each(self.by_condition, _friedman),
            "pairs": _each(self.by_condition, _pairs),
            "order_descriptives": _summaries(self.by_position, "position"),
            "order": _each(self.by_position, lambda each: _friedman(each) or _pairs(each)),
            "before_after_descriptives": _summaries(self.before_and_after, "step"),
            "before_after": _each(self.before_and_after, _pairs),
            "reliability": self.reliability,
            "confusion": self.confusions.table if self.confusions else pd.DataFrame(),
            "beliefs": self.beliefs,
            "belief_score": pd.DataFrame([asdict(self.dependence)] if len(self.beliefs) else []),
            "actions": actions.melt("condition", var_name="action", value_name="share"),
            "questions": self.questions(),
            "gaze": self.gaze.dwell,
            "participants": self.data.participants,
            "deviations": self.data.deviations,
        }
        return {
            name: table if "simulated" in table else table.assign(simulated=self.data.simulated)
            for name, table in tables.items()
            if len(table)
        }

    def _beliefs(self) -> pd.DataFrame:
        reference = self.data.stored.frozen.bundle
        missions = self.missions[
            self.missions["bundle_hash"] == (reference.hash if reference else "")
        ]
        means = missions["mission"].map(self.windows.groupby("mission")["belief"].mean())
        return (
            missions[["participant", "block", "condition", "score"]].assign(belief=means).dropna()
        )


def _each(
    comparisons: Mapping[str, Comparison], rows: Callable[[Comparison], Iterable[Row]]
) -> pd.DataFrame:
    return pd.DataFrame(
        {"outcome": name} | row for name, each in comparisons.items() for row in rows(each)
    )


def _summaries(comparisons: Mapping[str, Comparison], level: str) -> pd.DataFrame:
    def rows(each: Comparison) -> Iterable[Row]:
        return ({level: name, **row} for name, row in each.summary().iterrows())

    return _each(comparisons, rows)


def _friedman(each: Comparison) -> list[Row]:
    left_out = {"left_out": " ".join(each.incomplete)}
    return [asdict(each.friedman) | left_out] if each.friedman else []


def _pairs(each: Comparison) -> list[Row]:
    return [pair.row() for pair in each.pairs]
