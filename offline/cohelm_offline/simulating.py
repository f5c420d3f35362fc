"""Window tables of simulated players under any policy.

These are the missions that a `Sitting` plays. They enter the feature path at beats, fixations and
game messages, so no raw sample is rendered.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.controller import Controller
from cohelm_models.errors import CohelmError
from cohelm_models.firefighter import messages
from cohelm_models.firefighter.body import END_S, HEIGHT_PX, START_S, WIDTH_PX, X_PX, Y_PX
from cohelm_models.firefighter.dice import keys
from cohelm_models.firefighter.participant import Participant
from cohelm_models.firefighter.people import POLICY_STREAM, Population, population_named
from cohelm_models.signals.baseline import rest_edges, resting_levels
from cohelm_models.signals.features import sensor_features
from cohelm_models.signals.game import game_features
from cohelm_models.signals.gaze import Fixations, gaze_measures
from cohelm_models.signals.heart import Intervals, heart_measures
from cohelm_models.task import firefighter_task
from cohelm_models.windows import WindowTable
from cohelm_offline.arguments import as_bundle

_TASK = firefighter_task()
_WINDOW_MESSAGES = round(_TASK.window_s / _TASK.clock.tick_s)

_Columns = dict[str, NDArray[Any]]


def simulate(
    policy: str,
    *,
    bundle: Bundle | Path | str | None = None,
    population: str | Population = "lab",
    people: int,
    missions: int,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> WindowTable:
    """The complete windows of `missions` missions a person, each played after a minute's rest.

    A seed gives the same people and the same fires under every policy, so comparisons are paired.
    `progress` hears how many missions are done, and of how many.
    """
    if people < 1 or missions < 1:
        raise CohelmError(
            f"Simulating takes at least 1 person and 1 mission, not {people} and {missions}."
        )
    if isinstance(population, str):
        population = population_named(population)
    bundle = as_bundle(bundle) if bundle else None
    _check_supplied(Controller(_TASK, policy, bundle))
    parts: list[_Columns] = []
    for person in range(people):
        participant = Participant(seed, population, person)
        name = f"sim{_padded(person, people)}"
        for mission in range(missions):
            (policy_seed,) = keys(1, seed, POLICY_STREAM, person, mission)
            columns = _play(participant, Controller(_TASK, policy, bundle, policy_seed))
            labels = {
                "participant": name,
                "mission": f"{name}-{_padded(mission, missions)}",
                "end": participant.end,
            }
            rows = len(columns["window"])
            parts.append(columns | {key: np.full(rows, labels[key], object) for key in labels})
            if progress:
                progress(len(parts), people * missions)
    frame = pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})
    return WindowTable.from_frame(frame.assign(simulated=True), _TASK)


def _check_supplied(controller: Controller) -> None:
    """A controller that lacks a feature would play every mission on its fallback."""
    lacking = [name for name in controller.needs if name not in _TASK.features]
    if lacking and controller.is_adaptive:
        raise CohelmError(
            f"The bundle reads {', '.join(lacking)}, which simulated players do not supply, so "
            f"{controller.policy} could never adapt. Train it on a table without such columns."
        )


def _padded(number: int, count: int) -> str:
    """Names that sort in the order of play."""
    return str(number).zfill(max(3, len(str(count - 1))))


def _play(participant: Participant, controller: Controller) -> _Columns:
    """Rest, then play the participant's next mission."""
    edges_s = rest_edges(_TASK, participant.time_s)
    participant.rest(_TASK.rest_s)
    rest = resting_levels(_TASK, _sensor_measures(participant, edges_s))

    start_s = participant.time_s
    participant.start_mission()
    decision, obeyed = controller.opening, []
    for window in range(_TASK.horizon):
        participant.play(_TASK.window_s, decision.settings)
        if len(participant.log) < (window + 1) * _WINDOW_MESSAGES:
            break
        obeyed.append(decision)
        seen = {}
        if controller.is_adaptive:  # Measuring all windows at once is many times faster.
            latest = _features(participant, start_s, rest, range(window, window + 1))
            seen = {name: float(values[0]) for name, values in latest.items()}
        decision = controller.step(window, decision.settings, seen)

    return {
        "window": np.arange(len(obeyed)),
        **{name: np.array([d.settings[name] for d in obeyed], object) for name in _TASK.settings},
        **_features(participant, start_s, rest, range(len(obeyed))),
        "action_probability": np.array([d.probabilities[d.action] for d in obeyed]),
    }


def _features(
    participant: Participant, start_s: float, rest: Mapping[str, float], windows: range
) -> dict[str, Floats]:
    """Every feature of these windows of the mission that began at `start_s`."""
    edges = np.arange(windows.start, windows.stop + 1)
    measures = _sensor_measures(participant, start_s + _TASK.window_s * edges)
    bounds = _WINDOW_MESSAGES * edges
    first = max(bounds[0] - 1, 0)  # Changes are measured from the message before.
    channels = messages.channels(participant.log[first : bounds[-1]])
    return sensor_features(_TASK, measures, rest) | game_features(_TASK, channels, bounds - first)


def _sensor_measures(participant: Participant, edges_s: Floats) -> dict[str, Floats]:
    beats_s = participant.beats_since(edges_s[0])
    intervals = Intervals(beats_s[1:], np.diff(beats_s), np.ones_like(beats_s[1:], bool))
    rows = participant.fixations_since(edges_s[0])
    fixations = Fixations(
        rows[:, START_S], rows[:, END_S], rows[:, X_PX] / WIDTH_PX, rows[:, Y_PX] / HEIGHT_PX
    )
    return heart_measures(intervals, edges_s) | gaze_measures(fixations, edges_s, _TASK.areas)
