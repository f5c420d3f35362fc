"""Which intervals belong to the heart's normal rhythm."""

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.compiled import kernel
from cohelm_models.signals.medians import median

SHORTEST_RR_S = 60 / 221
LONGEST_RR_S = 60 / 29
MIN_WITNESSES = 3
MAX_DEVIATION = 0.35
"""From the median interval. A missed beat adds 100 %; a false one takes 50 % or more."""
MAX_USUAL_CHANGE = 0.135
"""Beyond this there is no rhythm to be held to: it is fibrillation, or spikes of noise."""
MIN_JUMP = 0.125
MAX_JUMP = 0.3
JUMP_IN_MEDIANS = 5.0


@kernel
def normal_intervals(rr_s: Floats, whole: Bools, certain: Bools) -> Bools:
    """Which of some adjacent intervals, a few dozen at most, run from one normal beat to the next.

    Only `whole` intervals can be normal. Of those, the `certain` ones set the rhythm that all are
    held to. A change from one interval to the next is too abrupt when it is several times this
    person's usual one, so that deep breathing passes and a premature beat does not.
    """
    count = len(rr_s)
    normal = np.zeros(count, np.bool_)
    scratch, found = np.empty(count), 0
    for i in range(count):
        normal[i] = whole[i] and SHORTEST_RR_S < rr_s[i] < LONGEST_RR_S
        if normal[i] and certain[i]:
            scratch[found] = rr_s[i]
            found += 1
    if found < MIN_WITNESSES:
        return np.zeros(count, np.bool_)
    usual_s = median(scratch[:found])

    found = 0
    for i in range(1, count):
        if normal[i] and certain[i] and normal[i - 1] and certain[i - 1]:
            scratch[found] = abs(rr_s[i] - rr_s[i - 1])
            found += 1
    usual_change_s = median(scratch[:found]) if found else 0.0
    if usual_change_s > MAX_USUAL_CHANGE * usual_s:
        return np.zeros(count, np.bool_)
    jump_s = min(max(JUMP_IN_MEDIANS * usual_change_s, MIN_JUMP * usual_s), MAX_JUMP * usual_s)

    previous_s, after_early_beat = usual_s, False
    for i in range(count):
        # Slowing down can be sudden, on breathing out; the return from it is not an early beat.
        early = rr_s[i] < min(previous_s, usual_s) - jump_s
        late = rr_s[i] > max(previous_s, usual_s) + 2 * jump_s
        stray = abs(rr_s[i] - usual_s) > MAX_DEVIATION * usual_s
        # Of two beats that are far too close, either may be the false one.
        crowded = i + 1 < count and whole[i + 1] and rr_s[i + 1] < usual_s / 2
        normal[i] &= not (stray or early or late or crowded or after_early_beat)
        previous_s = rr_s[i] if normal[i] else usual_s
        after_early_beat = early and whole[i]
    return normal
