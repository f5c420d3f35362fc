"""A sensor's last seconds, measured by the meter that a mission would use."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.journal import nan_as_none
from cohelm_models.signals.devices import Device, channel_at
from cohelm_models.signals.gaze_meters import GazeMeter
from cohelm_models.signals.heart_meters import HeartMeter
from cohelm_models.signals.meters import gaze_layout
from cohelm_models.signals.stamps import spread_bursts
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task
from cohelm_service.checking.excerpt import SPAN_S, Excerpt
from cohelm_service.checking.findings import AreaView, Beat, GazeView, HeartView

_TRACE_POINTS = 1000
_TRAIL_S = 3.0
_TRAIL_POINTS = 150


@dataclass(frozen=True)
class Signal:
    """Of an excerpt that covers some time."""

    task: Task
    device: Device
    excerpt: Excerpt

    @cached_property
    def _measured(self) -> tuple[SensorTrack, dict[str, float | None]]:
        excerpt = self.excerpt
        track = SensorTrack(self.task, self.device, excerpt.source.description)
        track.push(excerpt.stamps, excerpt.values)
        return track, nan_as_none(track.meter.measure(excerpt.end_s - SPAN_S, excerpt.end_s))

    @property
    def fault(self) -> str | None:
        """How a lab's own meter failed on it."""
        return self._measured[0].fault

    @property
    def is_usable(self) -> bool:
        """Whether a window like this would give the task all that it reads from the sensor."""
        measures, role = self._measured[1], self.excerpt.source.role
        wanted = (feature.of for feature in self.task.features.values() if feature.source == role)
        return all(measures.get(name) is not None for name in wanted)

    @cached_property
    def view(self) -> HeartView | GazeView | None:
        """None for a sensor of a lab's own kind."""
        track, measures = self._measured
        meter = track.meter
        if isinstance(meter, HeartMeter):
            return self._heart(meter, measures)
        return self._gaze(measures) if isinstance(meter, GazeMeter) else None

    def _heart(self, meter: HeartMeter, measures: dict[str, float | None]) -> HeartView:
        found = meter.last_intervals
        beats = zip(
            found.end_s - self.excerpt.end_s, found.rr_s, found.normal.tolist(), strict=True
        )
        times_s, ecg = self._trace() if self.device.signal == "ecg" else (np.empty(0),) * 2
        return HeartView(
            span_s=SPAN_S,
            times_s=times_s.round(3).tolist(),
            ecg=[value if math.isfinite(value) else None for value in ecg.tolist()],
            beats=[Beat(time_s=at_s, rr_ms=1000 * rr_s, accepted=ok) for at_s, rr_s, ok in beats],
            rejected_share=1 - found.normal.mean() if len(found.normal) else None,
            hr_bpm=measures["hr_bpm"],
        )

    def _trace(self) -> tuple[Floats, Floats]:
        excerpt = self.excerpt
        stream = excerpt.source.description
        column = channel_at(self.device.channel, stream)
        times_s = spread_bursts(excerpt.stamps, stream.rate_hz)[0] - excerpt.end_s
        shown = times_s > -SPAN_S
        ecg = excerpt.values[shown, column].astype(float)
        kept = extremes(ecg, _TRACE_POINTS)
        return times_s[shown][kept], ecg[kept]

    def _gaze(self, measures: dict[str, float | None]) -> GazeView:
        excerpt, screen = self.excerpt, self.task.screen
        layout = gaze_layout(self.device, excerpt.source.description, self.task)
        points = layout.points(
            excerpt.values[excerpt.stamps > excerpt.end_s - _TRAIL_S].astype(float)
        )
        points = points[np.isfinite(points).all(axis=1)]
        every = max(1, math.ceil(len(points) / _TRAIL_POINTS))
        dwells_s = {name: measures[f"{name}_dwell_s"] for name in self.task.areas}
        shares = {name: dwell_s and dwell_s / SPAN_S for name, dwell_s in dwells_s.items()}
        return GazeView(
            span_s=SPAN_S,
            aspect=screen.width_px / screen.height_px,
            points=points[::-every][::-1].round(4).tolist(),
            areas=[
                AreaView(name=name, x=area.x, y=area.y, share=shares[name])
                for name, area in self.task.areas.items()
            ],
            valid_share=measures["gaze_quality"] or 0.0,
        )


def extremes(values: Floats, most: int) -> Ints:
    """At most so many places, in order, among them the top and the bottom of every spike."""
    width = math.ceil(len(values) / (most // 2))
    bins = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
    starts = width * np.arange(len(bins))
    return np.union1d(starts + bins.argmin(axis=1), starts + bins.argmax(axis=1))
