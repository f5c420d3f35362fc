"""The rest before a mission, recorded and measured for its baseline."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.journal import Baseline
from cohelm_models.signals.baseline import RestMeter, resting_levels, resting_roles
from cohelm_models.signals.inputs import Input
from cohelm_models.signals.jumps import leaps_s
from cohelm_models.signals.rest_checks import doubts_about_rest
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task
from cohelm_service.missions.recorder import LINGER_S, Recorder

log = logging.getLogger(__name__)


class Rest:
    """A sensor that drops out, jumps its clock or returns as a new stream starts its rest again.

    In a task that reads no sensor against a baseline, a rest is only a timed pause.
    """

    def __init__(
        self, rest_id: str, participant: str | None, task: Task, recorder: Recorder
    ) -> None:
        self.id = rest_id
        self.participant = participant
        self.recorder = recorder
        self.is_over = False
        self._task = task
        self._roles = resting_roles(task)
        self._began_s = self._complete_since_s = math.inf
        self._lasted_s = 0.0
        self._sources: dict[str, Input] = {}
        self._meters: dict[str, RestMeter] = {}
        self._last_stamps_s: dict[str, float] = {}
        self._offsets_s: dict[str, float] = {}

    @property
    def progress(self) -> float:
        if not self._roles:
            return min(1.0, self._lasted_s / self._task.rest_s)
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
        return self._roles[0] if self._roles else self._task.clock_stream.name

    def advance(self, now_s: float) -> None:
        self.recorder.keep_up(now_s, self._offsets_s)
        self._began_s = min(self._began_s, now_s)
        self._lasted_s = now_s - self._began_s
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
        usual = [each.levels for each in earlier if each.usable]
        faults = [meter.fault for meter in self._meters.values() if meter.fault]
        for fault in faults:
            log.error(fault)
        return Baseline(
            id=self.id,
            participant=self.participant,
            taken_at=taken_at,
            levels=levels,
            usable=wanted <= set(levels),
            doubts=[*faults, *doubts_about_rest(self._task, measures, usual)],
        )

    def _start_again(self, source: Input) -> None:
        if source.device and source.role in self._roles:
            track = SensorTrack(self._task, source.device, source.description)
            self._meters[source.role] = RestMeter(self._task, track)
            self._last_stamps_s[source.role] = math.nan
