"""Reading a batch from a table of transitions, whose states and actions may have any labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.arrays import Ints
from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch, Steps, check_size_of_problem
from cohelm_offline.evc.labels import check_spellings, some_of, tidy_label
from cohelm_offline.evc.transition_rows import END, codes_of, read_rows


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
    rows = read_rows(Path(path))
    try:
        return _to_batch(rows, terminal, start, unseen_reward)
    except CohelmError as error:
        raise CohelmError(f"{path}: {error}") from None


def _to_batch(
    rows: pd.DataFrame, terminal: Sequence[str], start: Sequence[str], unseen_reward: float | None
) -> Batch:
    counts = rows["count"].to_numpy()
    if not counts.any():
        raise CohelmError("Every count is 0.")
    episodes = _number_episodes(rows)
    arrivals, notes = _route_endings(rows)
    labels = pd.concat([rows["state"], arrivals]).cat.remove_unused_categories()
    states, actions = list(labels.cat.categories), list(rows["action"].cat.categories)
    check_size_of_problem(len(states), len(actions))
    check_spellings(states)
    check_spellings(actions)
    (state, arrival), action = np.split(codes_of(labels), 2), codes_of(rows["action"])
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

    if never_left := [states[at] for at in np.setdiff1d(arrival, np.union1d(state, ends))]:
        notes.append(
            f"Never left, so assumed to lead anywhere: {some_of(never_left)}. If an episode ends "
            "there, name the state as terminal."
        )
    batch = Batch.of(
        steps.tally(shape, counts),
        steps.mean_rewards(shape, counts, unseen_reward),
        first,
        terminal=ends.tolist(),
        states=states,
        actions=actions,
        steps=steps if itemised else None,
        notes=notes,
    )
    has_people = "participant" in rows and rows["participant"].nunique() > 1
    return replace(batch, by_person=_by_person(steps, rows)) if has_people else batch


def _by_person(steps: Steps, rows: pd.DataFrame) -> Steps:
    people, counts = (
        steps._replace(episode=rows["participant"].factorize()[0]),
        rows["count"].to_numpy(),
    )
    # Past a million transitions a sample of them shows how people differ just as well.
    repeats = np.ceil(counts * min(1, 1e6 / counts.sum())).astype(np.int64)
    return Steps._make(column.repeat(repeats) for column in people)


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


def _find_states(labels: Sequence[str], states: list[str], role: str) -> Ints:
    named = list(map(tidy_label, [labels] if isinstance(labels, str) else labels))
    for label in named:
        if label not in states:
            raise CohelmError(f"The {role} state {label!r} is not among: {some_of(states)}.")
    return np.flatnonzero(np.isin(states, named))
