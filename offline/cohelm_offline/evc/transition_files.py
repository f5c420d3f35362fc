"""Reading a batch from a table of transitions, whose states and actions may have any labels."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.errors import CohelmError
from cohelm_models.formats.tables import TRUTH, Sheet, read_sheet
from cohelm_offline.evc.batch import Batch, Steps, check_size_of_problem

MAX_FILE_MB = 20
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


def read_transitions(
    path: Path | str,
    *,
    terminal: Sequence[str] | str = (),
    start: Sequence[str] | str = (),
    unseen_reward: float | None = None,
) -> Batch:
    """Read a CSV file with a row for each transition. docs/evc.md gives the columns.

    terminal: states that end an episode, besides those that a `done` column shows.
    start: equally likely first states. By default, those of the table's episodes.
    unseen_reward: for triples that have no row. By default the lower of the mean reward of their
        state and action and that of reaching their next state; the table's lowest if either is
        unknown.
    """
    sheet = read_sheet(Path(path), lambda row: len(set(map(_meaning, row)) - {None}), MAX_FILE_MB)
    rows = _read_rows(sheet)
    try:
        return _to_batch(rows, terminal, start, unseen_reward)
    except CohelmError as error:
        raise CohelmError(f"{path}: {error}") from None


def lists_transitions(path: Path) -> bool:
    """Whether a table's first lines name a next state, or else both a state and an action."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        cells = re.split(r'[,;|"\t\n]', file.read(_HEADER_LETTERS))
    named = set(map(_meaning, cells))
    return "next_state" in named or {"state", "action"} <= named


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


def _read_rows(sheet: Sheet) -> pd.DataFrame:
    """Checked columns under their own names, with each episode in one piece and in order."""
    columns = _find_columns(sheet)
    # Continuous states are refused here, before the work that each distinct label takes.
    distinct = {name: len(set(sheet.cells[columns[name]]) - {""}) for name in _REQUIRED}
    check_size_of_problem(max(distinct["state"], distinct["next_state"]), distinct["action"])
    rows = pd.DataFrame({"count": 1.0, "done": False}, index=sheet.cells.index)

    def refuse(name: str, wrong: "Bools | pd.Series[bool]", reason: str) -> None:
        if wrong.any():
            raise sheet.fault(columns[name], sheet.cells[columns[name]][wrong].iloc[0], reason)

    for name, at in columns.items():
        if name in ("reward", "step", "count", "start_weight"):
            rows[name] = sheet.numbers(at)
            refuse(name, rows[name].isna(), "but every row needs a number.")
        else:
            rows[name] = sheet.text(at).map(cache(tidy_label))
    if "done" in columns:
        marks = rows["done"].str.lower()
        refuse("done", ~marks.isin(TRUTH), "not true or false.")
        rows["done"] = marks.map(TRUTH).astype(bool)
    rows.loc[rows["done"] & (rows["next_state"] == ""), "next_state"] = END
    for name in ("state", "action", "next_state", "participant", "episode"):
        if name in rows:
            refuse(name, rows[name] == "", "but every row needs one.")
    refuse("count", rows["count"] < 0, "which is below 0.")

    return _by_episode(rows, sheet.path) if "episode" in rows else rows


def _by_episode(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Episodes numbered from 0, though each participant may have numbered their own."""
    keys = [rows[name] for name in ("participant", "episode") if name in rows]
    ranks = [_in_order(key).get_indexer(pd.Index(key)) for key in keys]
    episodes = np.unique(np.column_stack(ranks), axis=0, return_inverse=True)[1].ravel()
    numbered = rows.assign(episode=episodes)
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


def tidy_label(label: str) -> str:
    """Labels that look the same are the same. So are 3 and 3.0, which programs write for one."""
    spaced = " ".join(unicodedata.normalize("NFC", label).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", spaced)


def _in_order(labels: "pd.Series[str]") -> "pd.Index[str]":
    """Distinct labels, with s2 before s10, so that the order of the rows does not matter."""

    def padded(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label

    ordered: pd.Index[str] = pd.Index(sorted(labels.unique(), key=padded))
    return ordered


def _to_batch(
    rows: pd.DataFrame, terminal: Sequence[str], start: Sequence[str], unseen_reward: float | None
) -> Batch:
    counts = rows["count"].to_numpy()
    if not counts.any():
        raise CohelmError("Every count is 0.")
    episodes = _number_episodes(rows)
    arrivals, notes = _route_endings(rows)
    labels = pd.concat([rows["state"], arrivals])
    check_size_of_problem(labels.nunique(), rows["action"].nunique())
    states, actions = _in_order(labels), _in_order(rows["action"])
    _check_spellings(states)
    _check_spellings(actions)
    state, arrival = np.split(states.get_indexer(pd.Index(labels)), 2)
    action = actions.get_indexer(pd.Index(rows["action"]))
    steps = Steps(episodes, state, action, arrival, rows["reward"].to_numpy())
    shape = len(actions), len(states), len(states)

    ends = np.union1d(arrival[rows["done"]], _find_states(terminal, states, "terminal"))
    itemised = bool((counts == 1).all())
    openers = steps.firsts if itemised or "episode" in rows else slice(None)
    first = np.bincount(state[openers], counts[openers], len(states)).astype(float)
    if "start_weight" in rows:
        first = np.bincount(state, rows["start_weight"], len(states)).astype(float)
    if start:
        first = np.isin(np.arange(len(states)), _find_states(start, states, "start")).astype(float)
    first[ends] = 0
    if not first.any():
        raise CohelmError("No episode starts outside a terminal state. Name a start state.")

    notes += _doubts(states, np.union1d(state, ends))
    batch = Batch.of(
        steps.tally(shape, counts),
        mean_rewards(steps, counts, shape, unseen_reward),
        first,
        terminal=ends.tolist(),
        states=list(states),
        actions=list(actions),
        steps=steps if itemised else None,
        notes=notes,
    )
    if "participant" not in rows or rows["participant"].nunique() == 1:
        return batch
    people = steps._replace(episode=rows["participant"].factorize()[0])
    # Past a million transitions a sample of them shows how people differ just as well.
    repeats = np.ceil(counts * min(1, 1e6 / counts.sum())).astype(np.int64)
    return replace(batch, by_person=Steps._make(column.repeat(repeats) for column in people))


def _number_episodes(rows: pd.DataFrame) -> Ints:
    """Without an episode column, one begins wherever a row does not go on from the row above."""
    if "episode" in rows:
        return rows["episode"].to_numpy()
    goes_on = (rows["state"] == rows["next_state"].shift()) & ~rows["done"].shift(fill_value=True)
    if "participant" in rows:
        goes_on &= rows["participant"] == rows["participant"].shift()
    return np.cumsum(~goes_on.to_numpy()) - 1


def _route_endings(rows: pd.DataFrame) -> tuple["pd.Series[str]", list[str]]:
    """The next states, such that every row marked done leads to one that is terminal."""
    arrivals, done = rows["next_state"], rows["done"]
    left = rows["state"][rows["state"] != arrivals]
    rerouted = done & (arrivals.isin(left.unique()) | arrivals.isin(arrivals[~done].unique()))
    note = (
        f"{rerouted.sum():,} rows marked done arrive in states where other episodes go on. They "
        f"count as true endings, in the state {END}. If they are only time limits, unmark them."
    )
    return arrivals.mask(rerouted, END), [note] if rerouted.any() else []


def _find_states(labels: Sequence[str], states: "pd.Index[str]", role: str) -> Ints:
    named = list(map(tidy_label, [labels] if isinstance(labels, str) else labels))
    for label in named:
        if label not in states:
            raise CohelmError(f"The {role} state {label!r} is not among: {_some(states)}.")
    return np.flatnonzero(states.isin(named))


def mean_rewards(
    steps: Steps, counts: Floats, shape: tuple[int, ...], unseen: float | None
) -> Floats:
    """A triple's mean reward. A row of count 0 gives one to a triple that was never seen."""

    def mean(weights: Floats, otherwise: Floats | float, axes: tuple[int, ...] = ()) -> Floats:
        mass = steps.tally(shape, weights).sum(axes, keepdims=True)
        total = steps.tally(shape, weights * steps.reward).sum(axes, keepdims=True)
        return np.where(mass > 0, total / np.where(mass > 0, mass, 1), otherwise)

    # A reward may be for the action or for the arrival, so a guess exceeds neither.
    acting, arriving = (mean(counts, steps.reward.min(), axes) for axes in ((2,), (0, 1)))
    guessed = np.minimum(acting, arriving) if unseen is None else unseen
    return mean(counts, mean(np.ones_like(counts), guessed))


def _doubts(states: "pd.Index[str]", explained: Ints) -> list[str]:
    notes = []
    if len(never_left := states.delete(explained)):
        notes.append(
            f"Never left, so assumed to lead anywhere: {_some(never_left)}. If an episode ends "
            "there, name the state as terminal."
        )
    return notes


def _check_spellings(labels: "pd.Index[str]") -> None:
    bare = labels.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if len(alike := labels[bare.duplicated(keep=False)]):
        raise CohelmError(
            f"These are spelled alike, and may be one: {_some(alike)}. Spell each in one way, or "
            "rename those that differ."
        )


def _some(labels: "pd.Index[str]") -> str:
    return ", ".join(labels[:8]) + (f" and {len(labels) - 8} more" if len(labels) > 8 else "")
