"""What there is to play in a recording: all of it, or one mission and the rest before it."""

from dataclasses import dataclass, replace
from functools import cached_property

from cohelm_models.errors import CohelmError
from cohelm_models.signals.heart_meters import CONTEXT_S
from cohelm_models.task import Task, firefighter_task
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.missions import RecordedMission, cut_missions, mission_clocks
from cohelm_offline.importing.reading import read_recording
from cohelm_offline.importing.recording import Recording, TimedStream, rejoined
from cohelm_offline.importing.rests import MARKER_JITTER_S, Span, rest_before
from cohelm_offline.importing.roles import assign_roles
from cohelm_offline.importing.splitting import share_of_mission


@dataclass(frozen=True)
class PlayableMission:
    recorded: RecordedMission
    streams: list[TimedStream]
    """The one with the game's clock is the last."""
    rest: dict[str, TimedStream]
    """By name."""


class PlayableRecording:
    def __init__(self, recording: Recording, task: Task | None = None) -> None:
        """`task` is for another recorder's file: cohelm's own carry theirs."""
        self._recording = recording
        self.task = recording.started.task if recording.started else task or firefighter_task()
        self._game_names = [stream.name for stream in self.task.streams]
        self.streams = sorted(
            _streams_of(recording),
            key=lambda stream: stream.description.name == self.task.clock_stream.name,
        )
        """The one with the game's clock, if there is one, is the last."""
        if not self.streams:
            raise CohelmError(f"{recording.path} holds no samples.")

    @property
    def count(self) -> int:
        """Of missions that have a window."""
        return len(self._missions)

    def mission(self, number: int, rest: Recording | None = None) -> PlayableMission:
        """Missions count from 1."""
        path = self._recording.path
        if not self.count:
            raise CohelmError(f"{path} holds no mission, so it cannot stand in for a game.")
        if number > self.count:
            raise CohelmError(f"{path} has no mission {number}: it holds {self.count}.")
        recorded, clock = self._missions[number - 1]
        span = Span(clock.times_s[0], clock.times_s[-1])
        start_s = recorded.windows[0].start_s
        streams = [
            share_of_mission(stream, self.task, span).during(start_s - CONTEXT_S, float("inf"))
            for stream in self.streams
            if stream.description.name != clock.description.name
        ]
        names = {stream.description.name for stream in streams} - set(self._game_names)
        resting = {
            stream.description.name: stream
            for stream in (_streams_of(rest) if rest else self._own_rest(span))
            if stream.description.name in names and len(stream.times_s)
        }
        if rest and not resting:
            raise CohelmError(f"{rest.path} has none of the streams of {path}.")
        return PlayableMission(recorded, [*streams, clock], resting)

    @cached_property
    def _missions(self) -> list[tuple[RecordedMission, TimedStream]]:
        recording = self._recording
        if not recording.started:
            # Which sensor to read is for the controller to say.
            streams = recording.streams.items()
            game = {at: each for at, each in streams if each.description.name in self._game_names}
            recording = replace(recording, streams=game)
        assigned = assign_roles(recording, Lab(self.task))
        pairs = zip(cut_missions(recording, assigned), mission_clocks(assigned), strict=False)
        return [(mission, clock) for mission, clock in pairs if mission.windows]

    def _own_rest(self, mission: Span) -> list[TimedStream]:
        """From the data folder, or from between the file's own markers."""
        if (started := self._recording.started) and started.baseline:
            path = self._recording.rest_file(started.baseline)
            return _streams_of(read_recording(path)) if path else []
        rest = rest_before(self._recording, self.task, mission.start_s)
        if rest and rest.end_s - rest.start_s > self.task.rest_s - MARKER_JITTER_S:
            return [each.during(rest.start_s, rest.end_s + CONTEXT_S) for each in self.streams]
        return []


def _streams_of(recording: Recording) -> list[TimedStream]:
    return rejoined(stream.timed for stream in recording.streams.values())
