"""From some seconds of raw gaze to its fixations.

A fixation is what is left between saccades and losses, so smooth pursuit is one. Saccades are found
by speed, against thresholds that rise with the tracker's noise.
"""

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.compiled import kernel
from cohelm_models.signals.gaze import MIN_FIXATION_S
from cohelm_models.signals.medians import median

# The durations are no whole number of samples, so that rounding in the stamps decides nothing.
SACCADE_DEG_S = 30.0
"""Faster than this is a saccade. Pursuit of anything but a very quick target stays below it."""
SACCADE_IN_MEDIANS = 7.0
SETTLED_DEG_S = 15.0
"""The eye wobbles as a saccade ends, until it moves less than this."""
SETTLED_IN_MEDIANS = 3.5
MAX_WOBBLE_S = 0.0423
MIN_SMOOTHING_S = 0.0079
MAX_SMOOTHING_S = 0.035
QUIET_DEG_S = 12.0
"""Smoothing widens until the median speed is under this."""
MAX_MEDIAN_DEG_S = 30.0
"""Beyond this, even after smoothing, noise hides the saccades."""
MAX_BRIDGED_S = 0.0753
"""A shorter loss is no blink, and does not end a fixation that goes on in the same place."""
SAME_PLACE_DEG = 1.5
FROZEN_S = 2.0003
"""No eye holds one exact position for this long."""


@kernel
def usable_samples(times_s: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
    """The times, x and y of the samples that are neither lost nor from a frozen tracker."""
    kept_s, x, y = np.empty(len(times_s)), np.empty(len(times_s)), np.empty(len(times_s))
    count = still_from = 0
    still_since_s = still_x = still_y = np.nan
    for i in range(len(times_s)):
        if np.isnan(points[i, 0]):
            continue
        if points[i, 0] != still_x or points[i, 1] != still_y:
            still_from, still_since_s = count, times_s[i]
            still_x, still_y = points[i, 0], points[i, 1]
        if times_s[i] - still_since_s > FROZEN_S:
            count = still_from
        else:
            kept_s[count], x[count], y[count] = times_s[i], still_x, still_y
            count += 1
    return kept_s[:count], x[:count], y[:count]


@kernel
def find_fixations(
    times_s: Floats, x: Floats, y: Floats, step_s: float, width_deg: float, height_deg: float
) -> tuple[Floats, bool]:
    """A row of start, end, x and y for each, and whether the gaze was steady enough to tell.

    A sample stands for one step around its time. Positions are fractions of the screen.
    """
    sums = np.empty((len(x) + 1, 3))
    sum_s = sum_x = sum_y = sums[0, 0] = sums[0, 1] = sums[0, 2] = 0.0
    for i in range(len(x)):
        sum_s += times_s[i] - times_s[0]
        sum_x += x[i] * width_deg
        sum_y += y[i] * height_deg
        sums[i + 1, 0], sums[i + 1, 1], sums[i + 1, 2] = sum_s, sum_x, sum_y
    moving, steady = _in_saccade(sums, step_s)

    rows, count, first = np.empty((len(x), 4)), 0, 0
    for i in range(len(x) if steady else 0):
        if moving[i]:
            first = i + 1
            continue
        if i + 1 < len(x) and not moving[i + 1]:
            pause_s = times_s[i + 1] - times_s[i] - step_s
            if pause_s < 0.6 * step_s:
                continue
            shift_deg = np.hypot((x[i + 1] - x[i]) * width_deg, (y[i + 1] - y[i]) * height_deg)
            if pause_s < MAX_BRIDGED_S and shift_deg < SAME_PLACE_DEG:
                continue
        start_s, end_s = times_s[first] - step_s / 2, times_s[i] + step_s / 2
        if count:
            start_s = max(start_s, rows[count - 1, 1])
        if end_s - start_s >= MIN_FIXATION_S:
            rows[count, 0], rows[count, 1] = start_s, end_s
            rows[count, 2] = (sums[i + 1, 1] - sums[first, 1]) / (i + 1 - first) / width_deg
            rows[count, 3] = (sums[i + 1, 2] - sums[first, 2]) / (i + 1 - first) / height_deg
            count += 1
        first = i + 1
    return rows[:count], steady


@kernel
def _in_saccade(sums: Floats, step_s: float) -> tuple[Bools, bool]:
    """The samples of saccades and their wobble, and whether the noise lets them be told apart."""
    reach = max(1, int(MIN_SMOOTHING_S / step_s + 0.5))
    while True:
        across, down, squared = _velocities(sums, reach)
        usual_deg_s = np.sqrt(median(squared))
        if not usual_deg_s > QUIET_DEG_S or 2 * reach * step_s > MAX_SMOOTHING_S:
            break
        reach *= 2
    fast = max(SACCADE_DEG_S, SACCADE_IN_MEDIANS * usual_deg_s) ** 2
    settled = max(SETTLED_DEG_S, SETTLED_IN_MEDIANS * usual_deg_s) ** 2

    moving = np.zeros(len(squared), np.bool_)
    lag, last_fast = (reach + 1) // 2, 0
    for i in range(lag, len(squared) - lag):
        if squared[i] > fast:
            moving[i], last_fast = True, i
        elif moving[i - 1] and (i - last_fast) * step_s < MAX_WOBBLE_S:
            # A wobbling eye stops at each turn, but there its acceleration gives it away.
            turn = (across[i + lag] - across[i - lag]) ** 2 + (down[i + lag] - down[i - lag]) ** 2
            moving[i] = squared[i] + turn / 4 > settled
    return moving, usual_deg_s < MAX_MEDIAN_DEG_S


@kernel
def _velocities(sums: Floats, reach: int) -> tuple[Floats, Floats, Floats]:
    """Degrees a second across and down, and the speed squared.

    Each runs from the mean of `reach` samples before to that of as many after.
    """
    count = len(sums) - 1
    across, down, squared = np.zeros(count), np.zeros(count), np.zeros(count)
    for i in range(reach, count - reach):
        low, high = i - reach, i + 1 + reach
        per_s = 1 / (sums[high, 0] - sums[i + 1, 0] - sums[i, 0] + sums[low, 0])
        across[i] = (sums[high, 1] - sums[i + 1, 1] - sums[i, 1] + sums[low, 1]) * per_s
        down[i] = (sums[high, 2] - sums[i + 1, 2] - sums[i, 2] + sums[low, 2]) * per_s
        squared[i] = across[i] ** 2 + down[i] ** 2
    return across, down, squared
