"""A recording, played again as if it were live."""

import math
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import QUIT, Task
from cohelm_offline.importing.missions import cut_mission
from cohelm_offline.importing.recording import RecordedStream, Recording
from cohelm_service.game.host import slice_length_s
from cohelm_service.game.source import Broadcast, Chunks

_LAST_SAMPLES_LEAVE_S = 0.5


class _Tape:
    """A recording's streams on one clock, read in order from `start_s`."""

    def __init__(self, streams: Sequence[RecordedStream | None], start_s: float) -> None:
        corrected = [s.stamps + s.offset_s if s else np.empty(0) for s in streams]
        origin_s = min(
            (stamps[0] - _period_s(s) for s, stamps in zip(streams, corrected, strict=True) if s),
            default=0.0,
        )
        self._stamps = [stamps - origin_s + start_s for stamps in corrected]
        # A stamp that jumps back is sent straight after its predecessor, as it was live.
        self._due_s = [np.maximum.accumulate(stamps) for stamps in self._stamps]
        self._values = [stream.values if stream else np.empty(0) for stream in streams]
        self.positions = [0] * len(streams)

    def is_over(self, stream: int) -> bool:
        return self.positions[stream] == len(self._stamps[stream])

    def read_until(self, time_s: float) -> Chunks:
        before = self.positions
        self.positions = [int(due.searchsorted(time_s + 1e-7, "right")) for due in self._due_s]
        parts = zip(self._stamps, self._values, before, self.positions, strict=True)
        return [(stamps[start:stop], values[start:stop]) for stamps, values, start, stop in parts]


def _period_s(stream: RecordedStream) -> float:
    return 1 / stream.description.rate_hz if stream.description.rate_hz else 0.0


class Playback:
    """It cannot obey a command, so it answers each with what the recording did instead."""

    def __init__(self, recording: Recording, task: Task, rest: Recording | None = None) -> None:
        self.name = f"playback of {recording.path.name}"[:100]
        self._task = task
        clock = task.clock_stream
        self._recorded = sorted(
            _joined(recording),
            key=lambda stream: stream.description.name == clock.name,
        )
        if not self._recorded:
            raise CohelmError(f"{recording.path} holds no samples.")
        run = secrets.token_hex(4)
        descriptions = [stream.description for stream in self._recorded]
        self.streams: Sequence[StreamDescription] = [
            replace(description, source_id=f"{description.source_id}-played-{run}-{at}")
            for at, description in enumerate(descriptions)
        ]
        resting = {s.description.name: s for s in _joined(rest)} if rest else {}
        self._rest = [resting.get(description.name) for description in descriptions]
        if rest and not any(self._rest):
            raise CohelmError(f"{rest.path} has none of the streams of {recording.path}.")
        self.has_game = descriptions[-1].name == clock.name
        self._mission = cut_mission(recording) if self.has_game else None
        self._clock_column = clock.channels.index(task.channels[task.clock.channel])
        self._time_s = 0.0
        self._tape = _Tape([None] * len(descriptions), 0.0)

    @property
    def elapsed_s(self) -> float:
        if not (self.has_game and (played := self._tape.positions[-1])):
            return 0.0
        reading = self._recorded[-1].values[played - 1, self._clock_column]
        return self._task.clock.elapsed_s(float(reading))

    @property
    def score(self) -> float:
        windows = self._mission.windows if self._mission else []
        return float(np.nansum([window.features[self._task.reward] for window in windows]))

    @property
    def end(self) -> str | None:
        if self._mission:
            return self._mission.end if self._tape.is_over(-1) else None
        return QUIT if all(map(self._tape.is_over, range(len(self.streams)))) else None

    def start_rest(self) -> None:
        self._tape = _Tape(self._rest, self._time_s)

    def rest(self, seconds: float) -> Chunks:
        self._time_s = round(self._time_s + seconds, 3)
        return self._tape.read_until(self._time_s)

    def start_mission(self) -> None:
        self._time_s = math.ceil(self._time_s)
        self._tape = _Tape(self._recorded, self._time_s)

    def play(self, seconds: float, settings: Mapping[str, str]) -> Chunks:
        return self.rest(seconds)

    def applied(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        if not (self._mission and self._mission.windows):
            return {}
        at = int(self.elapsed_s // self._task.window_s) - self._mission.windows[0].index
        return self._mission.applied[min(max(at, 0), len(self._mission.applied) - 1)]


def _joined(recording: Recording) -> list[RecordedStream]:
    """A stream that was lost and found again was recorded as two, and is played as one."""
    groups: dict[object, list[RecordedStream]] = {}
    for stream in recording.streams.values():
        groups.setdefault(replace(stream.description, source_id=""), []).append(stream)
    streams = []
    for group in groups.values():
        parts = [part for part in group if len(part.stamps)]
        stamps = [part.stamps + part.offset_s for part in parts]
        if len(parts) > 1 and all(a[-1] < b[0] for a, b in pairwise(stamps)):
            values = np.concatenate([part.values for part in parts])
            parts = [RecordedStream(parts[0].description, np.concatenate(stamps), values)]
        streams += parts
    return streams


def play_through(playback: Playback, task: Task, speed: float) -> None:
    """Publish the whole recording at a steady pace, whether or not anyone answers."""
    broadcast = Broadcast(playback.streams, task)
    broadcast.wait_for_readers()
    playback.start_mission()
    seconds = slice_length_s(speed)
    due_at = time.monotonic()
    while playback.end is None:
        due_at += seconds / speed
        time.sleep(max(0.0, due_at - time.monotonic()))
        broadcast.send(playback.rest(seconds))
    time.sleep(_LAST_SAMPLES_LEAVE_S)
