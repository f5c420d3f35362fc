"""The rest before a mission, recorded and measured for its baseline."""

from typing import Any

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.baseline import RestMeter
from cohelm_models.signals.inputs import Input
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task
from cohelm_service.missions.recorder import Recorder


def resting_roles(task: Task) -> list[str]:
    """The sensors that the task reads against a baseline."""
    return list(dict.fromkeys(f.source for f in task.features.values() if f.minus_rest))


class Rest:
    def __init__(
        self, rest_id: str, participant: str | None, task: Task, recorder: Recorder
    ) -> None:
        self.id = rest_id
        self.participant = participant
        self.recorder = recorder
        self._task = task
        self._meters: dict[str, RestMeter] = {}
        self._offsets_s: dict[str, float] = {}

    @property
    def progress(self) -> float:
        return min((meter.progress for meter in self._meters.values()), default=0.0)

    def attach(self, source: Input, header_xml: str) -> None:
        """A sensor that returns as a new stream starts its rest again."""
        self.recorder.attach(source.role, header_xml)
        if source.device and source.role in resting_roles(self._task):
            track = SensorTrack(self._task, source.device, source.description)
            self._meters[source.role] = RestMeter(self._task, track)

    def push(self, role: str, stamps: Floats, values: NDArray[Any], offset_s: float) -> None:
        self.recorder.push(role, stamps, values)
        self._offsets_s[role] = offset_s
        if role in self._meters:
            self._meters[role].push(stamps, values)

    def awaited_role(self) -> str:
        return resting_roles(self._task)[0]

    def advance(self, now_s: float) -> None:
        self.recorder.keep_up(now_s, self._offsets_s)

    def levels(self) -> dict[str, float]:
        return {name: level for m in self._meters.values() for name, level in m.levels().items()}
