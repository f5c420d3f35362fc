"""Simulated people who play side by side, so that one call measures a window of them all."""

from collections.abc import Mapping, Sequence

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.firefighter import messages
from cohelm_models.firefighter.players.participant import Participant
from cohelm_models.firefighter.players.physiology import (
    END_S,
    HEIGHT_PX,
    START_S,
    WIDTH_PX,
    X_PX,
    Y_PX,
)
from cohelm_models.signals.baseline import rest_edges, resting_levels
from cohelm_models.signals.features import sensor_features
from cohelm_models.signals.game import game_features
from cohelm_models.signals.gaze import Fixations, gaze_measures
from cohelm_models.signals.heart import Intervals, heart_measures
from cohelm_models.task import firefighter_task

TASK = firefighter_task()
_WINDOW_MESSAGES = round(TASK.window_s / TASK.clock.tick_s)
_APART_S = 128.0
"""People's windows are laid end to end on one clock, further apart than any fixation lasts."""


class Player:
    """One person in one mission, which starts after a minute's rest."""

    def __init__(self, participant: Participant) -> None:
        self.participant = participant
        edges_s = rest_edges(TASK, participant.time_s)
        participant.rest(TASK.rest_s)
        self.rest = resting_levels(TASK, _sensor_measures(*self.body_since(edges_s[0]), edges_s))
        self.start_s = participant.time_s
        self.windows = 0
        """The complete ones so far."""
        participant.start_mission()

    def play(self, settings: Mapping[str, str]) -> bool:
        """Play a window. False if the mission ended before it was complete."""
        self.participant.play(TASK.window_s, settings)
        is_complete = len(self.participant.log) == (self.windows + 1) * _WINDOW_MESSAGES
        self.windows += is_complete
        return is_complete

    def body_since(self, time_s: float) -> tuple[Floats, Floats]:
        return self.participant.beats_since(time_s), self.participant.fixations_since(time_s)

    def features(self) -> dict[str, Floats]:
        """Every feature of every window so far."""
        edges = np.arange(self.windows + 1)
        edges_s = self.start_s + TASK.window_s * edges
        measures = _sensor_measures(*self.body_since(self.start_s), edges_s)
        bounds = _WINDOW_MESSAGES * edges
        channels = messages.channels(self.participant.log[: bounds[-1]])
        return sensor_features(TASK, measures, self.rest) | game_features(TASK, channels, bounds)


def latest_features(players: Sequence[Player]) -> dict[str, Floats]:
    """Every feature of the window that these players have all just played, with one row each."""
    window = players[0].windows - 1
    opens_s = np.array([player.start_s for player in players]) + window * TASK.window_s
    places_s = _APART_S * np.arange(len(players))
    beats, looks = zip(*map(Player.body_since, players, opens_s.tolist()), strict=True)
    beats_s = np.concatenate(beats) + (places_s - opens_s).repeat([*map(len, beats)])
    fixations = np.concatenate(looks)
    fixations[:, [START_S, END_S]] += (places_s - opens_s).repeat([*map(len, looks)])[:, None]
    edges_s = np.column_stack([places_s, places_s + TASK.window_s]).ravel()
    measures = {
        name: each[::2] for name, each in _sensor_measures(beats_s, fixations, edges_s).items()
    }
    rests = {name: np.array([one.rest.get(name, np.nan) for one in players]) for name in _RESTED}

    # Changes are measured from the message before, so each window follows one of that alone.
    first = window * _WINDOW_MESSAGES
    rows = np.arange(first - 1, first + _WINDOW_MESSAGES).clip(0)
    logs = np.empty((len(players), len(rows)), players[0].participant.log.dtype)
    for log, player in zip(logs, players, strict=True):
        player.participant.log.take(rows, out=log, mode="clip")
    bounds = [len(rows) * at + edge for at in range(len(players)) for edge in (1, len(rows))]
    game = game_features(TASK, messages.channels(logs.ravel()), bounds)
    return sensor_features(TASK, measures, rests) | {name: each[::2] for name, each in game.items()}


_RESTED = {feature.of for feature in TASK.features.values() if feature.minus_rest}


def _sensor_measures(beats_s: Floats, looks: Floats, edges_s: Floats) -> dict[str, Floats]:
    intervals = Intervals(beats_s[1:], np.diff(beats_s), np.ones_like(beats_s[1:], bool))
    fixations = Fixations(
        looks[:, START_S], looks[:, END_S], looks[:, X_PX] / WIDTH_PX, looks[:, Y_PX] / HEIGHT_PX
    )
    return heart_measures(intervals, edges_s) | gaze_measures(fixations, edges_s, TASK.areas)
