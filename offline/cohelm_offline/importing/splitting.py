"""Finding the missions of a file that may hold a whole study."""

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.signals.cutter import GRACE_S
from cohelm_models.signals.heart_meters import CONTEXT_S
from cohelm_models.task import Task
from cohelm_offline.importing.recording import TimedStream
from cohelm_offline.importing.rests import Span


def game_times_s(clock: TimedStream, task: Task) -> Floats:
    """How far into its mission each message is; NaN if it names no moment of one."""
    column = task.clock_stream.channels.index(task.channels[task.clock.channel])
    elapsed_s = np.array(
        [task.clock.elapsed_s(value) for value in clock.values[:, column].tolist()]
    )
    possible = (elapsed_s >= 0) & (elapsed_s <= task.horizon * task.window_s)
    return np.where(possible, elapsed_s.round(3), np.nan)


def split_missions(clock: TimedStream, task: Task) -> list[TimedStream]:
    """The messages of each mission, without repeats and latecomers."""
    return [
        TimedStream(clock.description, clock.times_s[rows], clock.values[rows])
        for rows in _mission_rows(clock.times_s, game_times_s(clock, task), task.window_s)
    ]


def share_of_mission(stream: TimedStream, task: Task, span: Span) -> TimedStream:
    """What belongs to the mission whose messages have that span, with what its meters look at."""
    if any(stream.description.name == each.name for each in task.streams):
        return stream.during(
            span.start_s - task.clock.tick_s / 2, span.end_s + task.clock.tick_s / 2
        )
    return stream.during(span.start_s - task.window_s - CONTEXT_S, span.end_s + 2 * GRACE_S)


def _mission_rows(times_s: Floats, elapsed_s: Floats, window_s: float) -> list[Ints]:
    missions: list[list[int]] = []
    for row in np.flatnonzero(np.isfinite(elapsed_s)).tolist():
        if not missions:
            missions.append([row])
            continue
        last = missions[-1][-1]
        back_s = elapsed_s[last] - elapsed_s[row]
        is_at_start = elapsed_s[row] <= window_s
        if back_s < 0:
            missions[-1].append(row)
        elif back_s > window_s or (
            is_at_start and (back_s > 0 or times_s[row] - times_s[last] > window_s)
        ):
            missions.append([row])
    return [np.array(rows) for rows in missions if len(rows) > 1]
