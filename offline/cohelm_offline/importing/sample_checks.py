"""What a whole recording shows of a sensor's stream, beyond what its header says."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.signals.devices import Device, ecg_by_label, gaze_by_labels, recognise
from cohelm_models.signals.meters import gaze_layout
from cohelm_models.task import Task
from cohelm_offline.importing.recording import TimedStream

_MOSTLY = 0.8
_MAX_RATE_ERROR = 0.02
_LONGEST_BURST_S = 1.0
_SAMPLES_LOOKED_AT = 20_000


def recognise_by_samples(stream: TimedStream, task: Task) -> tuple[TimedStream, Device] | None:
    """A way to read a stream that no device matches, where only one is possible."""
    description = stream.description
    if gaze := gaze_by_labels(description, units=[""]):
        # Fractions, degrees and millimetres all stay below the screen's width in millimetres.
        points = _gaze_points(stream, gaze, task)
        beyond = points[:, 0] * task.screen.width_px > task.screen.width_mm
        in_pixels = len(points) and beyond.mean() > 0.05 and _on_screen(points) > _MOSTLY
        return (stream, gaze) if in_pixels else None
    if not description.rate_hz and (rate_hz := _steady_rate_hz(stream.times_s)):
        description = replace(description, rate_hz=rate_hz)
    ecg = recognise(description) or ecg_by_label(description)
    return (replace(stream, description=description), ecg) if ecg else None


def doubts(stream: TimedStream, device: Device, task: Task) -> Iterator[str]:
    """Signs that the stream is not what it is being read as."""
    name = stream.description.name
    if device.sensor == "gaze":
        points = _gaze_points(stream, device, task)
        if not len(points):
            yield f"No sample of {name} is a valid place on the screen."
        elif (share := _on_screen(points)) < _MOSTLY:
            yield (
                f"{1 - share:.0%} of the gaze in {name} is off a screen of {task.screen.width_px} "
                f"x {task.screen.height_px} pixels. Check [screen] in the configuration."
            )
    elif device.signal == "ecg" or (device.is_own and stream.description.rate_hz):
        steps_s = np.diff(stream.times_s)
        steps_s = steps_s[steps_s < _LONGEST_BURST_S]
        if steps_s.sum() > 3 * task.window_s:
            rate_hz, declared_hz = 1 / steps_s.mean(), stream.description.rate_hz
            if abs(rate_hz / declared_hz - 1) > _MAX_RATE_ERROR:
                yield f"{name} declares {declared_hz:g} Hz, but holds {rate_hz:.1f} a second."


def _gaze_points(stream: TimedStream, device: Device, task: Task) -> Floats:
    """A spread of its valid samples, in fractions of the screen."""
    if device.obstacle(stream.description):
        return np.empty((0, 2))
    some = stream.values[:: 1 + len(stream.values) // _SAMPLES_LOOKED_AT].astype(float)
    points = gaze_layout(device, stream.description, task).points(some)
    return np.asarray(points[np.isfinite(points[:, 0])])


def _on_screen(points: Floats) -> float:
    return float(((points >= 0) & (points <= 1)).all(axis=1).mean())


def _steady_rate_hz(times_s: Floats) -> float | None:
    """The rate of a stream that declares none, if nearly all of its steps are alike."""
    steps_s = np.diff(times_s)
    if not len(steps_s) or (usual_s := np.median(steps_s)) <= 0:
        return None
    alike = np.abs(steps_s / usual_s - 1) < 0.5
    return round(float(1 / steps_s[alike].mean()), 3) if alike.mean() > 0.99 else None
