"""Reading a window table from a CSV file, in our spelling or that of the thesis's Table 3.1."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.formats.tables import TRUTH, Sheet, read_sheet
from cohelm_models.task import Task, firefighter_task
from cohelm_models.windows import IDENTIFIERS, REMARKS, WindowTable, other_spellings
from cohelm_models.windows.title_units import to_seconds, to_unit_of
from cohelm_models.windows.undeclared_columns import sift_undeclared

_ALIASES = {
    "participant": ("sub", "subject", "participant_id", "subject_id"),
    "mission": ("id", "run", "mission_id"),
    "time": ("time_s",),
}
_DECISIONS = ("belief", "action", "policy", "probability", "observation", "evidence", "fallback")
_NEVER_FEATURES = ("", "index", "row", "score", "total_score", "question", "answer", *_DECISIONS)
_ROUNDED = r"\d([.,]\d+)?E\+\d+"
_MONTH = (
    r"(jan|f[eé][bv]|m[aä]r|a[pv]r|ma[iy]|jun|jui|jul|aug|aoû|sep|o[ck]t|nov|d[eé][cz])[a-z]?\.?"
)
_DATE = rf"(?i)\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}[- ]\d\d|\d\d?/\d\d?/\d{{4}}"


def read_windows(path: Path | str, task: Task | None = None) -> WindowTable:
    """Read and check a window table. The task is Firefighter unless another is given."""
    task = task or firefighter_task()
    names = _column_names(task)
    sheet = read_sheet(Path(path), lambda row: sum(_plain(title) in names for title in row))
    known, others = _sort_columns(sheet, names)

    frame = pd.DataFrame(
        {
            name: np.asarray(_read_column(sheet, at, name, task))
            for name, at in known.items()
            if name != "time"
        }
    )
    if "time" in known and "mission" in known and "window" not in known:
        frame["window"] = _windows_from_times(sheet, known["time"], frame, task)
    features, notes = sift_undeclared(sheet, others, frame)
    notes += _doubts(frame)
    frame = pd.concat([frame, pd.DataFrame(features)], axis="columns")
    try:
        return _counted_from_zero(WindowTable.from_frame(frame, task, notes))
    except CohelmError as error:
        raise CohelmError(f"{path}: {error}") from None


def _doubts(frame: pd.DataFrame) -> Iterator[str]:
    for name in frame.columns.intersection(["participant", "mission"]):
        if dates := [code for code in frame[name].unique() if re.fullmatch(_DATE, code)]:
            yield (
                f"The {name} {dates[0]!r} looks like a code that a spreadsheet made into a date. "
                "If so, two codes may have become one: open that column as text."
            )
    if "window" not in frame:
        yield "With no window or time column, rows are taken to be in order, with none missing."


def _counted_from_zero(table: WindowTable) -> WindowTable:
    """People count from 1. cohelm's own tables start late only where a recording did."""
    frame, horizon, notes = table.frame, table.task.horizon, table.notes
    firsts = frame.groupby("mission")["window"].min()
    could_be_late = len(firsts) == 1 or "action_probability" in frame
    if (firsts == 1).all() and (frame["window"].max() == horizon or not could_be_late):
        frame = frame.assign(window=frame["window"] - 1)
        notes += ("Every mission starts at window 1, which is read as window 0.",)
    elif len(late := firsts[firsts > 0]):
        notes += (
            f"Missions that lack their first windows: {len(late):,}, such as {late.index[0]}, "
            f"which starts at window {late.iloc[0]}.",
        )
    if len(beyond := frame[frame["window"] >= horizon]):
        raise CohelmError(
            f"Mission {beyond['mission'].iloc[0]} has a window {beyond['window'].iloc[0]}, and a "
            f"full one ends at {horizon - 1}. Number each mission's windows from 0."
        )
    return replace(table, frame=frame, notes=notes)


def _plain(title: str) -> str:
    """A title without its unit, letter case or spacing: `dAOI1 (sec)` and `nav #` are common."""
    bare = re.sub(r"\(.*\)|\[.*\]|#|^unnamed: \d+$", "", title.lower())
    return re.sub(r"[\s_-]+", "", bare)


def _column_names(task: Task) -> dict[str, tuple[str, int]]:
    """For each accepted title, the column that it means and a rank: 0 for that column's own."""
    aliases = {
        **dict.fromkeys((*IDENTIFIERS, *REMARKS), ()),
        **_ALIASES,
        **{name: setting.aliases for name, setting in task.settings.items()},
        **{name: feature.aliases for name, feature in task.features.items()},
    }
    return {
        _plain(title): (name, rank)
        for name, others in aliases.items()
        for rank, title in enumerate((name, *others))
    }


