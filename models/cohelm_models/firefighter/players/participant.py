"""One simulated person through rests and missions, as beats, fixations and game messages."""

import math
from collections.abc import Mapping

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError
from cohelm_models.firefighter import rules
from cohelm_models.firefighter.dice import BODY_STREAM, PLAYER_STREAM, REST_STREAM, WORLD_STREAM
from cohelm_models.firefighter.messages import new_log
from cohelm_models.firefighter.players.attention import act
from cohelm_models.firefighter.players.mind import RESTING, Mind, new_mind
from cohelm_models.firefighter.players.physiology import END_S, TRACKED, Body, beat, look, settle
from cohelm_models.firefighter.players.population import Population, Traits
from cohelm_models.firefighter.records import Record, Records, blank
from cohelm_models.firefighter.tokens import Inputs
from cohelm_models.firefighter.world import (
    END_CAUSES,
    MISSION_S,
    QUIT,
    RUNNING,
    TICK_MS,
    World,
    new_world,
)

TICKS_PER_S = 1000 // TICK_MS


class _Seat(Record):
    n_beats: int
    n_fixations: int
    traits: Traits
    body: Body
    mind: Mind
    inputs: Inputs
    world: World


class Participant:
    """Time starts at 0 and only moves forward, in ticks of 0.1 s.

    A mission depends on the seed, the person, the mission's number and the settings, and on
    nothing that came before it.
    """

    def __init__(self, seed: int, population: Population, person: int) -> None:
        self._seed, self._person = seed, person
        self._seat = blank(_Seat)
        self._seat.traits = population.person(seed, person)
        self._seat.world = new_world(seed)
        self.traits, self.world = self._seat.traits, self._seat.world
        self.inputs = self._seat.inputs
        """What the hands did on the latest tick."""
        self._body, self._mind = self._seat.body, self._seat.mind
        self._beats_s: Floats = np.empty(0)
        self._fixations: Floats = np.empty((0, TRACKED + 1))
        self._log = new_log()
        self._n_messages = 0
        self._missions_started = 0
        self.ticks = 0
        self.mission_start_ticks = 0

    @property
    def time_s(self) -> float:
        return self.ticks / TICKS_PER_S

    @property
    def end(self) -> str | None:
        """Why the latest mission ended, if it has."""
        return END_CAUSES[self.world.end]

    @property
    def log(self) -> Records:
        """The world at each message of the latest mission so far."""
        return self._log[: self._n_messages]

    def beats_since(self, time_s: float) -> Floats:
        """The times of heartbeats. The last one or two lie a little in the future."""
        beats_s = self._beats_s[: self._seat.n_beats]
        return beats_s[np.searchsorted(beats_s, time_s) :]

    def fixations_since(self, time_s: float) -> Floats:
        """Rows in the columns that `physiology` names, from the last one that had ended by then."""
        fixations = self._fixations[: self._seat.n_fixations]
        return fixations[max(int(np.searchsorted(fixations[:, END_S], time_s)) - 1, 0) :]

    def rest(self, seconds: float) -> None:
        """Sit still and look at a cross. This quits a mission that is still running."""
        ticks = _whole_ticks(seconds)
        if self._mind.focus != RESTING:
            self._mind.focus = RESTING
            settle(self._body, self.traits, *self._seed_path(REST_STREAM))
            if self._missions_started and self.world.end == RUNNING:
                self.world.end = QUIT
        self._advance(ticks, auto=False, alarms_on=False)

    def start_mission(self) -> None:
        self._seat.world = new_world(*self._seed_path(WORLD_STREAM))
        self._seat.mind = new_mind(self.traits, *self._seed_path(PLAYER_STREAM))
        self._seat.inputs = blank(Inputs)
        settle(self._body, self.traits, *self._seed_path(BODY_STREAM))
        self._log, self._n_messages = new_log(), 0
        self._missions_started += 1
        self.mission_start_ticks = self.ticks

    def play(self, seconds: float, settings: Mapping[str, str]) -> None:
        """Play on under these settings. Time stops where the mission ends."""
        if not self._missions_started:
            raise CohelmError("There is no mission to play. Call start_mission first.")
        ticks = min(_whole_ticks(seconds), MISSION_S * TICKS_PER_S)
        self._advance(ticks if self.end is None else 0, *rules.switches(settings))

    def _advance(self, ticks: int, auto: bool, alarms_on: bool) -> None:
        # Kernels check no bounds. A tick adds one beat and one fixation at most.
        rows = int(max(self._seat.n_beats, self._seat.n_fixations)) + ticks
        if rows > len(self._beats_s):
            self._beats_s = _grown(self._beats_s, 2 * rows)
            self._fixations = _grown(self._fixations, 2 * rows)
        free_log = self._log[self._n_messages :]
        self.ticks, n_messages = _live(
            self._seat, self.ticks, ticks, auto, alarms_on, self._beats_s, self._fixations, free_log
        )
        self._n_messages += n_messages

    def _seed_path(self, stream: int) -> tuple[int, ...]:
        return self._seed, stream, self._person, self._missions_started


def _whole_ticks(seconds: float) -> int:
    ticks = seconds * TICKS_PER_S
    if not (0 <= ticks < math.inf and abs(ticks - round(ticks)) < 1e-6):
        raise CohelmError(f"Simulated time moves forward in multiples of 0.1 s, not by {seconds}.")
    return round(ticks)


def _grown(array: Floats, rows: int) -> Floats:
    larger = np.empty((rows, *array.shape[1:]))
    larger[: len(array)] = array
    return larger


@kernel
def _live(
    seat: _Seat,
    now: int,
    ticks: int,
    auto: bool,
    alarms_on: bool,
    beats_s: Floats,
    fixations: Floats,
    log: Records,
) -> tuple[int, int]:
    """Live for some ticks. Returns the tick reached and the number of messages logged."""
    n_messages = 0
    for _ in range(ticks):
        if seat.mind.focus != RESTING:
            if seat.world.end != RUNNING:
                break
            act(seat.mind, seat.traits, seat.world, seat.inputs)
            if rules.step(seat.world, seat.inputs, auto, alarms_on, TICK_MS):
                log[n_messages] = seat.world
                n_messages += 1
        now += 1
        if beat(seat.body, seat.traits, seat.mind.focus, now / TICKS_PER_S):
            beats_s[seat.n_beats] = seat.body.beat_s
            seat.n_beats += 1
        if seat.body.fixation_end_s <= now / TICKS_PER_S:
            look(seat.body, seat.traits, seat.mind, fixations[seat.n_fixations])
            seat.n_fixations += 1
    return now, n_messages
