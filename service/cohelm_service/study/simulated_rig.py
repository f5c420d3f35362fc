"""A simulated person in the daemon's place: the same rests, missions and files, with no waiting."""

from collections.abc import Collection, Mapping
from itertools import cycle
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Stepped
from cohelm_models.signals.inputs import as_input
from cohelm_models.task import firefighter_task
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.game.source import Chunks
from cohelm_service.link.protocol import Ack, End, Phase
from cohelm_service.missions.assignment import Assignment, rest_file, timestamp
from cohelm_service.missions.mission import Mission
from cohelm_service.missions.plan import Plan
from cohelm_service.missions.recorder import Recorder
from cohelm_service.missions.rest import Rest
from cohelm_service.missions.store import Store

_TURN_S = 0.5
"""What the watchdogs are told that a window took, as with any accelerated game."""


class _Link:
    connected = True
    seq = 0
    settings: Mapping[str, str] = {}

    def command(
        self, phase: Phase, mission: str | None, window: int | None, settings: Mapping[str, str]
    ) -> int:
        self.seq, self.settings = self.seq + 1, settings
        return self.seq


class SimulatedRig:
    """A rest or a mission is over by the time that the call to start it returns."""

    def __init__(self, folder: Path, store: Store) -> None:
        self.task, self.folder, self.store = firefighter_task(), folder, store

    def seat(self, seed: int) -> None:
        """Bring in the next person."""
        self._game = SimulatedGame(seed, "lab")
        found = (as_input(description, self.task) for description in self._game.streams)
        self._inputs = [source for source in found if source]
        self._stamp_s = 0.0
        self._heeds = cycle((True, False))

    def failed_checks(self, without: Collection[str]) -> list[str]:
        return []

    def sensors(self) -> Collection[str]:
        return self.task.sensors

    def start_rest(self, marker: Stepped, rest_s: float) -> None:
        recorder = Recorder(self.folder / rest_file(marker.mission))
        recorder.note(marker, self._stamp_s)
        task = self.task.model_copy(update={"rest_s": rest_s})
        rest = Rest(marker.mission, marker.participant, task, recorder)
        self._attach(rest)
        self._game.start_rest()
        self._push(rest, self._game.rest(rest_s))
        rest.advance(self._stamp_s)
        recorder.close()
        earlier = self.store.baselines(marker.participant)
        self.store.note_baseline(rest.baseline(timestamp(), earlier))

    def start_mission(self, plan: Plan, assignment: Assignment) -> None:
        game, link, now_s, name = self._game, _Link(), self._stamp_s, assignment.id
        recorder, started = (
            Recorder(self.folder / assignment.file),
            assignment.opening(self.task, plan),
        )
        mission = Mission(started, plan.controller, link, recorder, self.store.note, now_s)
        self._attach(mission)
        game.start_mission()
        answered = 0
        while not mission.ended:
            if answered < link.seq:
                answered, applied = link.seq, dict(link.settings)
                mission.hear(
                    Ack(mission=name, seq=answered, applied=applied, elapsed_s=game.elapsed_s)
                )
            if not game.end:
                self._push(mission, game.play(self.task.window_s, link.settings))
            if game.end:
                mission.hear(
                    End(mission=name, cause=game.end, score=game.score, elapsed_s=game.elapsed_s)
                )
            now_s += _TURN_S
            mission.advance(now_s)
            self._supervise(mission)
        if recorder.fault:
            raise CohelmError(recorder.fault)

    def progress(self) -> None:
        return None

    def stop(self) -> None:
        """Nothing is ever running."""

    def mark(self, marker: Stepped) -> None:
        """Nobody is listening."""

    def forget(self, participant: str) -> None:
        self.store.erase(participant)

    def _supervise(self, mission: Mission) -> None:
        """The made-up operator agrees with every other question, and lets the rest expire."""
        if (asked := mission.operator.asked) and next(self._heeds):
            mission.answer(asked.window, asked.question.leaning)

    def _attach(self, activity: Rest | Mission) -> None:
        for source in self._inputs:
            activity.attach(source, source.description.to_xml())

    def _push(self, activity: Rest | Mission, chunks: Chunks) -> None:
        for source, (stamps, values) in zip(self._inputs, chunks, strict=True):
            if len(stamps):
                activity.push(source.role, stamps, values, 0.0)
                self._stamp_s = max(self._stamp_s, float(stamps[-1]))
