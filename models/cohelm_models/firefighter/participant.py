"""One simulated person through rests and missions, as beats, fixations and game messages."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError
from cohelm_models.firefighter import rules
from cohelm_models.firefighter.body import TRACKED, Body, beat, look, settle
from cohelm_models.firefighter.messages import new_log
from cohelm_models.firefighter.mind import RESTING, Mind, new_mind
from cohelm_models.firefighter.people import (
    BODY_STREAM,
    PLAYER_STREAM,
    REST_STREAM,
    WORLD_STREAM,
    Population,
    Traits,
)
from cohelm_models.firefighter.player import act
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


class Events(NamedTuple):
    """What a stretch of time added. The last beat and fixation may lie a little beyond it."""

    beats_s: Floats
    fixations: Floats
    """(n, 5), in the columns that `body` names."""
    log: Records
    """The world at each message."""


class _Seat(Record):
    ticks: int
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
        self._body, self._mind = self._seat.body, self._seat.mind
        self._log, self._n_messages = new_log(), 0
        self.missions_started = 0
        self.mission_start_ticks = 0

    @property
    def ticks(self) -> int:
        return int(self._seat.ticks)

    @property
    def end(self) -> str | None:
        """Why the latest mission ended, if it has."""
        return END_CAUSES[self.world.end]

    @property
    def log(self) -> Records:
        """The world at each message of the latest mission so far."""
        return self._log[: self._n_messages]

    def rest(self, seconds: float) -> Events:
        """Sit still and look at a cross. This quits a mission that is still running."""
        ticks = _whole_ticks(seconds)
        if self._mind.focus != RESTING:
            self._mind.focus = RESTING
            settle(self._body, self.traits, *self._seed_path(REST_STREAM))
            if self.missions_started and self.world.end == RUNNING:
                self.world.end = QUIT
        return self._advance(ticks, auto=False, alarms_on=False)

    def start_mission(self) -> None:
        self._seat.world = new_world(*self._seed_path(WORLD_STREAM))
        self._seat.mind = new_mind(*self._seed_path(PLAYER_STREAM))
        self._seat.inputs = blank(Inputs)
        settle(self._body, self.traits, *self._seed_path(BODY_STREAM))
        self._log, self._n_messages = new_log(), 0
        self.missions_started += 1
        self.mission_start_ticks = self.ticks

    def play(self, seconds: float, settings: Mapping[str, str]) -> Events:
        """Play on under these settings. Time stops where the mission ends."""
        if not self.missions_started:
            raise CohelmError("there is no mission to play: call start_mission first")
        ticks = min(_whole_ticks(seconds), MISSION_S * TICKS_PER_S)
        return self._advance(ticks if self.end is None else 0, *rules.switches(settings))

    def _advance(self, ticks: int, auto: bool, alarms_on: bool) -> Events:
        beats_s, fixations = np.empty(ticks), np.empty((ticks, TRACKED + 1))
        log = self._log[self._n_messages :]
        n_beats, n_fixations, n_messages = _live(
            self._seat, auto, alarms_on, beats_s, fixations, log
        )
        self._n_messages += n_messages
        return Events(beats_s[:n_beats], fixations[:n_fixations], log[:n_messages])

    def _seed_path(self, stream: int) -> tuple[int, ...]:
        return self._seed, stream, self._person, self.missions_started


def _whole_ticks(seconds: float) -> int:
    ticks = seconds * TICKS_PER_S
    if not (0 <= ticks < math.inf and abs(ticks - round(ticks)) < 1e-6):
        raise CohelmError(f"simulated time moves forward in multiples of 0.1 s, not by {seconds}")
    return round(ticks)


@kernel
def _live(
    seat: _Seat, auto: bool, alarms_on: bool, beats_s: Floats, fixations: Floats, log: Records
) -> tuple[int, int, int]:
    """Live one tick for each element of `beats_s`. Returns how much of each array was filled."""
    n_beats = n_fixations = n_messages = 0
    for _ in range(len(beats_s)):
        if seat.mind.focus != RESTING:
            if seat.world.end != RUNNING:
                break
            act(seat.mind, seat.traits, seat.world, seat.inputs)
            if rules.step(seat.world, seat.inputs, auto, alarms_on, TICK_MS):
                log[n_messages] = seat.world
                n_messages += 1
        seat.ticks += 1
        now_s = seat.ticks / TICKS_PER_S
        if beat(seat.body, seat.traits, seat.mind.focus, now_s):
            beats_s[n_beats] = seat.body.beat_s
            n_beats += 1
        if seat.body.fixation_end_s <= now_s:
            look(seat.body, seat.traits, seat.mind, fixations[n_fixations])
            n_fixations += 1
    return n_beats, n_fixations, n_messages
