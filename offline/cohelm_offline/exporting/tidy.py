"""The exported tables, and the dictionary that describes every column of them."""

from pathlib import Path

import pandas as pd

from cohelm_models.formats.declarations import Declaration
from cohelm_models.journal import Decided
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.exporting.names import Names

_LEVEL = "resting_"


class _Words(Declaration):
    tables: dict[str, str]
    columns: dict[str, str]
    private: dict[str, str]


class Tidy:
    def __init__(self, data: Dataset, names: Names, shareable: bool) -> None:
        self._task = data.task
        self._words = _Words.read(Path(__file__).with_name("dictionary.toml"))
        people, missions = data.participants, data.missions
        tables = {
            "participants": people.assign(shared_as=people["participant"].map(names.shared_as)),
            "missions": missions.assign(bids_name=missions["mission"].map(names.bids)),
            "rests": _rests(data, names),
            "windows": data.windows,
            "measures": _measures(data),
            "answers": data.answers,
            "deviations": data.deviations,
        }
        renamed = {"participant": names.people, "replaces": names.people}
        renamed |= {"mission": names.runs, "rest": names.runs, "carried_from": names.runs}
        self.tables: dict[str, pd.DataFrame] = {}
        for name, table in tables.items():
            has_own_columns = name in ("windows", "measures")
            private = self._words.private if shareable and not has_own_columns else {}
            new = {key: table[key].map(to) for key, to in renamed.items() if key in table}
            self.tables[name] = table.drop(columns=list(private), errors="ignore").assign(**new)

    def dictionary(self) -> pd.DataFrame:
        """A row with no column describes its table."""
        rows = [
            (name, column, self.describe(name, column) if column else self._words.tables[name])
            for name, table in self.tables.items()
            for column in ("", *table.columns)
        ]
        return pd.DataFrame(rows, columns=["table", "column", "description"])

    def describe(self, table: str, column: str) -> str:
        task, words = self._task, self._words.private | self._words.columns
        if table == "windows" and (setting := task.settings.get(column)):
            return f"What was in force for most of the window: {' or '.join(setting.values)}"
        if table == "windows" and (feature := task.features.get(column)):
            return f"{'The reward' if column == task.reward else 'A feature'}: {feature.definition}"
        if table == "rests" and column.startswith(_LEVEL):
            return f"The mean of {column.removeprefix(_LEVEL)} over the rest's windows"
        if table == "measures" and column not in words:
            return "A sensor's measure, with nothing subtracted; its name ends in its unit, if any"
        return words.get(f"{table}.{column}") or words[column]


def _rests(data: Dataset, names: Names) -> pd.DataFrame:
    rows = [
        {
            "participant": person.code,
            "rest": rest.id,
            **rest.model_dump(include={"step", "block", "outcome", "reason", "used", "started_at"}),
            "attempt": rest.number,
            "recording": rest.file,
            "bids_name": names.bids[rest.id],
            "simulated": person.simulated,
            "doubts": rest.baseline and " ".join(rest.baseline.doubts),
        }
        | {
            _LEVEL + name: level
            for name, level in (rest.baseline.levels if rest.baseline else {}).items()
        }
        for person in data.people
        for rest in person.rests
    ]
    return pd.DataFrame(rows, columns=None if rows else ["participant", "rest"])


def _measures(data: Dataset) -> pd.DataFrame:
    """Row for row with the windows."""
    rows = [
        {
            "participant": person.code,
            "mission": attempt.id,
            "window": each.window,
            "onset_s": round(each.start_s - decisions[0].start_s, 6),
            "duration_s": round(each.end_s - each.start_s, 6),
            "probability": each.probability,
            "simulated": person.simulated,
            **each.measures,
        }
        for person, attempt in data.attempts
        for decisions in [list(data.entries(Decided, [attempt.id]))]
        for each in decisions
    ]
    return pd.DataFrame(rows, columns=None if rows else ["mission", "onset_s", "duration_s"])
