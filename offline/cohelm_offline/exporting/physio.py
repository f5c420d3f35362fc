"""A rest's or a mission's sensors as BIDS physio files, with their beats and fixations."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.signals.devices import Device, channel_at
from cohelm_models.signals.meters import gaze_layout
from cohelm_models.task import Task
from cohelm_offline.exporting.sampling import grid_of
from cohelm_offline.exporting.writing import write_json, write_samples, write_tsv
from cohelm_offline.importing.events import beats_in, fixations_in, starts_between
from cohelm_offline.importing.roles import StreamInRole

_EYE = {
    "PhysioType": "eyetrack",
    "RecordedEye": "cyclopean",
    "SampleCoordinateSystem": "gaze-on-screen",
}
_TIME_DECIMALS, _PIXEL_DECIMALS = 6, 2


class _Column(NamedTuple):
    values: Floats
    decimals: int
    description: str
    unit: str = ""


@dataclass(frozen=True)
class Place:
    """Where one run's files go."""

    raw: Path
    derived: Path
    """For beats and fixations that a device sent in place of a signal."""
    name: str
    task: Task
    zero_s: float
    """On the recorder's clock."""


def write_sensors(parts: Sequence[StreamInRole], place: Place) -> None:
    seen: Counter[str] = Counter()
    for part in parts:
        if not (device := part.device):
            continue
        label = "eye" if part.role == "gaze" else "".join(filter(str.isalnum, part.role))
        seen[label] += 1
        number = seen[label] if label == "eye" or seen[label] > 1 else ""
        name, stream = f"{place.name}_recording-{label}{number}", part.stream
        is_regular = device.signal == "gaze" or (
            stream.description.rate_hz and device.signal not in ("rr", "fixations")
        )
        grid = grid_of(stream.times_s, stream.description.rate_hz) if is_regular else None
        events = _events(part, place)
        if grid is None:
            if events:
                frame = pd.DataFrame({title: each.values for title, each in events.items()})
                write_tsv(frame, place.derived / f"{name}_events.tsv")
                write_json(_described(events), place.derived / f"{name}_events.json")
            continue
        columns = _columns(part, device, place.task)
        table = grid.filled(np.column_stack([each.values for each in columns.values()]))
        times = _Column(grid.times_s - place.zero_s, _TIME_DECIMALS, "From the run's start", "s")
        sidecar = {
            "SamplingFrequency": round(grid.rate_hz, 5),
            "StartTime": round(grid.start_s - place.zero_s, _TIME_DECIMALS),
            "ManufacturersModelName": device.name,
        } | (_EYE if device.signal == "gaze" else {"PhysioType": "generic"})
        table = np.column_stack((times.values, table))
        _write(place.raw / f"{name}_physio", table, {"timestamp": times, **columns}, sidecar)
        if events:
            table = np.column_stack([each.values for each in events.values()])
            kind = "Fixations" if part.role == "gaze" else "Heartbeats"
            about = {"Description": f"{kind}, as cohelm finds them", "OnsetSource": "timestamp"}
            _write(place.raw / f"{name}_physioevents", table, events, about)


def _write(stem: Path, table: Floats, columns: dict[str, _Column], about: dict[str, Any]) -> None:
    write_samples(table, [each.decimals for each in columns.values()], stem.with_suffix(".tsv.gz"))
    write_json(about | {"Columns": list(columns)} | _described(columns), stem.with_suffix(".json"))


def _described(columns: dict[str, _Column]) -> dict[str, Any]:
    return {
        name: {"Description": each.description} | ({"Units": each.unit} if each.unit else {})
        for name, each in columns.items()
    }


def _columns(part: StreamInRole, device: Device, task: Task) -> dict[str, _Column]:
    """What cohelm read, under the names that BIDS gives it, then the stream's other channels."""
    description, values = part.stream.description, part.stream.values.astype(float)
    labels, units = dict(enumerate(description.labels)), dict(enumerate(description.units))
    digits = 7 if description.channel_format == "float32" else 12
    channels = {
        f"channel{at}": _Column(
            column, _decimals(column, digits), labels.get(at) or "Unlabelled", units.get(at, "")
        )
        for at, column in enumerate(values.T)
    }
    if device.signal == "ecg":
        at = channel_at(device.channel, description)
        return {"cardiac": channels.pop(f"channel{at}"), **channels}
    if device.signal != "gaze":
        return channels
    x, y = gaze_layout(device, description, task).points(values).T
    return _on_screen(x, y, task) | (channels if len(channels) > 2 else {})


def _events(part: StreamInRole, place: Place) -> dict[str, _Column]:
    """Empty if there are none. Windows line up with the mission's, as they did live."""
    task, times_s = place.task, part.stream.times_s
    before = math.floor((times_s[0] + part.stream.period_s - place.zero_s) / task.window_s)
    starts_s = starts_between(place.zero_s + before * task.window_s, times_s[-1], task)

    def seconds(values: "pd.Series[float]", description: str) -> _Column:
        return _Column(np.asarray(values, np.float64), _TIME_DECIMALS, description, "s")

    if part.role == "heart" and len(found := beats_in(part, task, starts_s)):
        return {
            "onset": seconds(found["end_s"] - place.zero_s, "The beat's time"),
            "interval": seconds(found["rr_s"], "Since the beat before"),
            "normal": _Column(found["normal"].to_numpy(), 0, "1 if the interval was used, else 0"),
        }
    if part.role == "gaze" and len(found := fixations_in(part, task, starts_s)):
        return {
            "onset": seconds(found["start_s"] - place.zero_s, "The fixation's start"),
            "duration": seconds(found["end_s"] - found["start_s"], "Its length"),
        } | _on_screen(found["x"].to_numpy(), found["y"].to_numpy(), task)
    return {}


def _on_screen(x: Floats, y: Floats, task: Task) -> dict[str, _Column]:
    mean = "the mean of the valid eyes"
    return {
        f"{axis}_coordinate": _Column(pixels, _PIXEL_DECIMALS, f"From the {edge}: {mean}", "pixel")
        for axis, pixels, edge in (
            ("x", x * task.screen.width_px, "left"),
            ("y", y * task.screen.height_px, "top"),
        )
    }


def _decimals(column: Floats, digits: int) -> int:
    """Enough to keep that many digits of a usual value, whatever the channel's unit."""
    sizes = np.abs(column[:: max(1, len(column) // 1000)])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    usual = float(np.quantile(sizes, 0.9)) if len(sizes) else 1.0
    return min(18, max(0, digits - 1 - math.floor(math.log10(usual))))
