"""The meter that reads a device's stream.

Every meter takes samples by `push` and gives the measures of (start_s, end_s] by `measure`, on the
sensor's clock, NaN where unmeasured. Windows come in order. Their measures depend only on the
samples stamped up to their end, never on the chunks that those came in, so a replay is exact.
"""

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_models.signals.devices import Device, channel_at
from cohelm_models.signals.gaze_meters import FixationMeter, GazeLayout, GazeMeter, RawGazeMeter
from cohelm_models.signals.heart_meters import EcgMeter, HeartMeter, RrMeter
from cohelm_models.signals.own_meter import OwnMeter
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task


def open_meter(
    device: Device, description: StreamDescription, task: Task
) -> HeartMeter | GazeMeter | OwnMeter:
    """A meter for the stream, with its kernels loaded: the first window is as fast as the rest."""
    if obstacle := device.obstacle(description):
        way_out = "Label its channels, or declare it" if device.is_own else "Correct that device"
        raise CohelmError(
            f"The stream {description.name!r} cannot be read as {device.name}: {obstacle}. "
            f"{way_out} under [[devices]] in the configuration."
        )
    if device.is_own:
        columns = [channel_at(column, description) for column in device.channels]
        return OwnMeter(task, device.signal, description, columns)
    throwaway = _new_meter(device, description, task)
    stamps = np.arange(0, 3, 1 / (description.rate_hz if device.signal == "ecg" else 100))
    throwaway.push(stamps, np.outer(stamps, np.ones(description.channel_count)))
    throwaway.measure(0.0, 3.0)
    return _new_meter(device, description, task)


def gaze_layout(device: Device, stream: StreamDescription, task: Task) -> GazeLayout:
    in_pixels = device.unit == "pixels"
    return GazeLayout(
        channels=stream.channel_count,
        eyes=np.array(
            [[channel_at(axis, stream) for axis in eye] for eye in device.eyes], np.int64
        ),
        width=float(task.screen.width_px if in_pixels else 1),
        height=float(task.screen.height_px if in_pixels else 1),
        from_bottom=device.origin == "bottom-left",
        invalid=np.array(device.invalid, np.float64),
        confidence=None if device.confidence is None else channel_at(device.confidence, stream),
        min_confidence=device.min_confidence,
    )


def _new_meter(device: Device, stream: StreamDescription, task: Task) -> HeartMeter | GazeMeter:
    if device.signal == "ecg":
        return EcgMeter(channel_at(device.channel, stream), stream.rate_hz)
    if device.signal == "rr":
        return RrMeter(channel_at(device.channel, stream), device.scale_s, device.offset)

    layout = gaze_layout(device, stream, task)
    if device.duration is not None and device.scale_s is not None:
        return FixationMeter(task, layout, channel_at(device.duration, stream), device.scale_s)
    clock = None if device.clock is None else channel_at(device.clock, stream)
    return RawGazeMeter(task, layout, stream.rate_hz, clock)
