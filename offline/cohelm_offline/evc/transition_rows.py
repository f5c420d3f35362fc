"""Finding and checking the columns of a table of transitions. docs/evc.md describes them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.arrays import Bools, Ints
from cohelm_models.errors import CohelmError
from cohelm_models.formats.tables import TRUTH, Sheet, read_sheet
from cohelm_offline.evc.batch import check_size_of_problem
from cohelm_offline.evc.labels import in_order, tidy_label

END = "(end)"
"""The state that a row marked done leads to, if its own next state is not plainly terminal."""

_HEADER_LETTERS = 10_000
_REQUIRED = ("state", "action", "reward", "next_state")
_TITLES = {
    "state": "state s from fromstate obs observation",
    "action": "action a",
    "reward": "reward r",
    "next_state": "nextstate statenext state' s' snext nexts sprime s2 next to tostate nextobs "
    "nextobservation",
    "participant": "participant participantid subject subjectid sub person",
    "episode": "episode episodeid trajectory trajectoryid",
    "step": "step t timestep",
    "done": "done terminal terminated",
    "count": "count weight",
    "start_weight": "startweight",
}
_MEANINGS = {title: name for name, titles in _TITLES.items() for title in titles.split()}
_NUMBERS = ("reward", "step", "count", "start_weight")


def lists_transitions(path: Path) -> bool:
    """Whether a table's first lines name a next state, or else both a state and an action."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        cells = re.split(r'[,;|"\t\n]', file.read(_HEADER_LETTERS))
    named = set(map(_meaning, cells))
    return "next_state" in named or {"state", "action"} <= named


def read_rows(path: Path) -> pd.DataFrame:
    """Checked columns under their own names, indexed by line. Labels are categories, in order.

    `count` and `done` are always there. An `episode` is a number, in one piece and in order.
    """
    sheet = read_sheet(path, lambda row: len(set(map(_meaning, row)) - {None}))
    columns = _find_columns(sheet)
    # Continuous states are refused here, before the work that each distinct label takes.
    states, actions, arrivals = (
        len(set(sheet.cells[columns[name]].unique()) - {""})
        for name in ("state", "action", "next_state")
    )
    check_size_of_problem(max(states, arrivals), actions)
    rows = pd.DataFrame({"count": 1.0, "done": False}, index=sheet.cells.index)

    def refuse(name: str, wrong: "Bools | pd.Series[bool]", reason: str) -> None:
        if wrong.any():
            raise sheet.fault(columns[name], sheet.cells[columns[name]][wrong].iloc[0], reason)

    for name, at in columns.items():
        if name in _NUMBERS:
            rows[name] = sheet.numbers(at)
            refuse(name, rows[name].isna(), "but every row needs a number.")
        else:
            rows[name] = _labels(sheet, at)
    if "done" in columns:
        meant = {mark: TRUTH.get(mark.lower()) for mark in rows["done"].unique()}
        marks = rows["done"].map(meant)
        refuse("done", marks.isna(), "not true or false.")
        rows["done"] = marks.astype(bool)
    for name in ("state", "action", "participant", "episode"):
        if name in rows:
            refuse(name, rows[name] == "", "but every row needs one.")
    refuse("next_state", (rows["next_state"] == "") & ~rows["done"], "but every row needs one.")
    refuse("count", rows["count"] < 0, "which is below 0.")

    known = in_order([*rows["state"].unique(), *rows["next_state"].unique(), END])
    for name in ("state", "next_state"):
        rows[name] = rows[name].cat.set_categories(known)
    rows.loc[rows["next_state"] == "", "next_state"] = END
    return _by_episode(rows, path) if "episode" in rows else rows


def codes_of(labels: "pd.Series[str]") -> Ints:
    """Each label's place among its column's categories."""
    return np.asarray(labels.cat.codes, np.int64)


def _meaning(title: str) -> str | None:
    return _MEANINGS.get(re.sub(r"[(\[].*|[\s_.-]", "", title.lower()))


def _find_columns(sheet: Sheet) -> dict[str, int]:
    columns: dict[str, int] = {}
    for at, title in enumerate(sheet.titles):
        if (name := _meaning(title)) and columns.setdefault(name, at) != at:
            both = f"{sheet.titles[columns[name]]!r} and {title!r}"
            raise CohelmError(f"{sheet.path}: {both} could both be the {name}. Rename one.")
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise CohelmError(
            f"{sheet.path} has no column for: {', '.join(missing)}. A table of transitions has a "
            f"header with {', '.join(_REQUIRED)}."
        )
    if sheet.cells.empty:
        raise CohelmError(f"{sheet.path} has a header but no transitions.")
    return columns


def _labels(sheet: Sheet, column: int) -> "pd.Categorical[str]":
    codes, spellings = pd.factorize(sheet.text(column))
    tidy = [tidy_label(spelling) for spelling in spellings]
    return pd.Categorical(tidy, in_order(tidy)).take(codes)


def _by_episode(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Episodes numbered from 0, though each participant may have numbered their own."""
    keys = codes_of(rows["episode"])
    if "participant" in rows:
        keys = keys + len(rows) * codes_of(rows["participant"])
    numbered = rows.assign(episode=pd.factorize(keys, sort=True)[0])
    seen = numbered[numbered["count"] > 0]
    if "step" in rows:
        clashes, fault = seen.duplicated(["episode", "step"]), "repeats a step"
    else:
        reached = seen.groupby("episode")["next_state"].shift()
        resumes = reached.notna() & (seen["episode"] != seen["episode"].shift())
        clashes, fault = resumes & (seen["state"] != reached), "resumes in another state"
    for line in seen.index[clashes][:1]:
        raise CohelmError(
            f"{path}, line {line}: episode {rows['episode'][line]} {fault}. Give each episode its "
            "own name, or add a participant column if several people share that one."
        )
    return numbered.sort_values([key for key in ("episode", "step") if key in rows], kind="stable")
