"""The rest before a mission, recorded and measured for its baseline."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.baseline import RestMeter, resting_levels
from cohelm_models.signals.inputs import Input
from cohelm_models.signals.jumps import leaps_s
from cohelm_models.signals.rest_checks import doubts_about_rest
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task
from cohelm_service.missions.recorder import LINGER_S, Recorder
from cohelm_service.missions.store import Baseline


def resting_roles(task: Task) -> list[str]:
    """The sensors that the task reads against a baseline."""
    return list(dict.fromkeys(f.source for f in task.features.values() if f.minus_rest))


class Rest:
    """A sensor that drops out, jumps its clock or returns as a new stream starts its rest again."""

    def __init__(
        self, rest_id: str, participant: str | None, task: Task, recorder: Recorder
    ) -> None:
        self.id = rest_id
        self.participant = participant
        self.recorder = recorder
        self.is_over = False
        self._task = task
        self._complete_since_s = math.inf
        self._sources: dict[str, Input] = {}
        self._meters: dict[str, RestMeter] = {}
        self._last_stamps_s: dict[str, float] = {}
        self._offsets_s: dict[str, float] = {}

    @property
    def progress(self) -> float:
        return min((meter.progress for meter in self._meters.values()), default=0.0)

    def attach(self, source: Input, header_xml: str) -> None:
        self.recorder.attach(source.role, header_xml)
        self._sources[source.role] = source
        self._start_again(source)

    def push(self, role: str, stamps: Floats, values: NDArray[Any], offset_s: float) -> None:
        self.recorder.push(role, stamps, values)
        self._offsets_s[role] = offset_s
        if role not in self._meters or self.progress == 1:
            return
        if leaps_s(self._last_stamps_s[role], stamps):
            self._start_again(self._sources[role])
        else:
            self._last_stamps_s[role] = stamps[-1]
            self._meters[role].push(stamps, values)

    def awaited_role(self) -> str:
        return resting_roles(self._task)[0]

    def advance(self, now_s: float) -> None:
        self.recorder.keep_up(now_s, self._offsets_s)
        self._complete_since_s = (
            min(self._complete_since_s, now_s) if self.progress == 1 else math.inf
        )
        self.is_over = now_s - self._complete_since_s >= LINGER_S

    def baseline(self, taken_at: str, earlier: Sequence[Baseline]) -> Baseline:
        measures = {
            name: values
            for meter in self._meters.values()
            for name, values in meter.measures().items()
        }
        levels = resting_levels(self._task, measures)
        wanted = {feature.of for feature in self._task.features.values() if feature.minus_rest}
        return Baseline(
            id=self.id,
            participant=self.participant,
            taken_at=taken_at,
            levels=levels,
            usable=wanted <= set(levels),
            doubts=doubts_about_rest(
                self._task, measures, [each.levels for each in earlier if each.usable]
            ),
        )

    def _start_again(self, source: Input) -> None:
        if source.device and source.role in resting_roles(self._task):
            track = SensorTrack(self._task, source.device, source.description)
            self._meters[source.role] = RestMeter(self._task, track)
            self._last_stamps_s[source.role] = math.nan
