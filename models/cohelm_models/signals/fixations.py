"""From some seconds of raw gaze to its fixations.

A fixation is what is left between saccades and losses, so smooth pursuit is one. Saccades are found
by speed, against thresholds that rise with the tracker's noise.
"""

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.compiled import kernel
from cohelm_models.signals.gaze import MIN_FIXATION_S
from cohelm_models.signals.medians import median

SACCADE_DEG_S = 40.0
"""A saccade peaks above this speed, which pursuit seldom reaches."""
SACCADE_IN_MEDIANS = 4.0
SETTLED_DEG_S = 20.0
"""A saccade, with the wobble after it, lasts for as long as the speed is above this."""
SETTLED_IN_MEDIANS = 2.0
MIN_SMOOTHING_S = 0.0079
MAX_SMOOTHING_S = 0.035
QUIET_DEG_S = 12.0
"""Smoothing widens until the median speed is under this."""
MAX_MEDIAN_DEG_S = 50.0
MAX_BRIDGED_S = 0.0755
"""A shorter loss is no blink, and does not end a fixation that goes on in the same place."""
SAME_PLACE_DEG = 1.0
FROZEN_S = 2.0005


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

    A sample stands for the step that ends at its time. Positions are fractions of the screen.
    """
    sums = np.zeros((len(x) + 1, 3))
    for i in range(len(x)):
        sums[i + 1, 0] = sums[i, 0] + (times_s[i] - times_s[0])
        sums[i + 1, 1] = sums[i, 1] + x[i] * width_deg
        sums[i + 1, 2] = sums[i, 2] + y[i] * height_deg

    reach = max(1, int(MIN_SMOOTHING_S / step_s + 0.5))
    while True:
        speeds = _speeds(sums, reach)
        usual_deg_s = median(speeds)
        if usual_deg_s < QUIET_DEG_S or 2 * reach * step_s > MAX_SMOOTHING_S:
            break
        reach *= 2
    if not usual_deg_s < MAX_MEDIAN_DEG_S:
        return np.zeros((0, 4)), False
    moving = _in_saccade(
        speeds,
        max(SACCADE_DEG_S, SACCADE_IN_MEDIANS * usual_deg_s),
        max(SETTLED_DEG_S, SETTLED_IN_MEDIANS * usual_deg_s),
    )

    found, count, first = np.empty((len(x), 4)), 0, 0
    for i in range(len(x)):
        if moving[i]:
            first = i + 1
            continue
        if i + 1 < len(x) and not moving[i + 1]:
            pause_s = times_s[i + 1] - times_s[i] - step_s
            if pause_s < 0.6 * step_s:
                continue
            shift = ((x[i + 1] - x[i]) * width_deg) ** 2 + ((y[i + 1] - y[i]) * height_deg) ** 2
            if pause_s < MAX_BRIDGED_S and shift < (SAME_PLACE_DEG + usual_deg_s * 0.05) ** 2:
                continue
        start_s = times_s[first] - step_s
        if count:
            start_s = max(start_s, found[count - 1, 1])
        if times_s[i] - start_s >= MIN_FIXATION_S:
            found[count, 0], found[count, 1] = start_s, times_s[i]
            found[count, 2] = (sums[i + 1, 1] - sums[first, 1]) / (i + 1 - first) / width_deg
            found[count, 3] = (sums[i + 1, 2] - sums[first, 2]) / (i + 1 - first) / height_deg
            count += 1
        first = i + 1
    return found[:count], True


@kernel
def _speeds(sums: Floats, reach: int) -> Floats:
    """Degrees a second, from the mean of `reach` samples before each one to that of those after."""
    count = len(sums) - 1
    speeds = np.zeros(count)
    for i in range(reach, count - reach):
        low, high = i - reach, i + reach + 1
        span_s = sums[high, 0] - sums[i + 1, 0] - sums[i, 0] + sums[low, 0]
        across = sums[high, 1] - sums[i + 1, 1] - sums[i, 1] + sums[low, 1]
        down = sums[high, 2] - sums[i + 1, 2] - sums[i, 2] + sums[low, 2]
        speeds[i] = np.sqrt(across * across + down * down) / span_s
    return speeds


@kernel
def _in_saccade(speeds: Floats, peak_deg_s: float, settled_deg_s: float) -> Bools:
    """Each stretch that is above the settled speed throughout and above the peak somewhere."""
    moving = np.zeros(len(speeds), np.bool_)
    for i in range(1, len(speeds)):
        moving[i] = speeds[i] > (settled_deg_s if moving[i - 1] else peak_deg_s)
    for i in range(len(speeds) - 2, -1, -1):
        moving[i] |= moving[i + 1] and speeds[i] > settled_deg_s
    return moving
