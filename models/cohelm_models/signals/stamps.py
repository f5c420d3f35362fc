"""When samples were taken, given stamps that may only say when they arrived."""

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.compiled import kernel
from cohelm_models.signals.medians import median

MAX_RATE_ERROR = 0.01
PAUSE_S = 0.0503


@kernel
def date_by_count(
    stamps: Floats, elapsed_s: Floats, min_loss_s: float, jitter_s: float
) -> tuple[Floats, Bools]:
    """The time of each sample, and whether some were lost just before it.

    `elapsed_s` is the device's own account of time: the sample count over the rate, or the sum
    of the intervals so far. A stamp can be late but never early. So a pause that the next samples
    make up for is a burst, and one that they never make up for is a loss.

    If the two accounts of time drift apart, the declared rate or unit is wrong, and every sample
    is marked as following a loss.
    """
    count = len(stamps)
    least_lag_s, delays_s = np.empty(count), np.empty(count)
    least_s = np.inf
    for i in range(count - 1, -1, -1):
        lag_s = stamps[i] - elapsed_s[i]
        least_s = min(least_s, lag_s)
        least_lag_s[i], delays_s[i] = least_s, lag_s - least_s
    # Bursts lose whole packets, and a sample waits for half a packet on average.
    loss_s = max(min_loss_s, 1.25 * median(delays_s))

    times_s, lost = np.empty(count), np.zeros(count, np.bool_)
    offset_s = least_s
    early_s = late_s = np.inf
    for i in range(count):
        if i > 0 and least_lag_s[i] - least_lag_s[i - 1] > loss_s:
            lost[i] = True
            offset_s += least_lag_s[i] - least_lag_s[i - 1]
        times_s[i] = offset_s + elapsed_s[i]
        if 2 * i < count:
            early_s = min(early_s, stamps[i] - times_s[i])
        else:
            late_s = min(late_s, stamps[i] - times_s[i])
    if count > 1:
        half_s = (elapsed_s[-1] - elapsed_s[0]) / 2
        if abs(late_s - early_s) > jitter_s + MAX_RATE_ERROR * half_s:
            lost[:] = True
    return times_s, lost


@kernel
def date_by_rate(
    stamps: Floats, rate_hz: float, min_loss_s: float, jitter_s: float
) -> tuple[Floats, Bools]:
    """`date_by_count` for a regular stream."""
    elapsed_s = np.empty(len(stamps))
    for i in range(len(stamps)):
        elapsed_s[i] = i / rate_hz
    return date_by_count(stamps, elapsed_s, min_loss_s, jitter_s)


@kernel
def spread_bursts(stamps: Floats, rate_hz: float) -> tuple[Floats, float]:
    """Rising times for two samples or more, and the usual step between them.

    Stamps that are spaced out are believed, whatever rate was declared. Those that come in a
    clump are dated backwards from its end.
    """
    count = len(stamps)
    times_s = np.empty(count)
    for i in range(count - 1):
        times_s[i] = stamps[i + 1] - stamps[i]
    step_s = median(times_s[:-1]) if rate_hz > 0 else _mean_without_pauses(times_s[:-1])
    expected_s = (stamps[-1] - stamps[0]) / (count - 1)
    if rate_hz > 0:
        expected_s = min(expected_s, 1 / rate_hz)
    if step_s < 0.3 * expected_s:
        step_s = least_step_s = expected_s
    else:
        least_step_s = 0.7 * step_s

    times_s[-1] = stamps[-1]
    for i in range(count - 2, -1, -1):
        times_s[i] = min(stamps[i], times_s[i + 1] - least_step_s)
    return times_s, step_s


@kernel
def _mean_without_pauses(steps_s: Floats) -> float:
    total_s = count = 0.0
    for step_s in steps_s:
        if step_s < PAUSE_S:
            total_s, count = total_s + step_s, count + 1
    return total_s / count
