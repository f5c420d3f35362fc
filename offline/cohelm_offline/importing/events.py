"""The fixations and beats in a recorded stream, found by the meters that run live."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.signals.gaze_meters import GazeMeter
from cohelm_models.signals.heart_meters import HeartMeter
from cohelm_models.signals.meters import open_meter
from cohelm_models.signals.own_meter import OwnMeter
from cohelm_models.task import Task
from cohelm_offline.importing.roles import StreamInRole

FIXATION_COLUMNS = ["start_s", "end_s", "x", "y"]
"""`x` and `y` are fractions of the screen, from its top left corner."""


def starts_between(start_s: float, end_s: float, task: Task) -> Floats:
    """Of the windows that cover that span."""
    return np.arange(start_s, end_s - 0.01 * task.window_s, task.window_s, dtype=np.float64)


def fixations_in(part: StreamInRole, task: Task, starts_s: Floats) -> pd.DataFrame:
    """Those of the windows that start at `starts_s`, each once."""
    found = [
        np.column_stack((last.start_s, last.end_s, last.x, last.y))
        for meter in _by_window(part, task, starts_s)
        if isinstance(meter, GazeMeter) and (last := meter.last_fixations)
    ]
    frame = pd.DataFrame(np.concatenate([np.empty((0, 4)), *found]), columns=FIXATION_COLUMNS)
    return frame.drop_duplicates("start_s", keep="last", ignore_index=True)


def beats_in(part: StreamInRole, task: Task, starts_s: Floats) -> pd.DataFrame:
    """The time of each beat, `end_s`; the interval before it, `rr_s`; and if that is `normal`."""
    found = [
        np.column_stack((last.end_s, last.rr_s, last.normal))
        for meter in _by_window(part, task, starts_s)
        if isinstance(meter, HeartMeter) and (last := meter.last_intervals)
    ]
    table = np.concatenate([np.empty((0, 3)), *found])
    return pd.DataFrame(table, columns=["end_s", "rr_s", "normal"])


def filled_meter(part: StreamInRole, task: Task) -> HeartMeter | GazeMeter | OwnMeter:
    """A sensor's meter, with all of its samples."""
    assert part.device
    meter = open_meter(part.device, part.stream.description, task)
    meter.push(part.stream.times_s, part.stream.values.astype(float))
    return meter


def _by_window(part: StreamInRole, task: Task, starts_s: Floats) -> Iterator[object]:
    """The meter, each time that it has measured a window."""
    meter = filled_meter(part, task)
    for start_s in starts_s.tolist():
        meter.measure(start_s, start_s + task.window_s)
        yield meter
