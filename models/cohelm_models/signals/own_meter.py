"""Running a lab's own meter, so that its replay is exact and its faults cost only a window."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.signals.registry import (
    METER_FAULTS,
    WindowMeter,
    check_measures,
    describe_failure,
    find_meter,
)
from cohelm_models.signals.samples import EDGE_TOLERANCE_S, Samples, as_table
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task

_SEAM_S = 0.05
"""Windows this close are adjacent, and only a new clock offset has moved the edge between them."""


class OwnMeter:
    """Hands the lab's code whole windows, so it cannot depend on chunks or see the future.

    Whenever that code fails or misses a window, its state is stale, and it is made afresh.
    """

    def __init__(
        self, task: Task, sensor: str, stream: StreamDescription, columns: Sequence[int]
    ) -> None:
        check_measures(task)
        self._sensor = sensor
        self._own = task.meters[sensor]
        if len(columns) != len(self._own.channels):
            raise CohelmError(
                f"The {sensor} meter reads {', '.join(self._own.channels)}, so the device of "
                f"{stream.name!r} needs {len(self._own.channels)} channels, not {len(columns)}."
            )
        self._kind = find_meter(task, sensor)
        self._columns = list(columns)
        units = dict(enumerate(stream.units))
        self._stream = replace(
            stream,
            channel_count=len(columns),
            labels=self._own.channels,
            units=tuple(units.get(column, "") for column in columns),
        )
        self._samples = Samples(len(columns))
        self._end_s = math.nan
        self.fault: str | None = None
        """How the lab's code failed in the last window, or in starting."""
        self._meter = self._start()

    def push(self, stamps: Floats, values: Floats) -> None:
        if len(stamps):
            table = as_table(stamps, values, max(self._columns) + 1)
            self._samples.add(stamps, table[:, self._columns])

    def measure(self, start_s: float, end_s: float) -> dict[str, float]:
        self.fault = None
        if abs(start_s - self._end_s) < _SEAM_S:
            start_s = self._end_s
        elif not math.isnan(self._end_s):
            self._meter = None
        self._end_s = end_s
        stamps, values = self._samples.take(start_s + EDGE_TOLERANCE_S, end_s + EDGE_TOLERANCE_S, 0)

        measures = dict.fromkeys(self._kind.measures, math.nan)
        if len(stamps) < self._own.min_coverage * self._stream.rate_hz * (end_s - start_s):
            self._meter = None
            return measures
        if self._meter is None:
            self._meter = self._start()
        # A silent irregular stream may be a lost one, so it gives no count of zero.
        if self._meter is not None and len(stamps):
            measures |= self._ask(self._meter, stamps.copy(), values.copy())
        return measures

    def _start(self) -> WindowMeter | None:
        try:
            return self._kind(self._stream, **self._own.options)  # type: ignore[call-arg]
        except METER_FAULTS as error:
            self._fail(f"could not start on {self._stream.name!r}: {describe_failure(error)}")
            return None

    def _ask(self, meter: WindowMeter, stamps: Floats, values: Floats) -> dict[str, float]:
        try:
            given = meter.measure(stamps, values)
            if not (nonsense := _nonsense_in(given, self._kind.measures)):
                return {name: _as_measure(value) for name, value in given.items()}
            self._fail(nonsense)
        except METER_FAULTS as error:
            self._fail(f"raised {describe_failure(error)}")
        return {}

    def _fail(self, how: str) -> None:
        self.fault = f"The {self._sensor} meter, {self._own.id}, {how}."
        self._meter = None


def _nonsense_in(given: object, measures: Sequence[str]) -> str | None:
    if not isinstance(given, Mapping):
        return f"returned {type(given).__name__}, not a dict of its measures"
    for name, value in given.items():
        if name not in measures:
            return f"returned {name!r}, which is none of its measures: {', '.join(measures)}"
        if not (value is None or isinstance(value, Real | np.bool_)):
            return f"returned {type(value).__name__} as {name}, not one number"
    return None


def _as_measure(value: float | None) -> float:
    """The logarithm of a flat channel's power is infinite, and no more a measurement than NaN."""
    return float(value) if value is not None and math.isfinite(value) else math.nan
