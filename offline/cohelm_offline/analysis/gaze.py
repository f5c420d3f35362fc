"""Where people looked under each condition."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.journal import Decided, StreamAttached
from cohelm_models.study.records import Attempt
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.importing.events import fixations_in, starts_between
from cohelm_offline.importing.roles import StreamInRole
from cohelm_offline.importing.xdf_files import pick_streams

GRID = (54, 96)
"""Rows and columns of the screen."""


@dataclass(frozen=True, eq=False)
class Gaze:
    maps: dict[str, Floats]
    """By condition: each cell's share of fixation time. Every mission weighs the same."""
    dwell: pd.DataFrame
    """`condition`, `area`, and its `share` of the fixation time in all areas."""
    notes: list[str]


def gaze_of(data: Dataset, progress: Callable[[str, int, int], None]) -> Gaze:
    counted = data.counted if "gaze" in data.task.sensors else []
    densities: dict[str | None, list[Floats]] = {name: [] for name in data.study.conditions}
    notes = []
    for done, (person, attempt) in enumerate(counted, 1):
        found = _density(data, attempt)
        if isinstance(found, str):
            notes.append(f"{person.code}, block {attempt.block} is not in the maps: {found}")
        elif found.any():
            densities[attempt.condition].append(found / found.sum())
        progress("Reading gaze", done, len(counted))
    maps = {str(name): np.mean(each, axis=0) for name, each in densities.items() if each}
    return Gaze(maps, _dwell(data), notes)


def _density(data: Dataset, attempt: Attempt) -> Floats | str:
    """Seconds of fixation in each cell, or why the recording cannot tell."""
    density, decisions = np.zeros(GRID), list(data.entries(Decided, [attempt.id]))
    attached = data.entries(StreamAttached, [attempt.id])
    trackers = {each.stream_id: each.device for each in attached if each.role == "gaze"}
    if not (decisions and trackers):
        return density
    try:
        streams = pick_streams(data.stored.recording(attempt), trackers.__contains__)
    except OSError as error:
        return f"{attempt.file} cannot be read ({error.strerror})."
    if not streams:
        return f"{attempt.file} is damaged, and has lost its gaze."
    task = data.starts[attempt.id].task
    starts_s = starts_between(decisions[0].start_s, decisions[-1].end_s, task)
    for stream_id, stream in streams.items():
        found = fixations_in(
            StreamInRole("gaze", stream.timed, trackers[stream_id]), task, starts_s
        )
        seconds = found["end_s"] - found["start_s"]
        density += np.histogram2d(found["y"], found["x"], GRID, [(0, 1)] * 2, weights=seconds)[0]
    return density


def _dwell(data: Dataset) -> pd.DataFrame:
    areas = {
        name: feature.of.removesuffix("_dwell_s")
        for name, feature in data.task.features.items()
        if feature.source == "gaze" and feature.of.endswith("_dwell_s")
    }
    windows = data.windows[data.windows["analysed"].astype(bool)]
    seconds = windows.groupby(["condition", "mission"])[list(areas)].sum().rename(columns=areas)
    shares = seconds.div(seconds.sum(axis=1), axis=0).dropna().groupby("condition").mean()
    return shares.reset_index().melt("condition", var_name="area", value_name="share")
