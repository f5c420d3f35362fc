"""The fixations and beats in a recorded stream, found by the meters that ran live."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohelm_models.signals.devices import open_meter
from cohelm_models.signals.gaze_meters import GazeMeter
from cohelm_models.signals.heart_meters import HeartMeter
from cohelm_models.task import Task
from cohelm_offline.importing.roles import StreamInRole


def fixations_in(part: StreamInRole, task: Task, start_s: float, end_s: float) -> pd.DataFrame:
    """`start_s`, `end_s`, and `x` and `y` in fractions of the screen from its top left corner."""
    found = [
        np.column_stack((last.start_s, last.end_s, last.x, last.y))
        for meter in _by_window(part, task, start_s, end_s)
        if isinstance(meter, GazeMeter) and (last := meter.last_fixations)
    ]
    table = np.concatenate([np.empty((0, 4)), *found])
    frame = pd.DataFrame(table, columns=["start_s", "end_s", "x", "y"])
    return frame.drop_duplicates("start_s", keep="last", ignore_index=True)


def beats_in(part: StreamInRole, task: Task, start_s: float, end_s: float) -> pd.DataFrame:
    """The time of each beat, `end_s`; the interval before it, `rr_s`; and if that is `normal`."""
    found = [
        np.column_stack((last.end_s, last.rr_s, last.normal))
        for meter in _by_window(part, task, start_s, end_s)
        if isinstance(meter, HeartMeter) and (last := meter.last_intervals)
    ]
    table = np.concatenate([np.empty((0, 3)), *found])
    return pd.DataFrame(table, columns=["end_s", "rr_s", "normal"])


def _by_window(part: StreamInRole, task: Task, start_s: float, end_s: float) -> Iterator[object]:
    """The meter, each time that it has measured a window."""
    assert part.device
    meter = open_meter(part.device, part.stream.description, task)
    meter.push(part.stream.times_s, part.stream.values.astype(float))
    for opens_s in np.arange(start_s, end_s - 0.01 * task.window_s, task.window_s).tolist():
        meter.measure(opens_s, opens_s + task.window_s)
        yield meter