def _sort_columns(
    sheet: Sheet, names: Mapping[str, tuple[str, int]]
) -> tuple[dict[str, int], dict[str, int]]:
    """The positions of the columns that the task knows, and of those that may be features."""
    ignored = set(map(_plain, _NEVER_FEATURES)) - set(names)
    seen: set[str] = set()
    ranked, others = [], {}
    for at, title in enumerate(sheet.titles):
        plain = _plain(title)
        if plain in ignored:
            continue
        if plain in seen:
            raise CohelmError(f"{sheet.path} has two columns named {title}. Rename or delete one.")
        seen.add(plain)
        if plain in names:
            ranked.append((*names[plain], at))
        else:
            others[title] = at
    return _choose_among_aliases(sheet, ranked), others


def _choose_among_aliases(sheet: Sheet, ranked: list[tuple[str, int, int]]) -> dict[str, int]:
    """A column under its own name wins over an alias, such as a row counter called `id`."""
    best: dict[str, tuple[int, int]] = {}
    for name, rank, at in sorted(ranked):
        first_rank, first = best.setdefault(name, (rank, at))
        if first_rank > 0 and not sheet.cells[first].equals(sheet.cells[at]):
            raise CohelmError(
                f"{sheet.path}: {sheet.titles[first]!r} and {sheet.titles[at]!r} could both be the "
                f"{name}. Call that one {name}, and a column of people participant."
            )
    return {name: at for name, (_, at) in best.items()}


def _read_column(sheet: Sheet, at: int, name: str, task: Task) -> Any:
    if name in ("participant", "mission"):
        return _codes(sheet, at, name)
    if name == "window":
        return _whole_numbers(sheet, at, sheet.numbers(at), "not a window number from 0.")
    if name == "end":
        return _choices(sheet, at, {end: end for end in task.end_causes} | {"": None})
    if name == "simulated":
        return _choices(sheet, at, TRUTH)
    if name in task.settings:
        setting = task.settings[name]
        return _choices(sheet, at, {value: value for value in setting.values} | setting.spellings)
    if name in task.features:
        return sheet.numbers(at) * to_unit_of(task.features[name], sheet.titles[at])
    return sheet.numbers(at)


def _codes(sheet: Sheet, at: int, name: str) -> "pd.Series[str]":
    for code in sheet.cells[at].unique():
        if not code:
            raise sheet.fault(at, code, "but every row needs one.")
        if re.fullmatch(_ROUNDED, code):
            reason = "a code that a spreadsheet rounded as a number. Open that column as text."
            raise sheet.fault(at, code, reason)
    codes = sheet.text(at).str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    # Participants are merged later, with those of any other table.
    return codes.replace(other_spellings(codes)) if name == "mission" else codes


def _choices(sheet: Sheet, at: int, meanings: Mapping[str, Any]) -> "pd.Series[Any]":
    folded = {spelling.lower(): meaning for spelling, meaning in meanings.items()}
    cells = sheet.text(at).str.lower()
    if len(wrong := sheet.cells[at][~cells.isin(folded)]):
        expected = dict.fromkeys(str(each) for each in meanings.values() if each is not None)
        raise sheet.fault(at, wrong.iloc[0], f"not one of: {', '.join(expected)}.")
    return cells.map(folded)


def _whole_numbers(sheet: Sheet, at: int, values: Floats, reason: str) -> Floats:
    wrong = ~((values >= 0) & (values < 1e6) & (values % 1 == 0))
    if wrong.any():
        raise sheet.fault(at, sheet.cells[at].iloc[int(wrong.argmax())], reason)
    return values


def _windows_from_times(sheet: Sheet, at: int, frame: pd.DataFrame, task: Task) -> Floats:
    """Times mark the ends of windows, as in Table 3.1, unless they start at zero."""
    reason = f"not a multiple of {task.window_s:g} s. Add a window column."
    seconds = sheet.numbers(at) * to_seconds(sheet.titles[at])
    steps = _whole_numbers(sheet, at, (seconds / task.window_s).round(9), reason)
    if _may_count_down(pd.Series(steps), frame, task.horizon):
        raise CohelmError(
            f"{sheet.path}: {sheet.titles[at]} seems to count down, which would reverse every "
            "mission. Add a window column, or give the time since the start, in rising order."
        )
    return steps - 1 if (steps > 0).all() else steps


def _may_count_down(steps: "pd.Series[float]", frame: pd.DataFrame, horizon: int) -> bool:
    """It falls from row to row, or the missions share their highest time and not their lowest."""
    missions = steps.groupby([frame[name] for name in ("participant", "mission") if name in frame])
    falls = (missions.diff().dropna() == -1).mean() > 0.5
    return bool(falls or (missions.max().min() >= horizon - 1 and missions.min().max() > 1))
