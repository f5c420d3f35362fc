"""Which of a table's undeclared columns are measurements, and which only keep the books."""

import re
from collections.abc import Mapping

import pandas as pd

from cohelm_models.formats.tables import Sheet

_FEWEST_CHANGES = 8
"""With fewer, a measurement may well go one way by chance."""
_TELLING_WORDS = re.compile(r"u{0,2}id|timestamp|datetime|date|cumulative|cumsum")
_COUNTING_WORDS = re.compile(
    r"row|line|record|sample|window|trial|mission|game|index|idx|seq|no|num|number|"
    r"time|t|stamp|clock|start|end|elapsed|remaining|unix|epoch|utc|lsl|s|sec|ms"
)
"""These tell only when a title has no other word: `start_time`, but not `reaction_time`."""


def sift_undeclared(
    sheet: Sheet, positions: Mapping[str, int], known: pd.DataFrame
) -> tuple[dict[str, "pd.Series[float]"], list[str]]:
    """The columns that are features, and notes. `known` has the sheet's other columns."""
    keys = [known[name] for name in ("participant", "mission") if name in known]
    order = known.sort_values("window", kind="stable").index if "window" in known else known.index
    kept: dict[str, pd.Series[float]] = {}
    left_out: dict[str, list[str]] = {}
    for title, at in positions.items():
        if _names_an_identifier(title):
            why = "identifiers, times or totals by their titles"
        elif not (keys and sheet.holds_numbers(at)):
            why = "text"
        else:
            values = pd.Series(sheet.numbers(at))
            why = _why_no_measurement(values[order].dropna().groupby(keys).diff())
        if why:
            left_out.setdefault(why, []).append(title)
        else:
            kept[title] = values
    notes = [f"Left out, as {why}: {', '.join(titles)}." for why, titles in left_out.items()]
    if kept:
        notes.append(f"Kept as features, though the task does not declare them: {', '.join(kept)}.")
    return kept, notes


def _names_an_identifier(title: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()
    words = re.findall(r"[^\W_]+", spaced)
    return any(map(_TELLING_WORDS.fullmatch, words)) or all(map(_COUNTING_WORDS.fullmatch, words))


def _why_no_measurement(changes: "pd.Series[float]") -> str:
    """Under any name, a total score never changes and a counter or running total never turns."""
    fewer, more = sorted([(changes > 0).sum(), (changes < 0).sum()])
    if not more:
        return "constant in each mission"
    return "only rising or only falling" if not fewer and more >= _FEWEST_CHANGES else ""
