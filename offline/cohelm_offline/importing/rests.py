"""The rests that a recording marks, and the baselines that they give."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from cohelm_models.signals.baseline import RestMeter, resting_roles
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task
from cohelm_offline.importing.recording import Recording
from cohelm_offline.importing.roles import StreamRoles

REST_BEGINS, REST_ENDS = "restBegin", "restEnd"
MARKER_JITTER_S = 1.0


class Span(NamedTuple):
    start_s: float
    end_s: float


def marks_rests(recording: Recording) -> set[str]:
    """The names of the streams that do."""
    return {name for _, _, name in _rest_markers(recording)}


def rest_before(recording: Recording, task: Task, time_s: float) -> Span | None:
    """The last rest that was over by then, of at least half the task's length."""
    rest, began_s = None, None
    for marked_s, word, _ in sorted(_rest_markers(recording)):
        if word == REST_BEGINS:
            began_s = marked_s
        elif began_s is not None:
            if marked_s <= time_s and marked_s - began_s >= task.rest_s / 2:
                rest = Span(began_s, marked_s)
            began_s = None
    return rest


def measure_rest(assigned: StreamRoles, rest: Span) -> dict[str, float]:
    """The resting levels, over as many whole windows as the rest lasted."""
    window_s = assigned.task.window_s
    windows = max(1, math.floor((rest.end_s - rest.start_s + MARKER_JITTER_S) / window_s))
    task = assigned.task.model_copy(update={"rest_s": windows * window_s})
    levels: dict[str, float] = {}
    for part in assigned.parts:
        stream = part.stream.during(rest.start_s, rest.end_s + window_s)
        # The meter starts with its first sample: a late sensor would take it beyond the rest.
        in_time = len(stream.times_s) and stream.times_s[0] < rest.start_s + window_s / 2
        if part.device and part.role in resting_roles(task) and in_time:
            meter = RestMeter(task, SensorTrack(task, part.device, stream.description))
            meter.push(stream.times_s, stream.values)
            if meter.progress >= 0.5:
                levels |= meter.levels()
    return levels


def _rest_markers(recording: Recording) -> Iterable[tuple[float, str, str]]:
    """Time, word and stream. The game sends words with no delimiter, so two can share a marker."""
    return [
        (time_s, word, stream.description.name)
        for stream in (each.timed for each in recording.streams.values())
        if stream.description.channel_format == "string"
        for time_s, text in zip(stream.times_s.tolist(), stream.values[:, 0], strict=True)
        for word in (REST_BEGINS, REST_ENDS)
        if word in text
    ]
