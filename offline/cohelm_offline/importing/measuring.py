"""What any recording yields: its windows' measures and its fixations, by the live loop's meters."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.signals.own_meter import OwnMeter
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_offline.importing.clocks import LONGEST_PAUSE_S
from cohelm_offline.importing.events import FIXATION_COLUMNS, filled_meter, fixations_in
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.missions import RecordedMission, cut_missions
from cohelm_offline.importing.reading import describe_meter_faults, describe_reading, read_recording
from cohelm_offline.importing.recording import Recording, TimedStream
from cohelm_offline.importing.rests import marks_rests
from cohelm_offline.importing.roles import StreamInRole, StreamRoles, assign_roles

_ALWAYS_LISTED = ("start_s", "end_s", "hr_bpm", "rmssd_ms", "sdnn_ms")
_ROUNDING_S = 0.001


@dataclass(frozen=True)
class StreamUse:
    name: str
    role: str
    read_as: str


@dataclass(frozen=True, eq=False)
class Measured:
    """Times are seconds from the file's first sample, and NaN is unmeasured."""

    windows: pd.DataFrame
    """`start_s`, `end_s` and the sensors' measures. In a mission, also `mission`, `window`, the
    settings and the task's features."""
    fixations: pd.DataFrame
    """`start_s`, `end_s`, and `x` and `y` in fractions of the screen from its top left corner."""
    used: list[StreamUse]
    left_out: list[tuple[StreamDescription, str]]
    """With the reason."""
    simulated: bool
    notes: tuple[str, ...]
    task: Task
    """The recording's own, or else the lab's."""


def measure_recording(path: Path | str, lab: Lab | None = None) -> Measured:
    """Windows follow the game's clock, or else start at the file's first sample."""
    recording = read_recording(path)
    assigned = assign_roles(recording, lab or Lab())
    missions = [mission for mission in cut_missions(recording, assigned) if mission.windows]
    notes = list(describe_reading(recording, assigned, missions))
    windows = _mission_windows(missions) if missions else _plain_windows(recording, assigned, notes)
    windows = windows.reindex(columns=list(dict.fromkeys((*_ALWAYS_LISTED, *windows))))
    fixations = _fixations(recording, assigned)
    for table in (windows, fixations):
        table[["start_s", "end_s"]] = (table[["start_s", "end_s"]] - recording.origin_s).round(6)
    fixations["start_s"] = fixations["start_s"].clip(lower=0)

    markers = marks_rests(recording) if missions and not recording.started else set()
    used = [_use_of(part) for part in assigned.parts]
    used += [StreamUse(name, "markers", "the start and end of rests") for name in sorted(markers)]
    return Measured(
        windows,
        fixations,
        list(dict.fromkeys(used)),
        [(stream, reason) for stream, reason in assigned.left_out if stream.name not in markers],
        recording.simulated,
        tuple(notes),
        assigned.task,
    )


def _use_of(part: StreamInRole) -> StreamUse:
    name = part.stream.description.name
    if part.device:
        return StreamUse(name, part.role, part.device.name)
    return StreamUse(name, "game", "one message a tick")


def _mission_windows(missions: list[RecordedMission]) -> pd.DataFrame:
    return pd.DataFrame(
        {"start_s": window.start_s, "end_s": window.end_s, **window.measures}
        | {"mission": mission.name, "window": window.index, **applied, **window.features}
        for mission in missions
        for window, applied in zip(mission.windows, mission.applied, strict=True)
    )


def _plain_windows(recording: Recording, assigned: StreamRoles, notes: list[str]) -> pd.DataFrame:
    """The failures of a lab's own meters are added to `notes`."""
    streams = [stream.timed for stream in recording.streams.values() if len(stream.timed.times_s)]
    ends_s = [stream.times_s.max() + stream.period_s for stream in streams]
    ends_s += [part.stream.times_s.max() + _usual_step_s(part.stream) for part in assigned.parts]
    window_s = assigned.task.window_s
    starts_s = _window_starts_s(streams, recording.origin_s, window_s)
    whole = starts_s + window_s <= max(ends_s, default=0.0) + _ROUNDING_S
    meters = [filled_meter(part, assigned.task) for part in assigned.parts if part.device]
    rows, faults = [], []
    for start_s in starts_s[whole].tolist():
        rows.append(row := {"start_s": start_s, "end_s": start_s + window_s})
        for meter in meters:
            row |= meter.measure(start_s, start_s + window_s)
            if isinstance(meter, OwnMeter) and meter.fault:
                faults.append(meter.fault)
    notes += describe_meter_faults(faults)
    return pd.DataFrame(rows, dtype=float)


def _fixations(recording: Recording, assigned: StreamRoles) -> pd.DataFrame:
    """All of them, between missions and after the last whole window too."""
    task, origin_s = assigned.task, recording.origin_s
    found = [
        fixations_in(part, task, _window_starts_s([part.stream], origin_s, task.window_s))
        for part in assigned.playing("gaze")
    ]
    none = pd.DataFrame(columns=FIXATION_COLUMNS, dtype=float)
    return pd.concat(found, ignore_index=True) if found else none


def _window_starts_s(streams: list[TimedStream], origin_s: float, window_s: float) -> Floats:
    """Every window up to the last sample, except in silences that only unrelated clocks explain."""
    if not streams:
        return np.empty(0)
    times_s = np.concatenate([stream.times_s for stream in streams])
    occupied = np.unique(np.maximum(times_s - origin_s, 0) // window_s)
    stretches = np.split(
        occupied, np.flatnonzero(np.diff(occupied) > LONGEST_PAUSE_S / window_s) + 1
    )
    indices: Floats = np.concatenate([np.arange(each[0], each[-1] + 1) for each in stretches])
    return origin_s + window_s * indices


def _usual_step_s(stream: TimedStream) -> float:
    """How long a sensor's last sample stands for, whatever rate it declares."""
    return float(np.median(np.diff(stream.times_s))) if len(stream.times_s) > 1 else 0.0
