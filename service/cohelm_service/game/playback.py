"""A recording, played again as if it were live."""

import math
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cohelm_models.signals.cutter import GRACE_S
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_offline.importing.recording import TimedStream
from cohelm_offline.importing.splitting import game_times_s
from cohelm_service.game.host import slice_length_s
from cohelm_service.game.playable import PlayableMission
from cohelm_service.game.source import Broadcast, Chunks

_LAST_SAMPLES_LEAVE_S = 0.5
_REST_OVERRUN_S = 3.0
"""A rest is timed from a sensor's own first sample, and ends with a sample beyond it."""


class _Tape:
    """Streams read in order, moved so that they begin at `start_s`."""

    def __init__(self, streams: Sequence[TimedStream | None], start_s: float) -> None:
        origin_s = min(
            (each.times_s[0] - each.period_s for each in streams if each and len(each.times_s)),
            default=0.0,
        )
        self.stamps = [s.times_s - origin_s + start_s if s else np.empty(0) for s in streams]
        # A stamp that steps back is sent straight after its predecessor, as it was live.
        self._due_s = [np.maximum.accumulate(stamps) for stamps in self.stamps]
        self._values = [stream.values if stream else np.empty(0) for stream in streams]
        self.positions = [0] * len(streams)

    def is_over(self, stream: int) -> bool:
        return self.positions[stream] == len(self.stamps[stream])

    def bring_forward(self, time_s: float, ahead_s: float) -> None:
        """Send at `time_s` what is due shortly after, on all streams but the last."""
        for due_s in self._due_s[:-1]:
            due_s[slice(*due_s.searchsorted((time_s, time_s + ahead_s)))] = time_s

    def read_until(self, time_s: float) -> Chunks:
        before = self.positions
        self.positions = [int(due.searchsorted(time_s + 1e-7, "right")) for due in self._due_s]
        parts = zip(self.stamps, self._values, before, self.positions, strict=True)
        return [(stamps[start:stop], values[start:stop]) for stamps, values, start, stop in parts]


class Playback:
    """It cannot obey a command, so it answers each with what the recording did instead.

    In lock-step, time stands still at the end of a window or a rest. A sensor that comes in bursts
    would then never pass that end, so its next samples are sent early, under their own stamps.
    """

    def __init__(self, mission: PlayableMission, lock_step: bool) -> None:
        self.name = f"playback of {mission.recorded.name}"[:100]
        self.streams: Sequence[StreamDescription] = _as_played(mission.streams)
        self._mission = mission
        self._task = mission.recorded.task
        self._lock_step = lock_step
        self._game_times_s = game_times_s(mission.streams[-1], self._task)
        self._time_s = 0.0
        self._tape = _Tape([None] * len(mission.streams), 0.0)

    @property
    def elapsed_s(self) -> float:
        played = self._tape.positions[-1]
        return float(self._game_times_s[played - 1]) if played else 0.0

    @property
    def score(self) -> float:
        """Of the windows played so far."""
        closed = self.elapsed_s // self._task.window_s
        windows = [window for window in self._mission.recorded.windows if window.index < closed]
        return float(np.nansum([window.features[self._task.reward] for window in windows]))

    @property
    def end(self) -> str | None:
        is_over = self._tape.positions[-1] == len(self._game_times_s)
        return self._mission.recorded.end if is_over else None

    def start_rest(self) -> None:
        start_s = self._restart([self._mission.rest.get(stream.name) for stream in self.streams])
        if self._lock_step:
            self._tape.bring_forward(start_s + self._task.rest_s, _REST_OVERRUN_S)

    def rest(self, seconds: float) -> Chunks:
        self._time_s = round(self._time_s + seconds, 3)
        return self._tape.read_until(self._time_s)

    def start_mission(self) -> None:
        self._restart(self._mission.streams)
        if self._lock_step:
            closes = np.diff(self._game_times_s // self._task.window_s, prepend=0) > 0
            for time_s in self._tape.stamps[-1][closes]:
                self._tape.bring_forward(time_s, GRACE_S)

    def play(self, seconds: float, settings: Mapping[str, str]) -> Chunks:
        return self.rest(seconds)

    def applied(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        recorded = self._mission.recorded
        at = int(self.elapsed_s // self._task.window_s) - recorded.windows[0].index
        return recorded.applied[min(max(at, 0), len(recorded.applied) - 1)]

    def _restart(self, streams: Sequence[TimedStream | None]) -> float:
        """Put on another tape, after every stamp that was sent."""
        sent = zip(self._tape.stamps, self._tape.positions, strict=True)
        self._time_s = math.ceil(max([self._time_s, *(each[at - 1] for each, at in sent if at)]))
        self._tape = _Tape(streams, self._time_s)
        return self._time_s


def play_through(streams: Sequence[TimedStream], task: Task, speed: float) -> float:
    """Publish at a steady pace, whether or not anyone answers. Returns the seconds played."""
    broadcast = Broadcast(_as_played(streams), task)
    broadcast.wait_for_readers()
    tape = _Tape(streams, 0.0)
    seconds = slice_length_s(speed)
    began_at, played_s = time.monotonic(), 0.0
    while not all(map(tape.is_over, range(len(streams)))):
        played_s = round(played_s + seconds, 3)
        time.sleep(max(0.0, began_at + played_s / speed - time.monotonic()))
        broadcast.send(tape.read_until(played_s))
    time.sleep(_LAST_SAMPLES_LEAVE_S)
    return played_s


def _as_played(streams: Sequence[TimedStream]) -> list[StreamDescription]:
    """Under new source ids, so that no reader takes them for the devices come back."""
    run = secrets.token_hex(4)
    return [
        replace(each.description, source_id=f"{each.description.source_id}-played-{run}-{at}")
        for at, each in enumerate(streams)
    ]
