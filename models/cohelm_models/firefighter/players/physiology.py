"""A simulated player's heartbeats and fixations. They follow the play and never affect it."""

import math

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.firefighter.dice import Dice, around, keys, normal, uniform
from cohelm_models.firefighter.players.mind import RESTING, Mind
from cohelm_models.firefighter.players.population import N_AREAS, Traits
from cohelm_models.firefighter.records import Record
from cohelm_models.firefighter.world import TICK_S
from cohelm_models.task import firefighter_task

_TASK = firefighter_task()
WIDTH_PX, HEIGHT_PX = _TASK.screen.width_px, _TASK.screen.height_px
AREAS = np.array([(*area.x, *area.y) for area in _TASK.areas.values()])
GAUGES = list(_TASK.areas).index("gauges")

# One row for each focus: driving, tending, reading an alarm, lapsing, resting.
WORKLOAD = (1.0, 0.0, 1.0, 0.0, 0.0)
LOOKS = np.array([
    # score, tank, camera, map, gauges
    (0.02, 0.05, 0.38, 0.45, 0.10),
    (0.02, 0.76, 0.07, 0.10, 0.05),
    (0.02, 0.08, 0.80, 0.08, 0.02),
    (0.10, 0.25, 0.35, 0.20, 0.10),
])  # fmt: skip

WORKLOAD_LAG_S = 8.0
BREATH_S = 4.0
BEAT_LEAD_S = 0.5
"""Beats are settled this far ahead, since an ECG shows the P wave before the beat itself."""
SHORTEST_FIXATION_S = 0.11
"""Longer than a tick, so a tick starts one fixation at most."""
SHORTEST_SACCADE_PX = 70.0
BLINK_SHARE = 0.07
DROPOUT_SHARE = 0.003

START_S, END_S, X_PX, Y_PX, TRACKED = range(5)
"""Columns of a fixation. TRACKED is 0 if the eye was lost on its way there."""


class Body(Record):
    hr_bpm: float
    sdnn_s: float
    """Both with no workload, for the present rest or mission."""
    workload: float
    slow_wave: float
    beat_s: float
    """The latest beat settled."""
    heart_dice: Dice

    fixation_end_s: float
    x_px: float
    y_px: float
    gauge_checks: int
    gaze_dice: Dice


def settle(body: Body, traits: Traits, *seed_path: int) -> None:
    """Begin a rest or a mission. Each finds the heart in its own state, so baselines wander."""
    body.heart_dice.key, body.gaze_dice.key = keys(2, *seed_path)
    body.heart_dice.rolls = body.gaze_dice.rolls = body.gauge_checks = 0
    arousal = normal(body.heart_dice)
    # The cube gives the rare large departure: one person may rest at 70 and later at 100 bpm.
    body.hr_bpm = min(max(traits.rest_hr_bpm + 2.5 * arousal + 0.6 * arousal**3, 45), 130)
    body.sdnn_s = traits.rest_sdnn_s * math.exp(0.3 * normal(body.heart_dice) - 0.25 * arousal)


@kernel
def beat(body: Body, traits: Traits, focus: int, now_s: float) -> bool:
    """Follow the workload for one tick. True if that settles a new `beat_s`."""
    body.workload += (WORKLOAD[focus] - body.workload) * TICK_S / WORKLOAD_LAG_S
    if body.beat_s > now_s + BEAT_LEAD_S:
        return False
    mean_s = 60 / (body.hr_bpm + traits.load_hr_bpm * body.workload)
    body.slow_wave = 0.8 * body.slow_wave + 0.6 * normal(body.heart_dice)
    swing = math.sin(math.tau * body.beat_s / BREATH_S) + 0.7 * body.slow_wave
    spread_s = min(body.sdnn_s * (1 - 0.15 * body.workload), 0.11 * mean_s)
    body.beat_s += max(mean_s + spread_s * swing, 0.33)
    return True


@kernel
def look(body: Body, traits: Traits, mind: Mind, fixation: Floats) -> None:
    """Choose the fixation that follows the last one, and write it into `fixation`."""
    dice = body.gaze_dice
    if mind.focus == RESTING:
        x_px, y_px = WIDTH_PX / 2 + 8 * normal(dice), HEIGHT_PX / 2 + 8 * normal(dice)
        amplitude_px = math.hypot(x_px - body.x_px, y_px - body.y_px)
    else:
        area = GAUGES if mind.gauge_checks > body.gauge_checks else _area(dice, traits, mind.focus)
        body.gauge_checks = mind.gauge_checks
        x_px = y_px = amplitude_px = 0.0
        while amplitude_px < SHORTEST_SACCADE_PX:
            x_px = WIDTH_PX * _inside(dice, AREAS[area, 0], AREAS[area, 1])
            y_px = HEIGHT_PX * _inside(dice, AREAS[area, 2], AREAS[area, 3])
            amplitude_px = math.hypot(x_px - body.x_px, y_px - body.y_px)

    gap_s = 0.021 + amplitude_px * 5.4e-5  # The main sequence: 21 ms, plus 2.2 ms a degree.
    luck = uniform(dice)
    tracked = luck >= BLINK_SHARE + DROPOUT_SHARE
    if not tracked:
        gap_s += around(dice, 1.0 if luck < DROPOUT_SHARE else 0.15)
    start_s = body.fixation_end_s + gap_s
    body.fixation_end_s = start_s + max(around(dice, traits.fixation_s), SHORTEST_FIXATION_S)
    body.x_px, body.y_px = x_px, y_px
    fixation[START_S], fixation[END_S] = start_s, body.fixation_end_s
    fixation[X_PX], fixation[Y_PX], fixation[TRACKED] = x_px, y_px, tracked


@kernel
def _area(dice: Dice, traits: Traits, focus: int) -> int:
    chosen, total = 0, 0.0
    for area in range(N_AREAS):
        weight = LOOKS[focus, area] * traits.area_habits[area]
        total += weight
        if uniform(dice) * total < weight:
            chosen = area
    return chosen


@kernel
def _inside(dice: Dice, low: float, high: float) -> float:
    """A point of the range, likeliest in its middle and clear of its ends."""
    return low + (high - low) * (0.1 + 0.4 * (uniform(dice) + uniform(dice)))
