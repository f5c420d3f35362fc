"""A recorded stream as BIDS wants it: a row for each sample that there should have been."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

from cohelm_models.arrays import Floats, Ints
from cohelm_models.signals.stamps import spread_bursts

_CATCH_UP_S = 2.0
"""A pause that later samples have not made up for by then is a loss."""
_WRONG_RATE = 0.1


@dataclass(frozen=True, eq=False)
class Grid:
    rows: Ints
    """The row of each sample."""
    times_s: Floats
    """Of each row: as stamped, or interpolated where samples were lost."""
    start_s: float
    rate_hz: float
    """As measured."""

    def filled(self, values: Floats) -> Floats:
        table = np.full((len(self.times_s), values.shape[1]), np.nan)
        table[self.rows] = values
        return table


def grid_of(stamps: Floats, nominal_hz: float) -> Grid | None:
    """None if the stamps show no rate. No sample is changed, dropped or made up."""
    if len(stamps) < 2 or stamps[-1] <= stamps[0]:
        return None
    times_s, step_s = spread_bursts(np.ascontiguousarray(stamps), float(nominal_hz))
    if not step_s > 1e-6:
        return None
    period_s = 1 / nominal_hz if abs(step_s * nominal_hz - 1) < _WRONG_RATE else step_s
    counts = np.arange(len(stamps))
    # A stamp can be late but never early, so the promptest of those to come tells the time.
    lags_s, ahead = stamps - counts * period_s, 2 * round(_CATCH_UP_S / period_s / 2) + 1
    least_s = minimum_filter1d(lags_s, ahead, mode="nearest", origin=-(ahead // 2))
    steps_s = np.diff(least_s, prepend=least_s[0])
    delays_s = lags_s - least_s
    is_loss = steps_s > max(0.75 * period_s, 1.25 * float(np.median(delays_s)))
    # A recording may end within a burst, before the samples that would have made up for it.
    is_loss[-ahead:] &= steps_s[-ahead:] > 1.25 * delays_s.max()
    rows = counts + np.cumsum(np.rint(steps_s * is_loss / period_s).astype(np.int64))

    prompt_s, centred = least_s + counts * period_s, rows - rows.mean()
    period_s = float(np.sum(centred * (prompt_s - prompt_s[0])) / np.sum(centred**2))
    start_s = float(prompt_s.mean() - period_s * rows.mean())
    return Grid(rows, np.interp(np.arange(rows[-1] + 1), rows, times_s), start_s, 1 / period_s)
