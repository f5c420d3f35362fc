"""From a recording to its windows, through the same cutter as the live loop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Decided, Ended, Started, StreamAttached
from cohelm_models.signals.cutter import Window, WindowCutter
from cohelm_models.signals.inputs import Input, as_input, describe_ambiguity, roles, shortlist
from cohelm_models.task import QUIT, Task, firefighter_task
from cohelm_offline.importing.recording import Recording


@dataclass(frozen=True)
class RecordedMission:
    name: str
    participant: str | None
    task: Task
    windows: list[Window]
    applied: list[dict[str, str]]
    """For each window, the settings known to have been in force."""
    decisions: list[Decided]
    """What cohelm decided at the time; empty if it was not in control."""
    end: str
    simulated: bool

    def rows(self) -> pd.DataFrame:
        """Its part of a window table."""
        frame = pd.DataFrame(
            {"mission": self.name, "window": window.index, **applied, **window.features}
            for window, applied in zip(self.windows, self.applied, strict=True)
        ).assign(end=self.end)
        if self.participant:
            frame["participant"] = self.participant
        if self.decisions:
            frame["action_probability"] = list(self._action_probabilities())
        if self.simulated:
            frame["simulated"] = True
        return frame

    def _action_probabilities(self) -> Iterator[float]:
        """The chance that each window had of its settings, where the policy chose them."""
        yield 1.0 if self.windows[0].index == 0 else math.nan
        for before, applied in zip(self.decisions, self.applied[1:], strict=False):
            yield (before.settings == applied and before.probability) or math.nan


def cut_mission(recording: Recording) -> RecordedMission:
    if recording.started:
        return _as_it_ran(recording, recording.started)
    return _from_streams_alone(recording, firefighter_task())


def _as_it_ran(recording: Recording, started: Started) -> RecordedMission:
    """Give the cutter, before each window, exactly what had reached it live."""
    cutter = WindowCutter(started.task, started.rest)
    attached = {entry.stream_id: entry for entry in recording.entries(StreamAttached)}
    decisions = recording.entries(Decided)
    pushed: dict[int, int] = {}
    windows = []
    for decision in decisions:
        for stream_id, count in decision.received.items():
            entry, stream = attached[stream_id], recording.streams[stream_id]
            if stream_id not in pushed:
                cutter.attach(Input(entry.role, stream.description, entry.device))
            fresh = slice(pushed.get(stream_id, 0), count)
            cutter.push(entry.role, stream.stamps[fresh], stream.values[fresh])
            pushed[stream_id] = count
        cutter.offsets_s = decision.offsets_s
        windows.append(cutter.cut())

    causes = [entry.cause for entry in recording.entries(Ended)]
    return RecordedMission(
        started.mission,
        started.participant,
        started.task,
        windows,
        [decision.applied for decision in decisions],
        decisions,
        end=next((cause for cause in causes if cause in started.task.end_causes), QUIT),
        simulated=recording.simulated,
    )


def _from_streams_alone(recording: Recording, task: Task) -> RecordedMission:
    found = [
        (source, stream)
        for stream in recording.streams.values()
        if len(stream.stamps) and (source := as_input(stream.description, task))
    ]
    cutter = WindowCutter(task, rest={})
    for role in roles(task):
        rivals = shortlist(role, [source for source, _ in found], choices={})
        if len(rivals) > 1:
            raise CohelmError(f"{recording.path}: {describe_ambiguity(role, rivals)}")
        for source, stream in found:
            if source in rivals:
                cutter.attach(source)
                cutter.offsets_s[role] = stream.offset_s
                cutter.push(role, stream.stamps, stream.values)
    if cutter.newest_message is None:
        raise CohelmError(f"{recording.path} has no game stream ({task.clock_stream.name}).")
    if cutter.game_restarted:
        raise CohelmError(
            f"{recording.path}: the game's clock goes back after {cutter.elapsed_s:g} s. "
            "Give one mission a file."
        )

    windows, applied = [], [task.start_settings]
    while cutter.is_due:
        windows.append(window := cutter.cut())
        # Through a gap in the game's stream, the last settings seen are the best guess.
        applied.append(window.reported or {name: applied[-1][name] for name in _reported(task)})
    end = task.ending_shown_by(cutter.newest_message) or QUIT
    name = recording.path.stem.removeprefix("record_")
    return RecordedMission(name, None, task, windows, applied[1:], [], end, recording.simulated)


def _reported(task: Task) -> list[str]:
    return [name for name, setting in task.settings.items() if setting.channel]
