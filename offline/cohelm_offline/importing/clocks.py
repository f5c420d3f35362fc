"""From the stamps that a stream's source gave to times on the recorder's clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cohelm_models.arrays import Floats
from cohelm_models.signals.samples import MAX_STEP_BACK_S

LONGEST_PAUSE_S = 3600.0
"""A longer step is a jump of the clock, unless the offsets show that the recorder ran so long."""
_RESET_S = 1.0
_MEASURED_WITHIN_S = 10.0
"""Recorders measure an offset every 5 s."""
_LONGEST_BACKDATING_S = 60.0
"""Events may be stamped with when they began, and so come out of order."""
_SMOOTHED_OVER = 5
_STRAY_SAMPLES = 10
_BURSTS_S = 2.0


@dataclass(frozen=True, eq=False)
class ClockOffsets:
    """What the recorder measured, every few seconds, of a source's clock."""

    at_s: Floats
    """On the source's clock."""
    offsets_s: Floats
    """What brought that clock to the recorder's."""

    @classmethod
    def of(cls, pairs: Sequence[tuple[float, float]] | Floats = ()) -> Self:
        table = np.array(pairs, dtype=float).reshape(-1, 2)
        return cls(*table[np.isfinite(table).all(axis=1)].T)

    @property
    def span_s(self) -> float:
        """How long the recorder is known to have run."""
        return float(np.ptp(self.at_s + self.offsets_s)) if len(self.at_s) else 0.0

    def correct(self, stamps: Floats) -> Floats:
        """Follow the clock as it drifts, and start afresh wherever it was reset."""
        if not len(self.at_s) or not len(stamps):
            return stamps
        eras = self._eras()
        if len(eras) == 1:
            return eras[0]._follow(stamps)
        breaks = np.abs(np.diff(stamps)) > _RESET_S
        for before, era in pairwise(eras):
            # A computer that slept resumes its stamps where they stopped, under a new offset.
            if not breaks[np.abs(stamps[:-1] - before.at_s[-1]) < _MEASURED_WITHIN_S].any():
                breaks |= (stamps[:-1] < era.at_s[0]) & (era.at_s[0] <= stamps[1:])
        runs: list[Floats] = []
        for run in np.split(stamps, np.flatnonzero(breaks) + 1):
            reached_s = runs[-1][-1] if runs else -np.inf
            eras = eras[int(np.argmin([era._misfit_s(run, reached_s) for era in eras])) :]
            runs.append(eras[0]._follow(run))
        return np.concatenate(runs)

    def _eras(self) -> list[Self]:
        """The offsets between one reset and the next. One that stands alone is a bad reading."""
        table = np.column_stack((self.at_s, self.offsets_s))
        if sound := [part for part in _split_at_resets(table) if len(part) > 1]:
            table = np.concatenate(sound)
        return [self.of(part) for part in _split_at_resets(table)]

    def _follow(self, stamps: Floats) -> Floats:
        order = np.argsort(self.at_s, kind="stable")
        padded = np.pad(self.offsets_s[order], _SMOOTHED_OVER // 2, mode="reflect")
        smoothed = np.median(sliding_window_view(padded, _SMOOTHED_OVER), axis=1)
        return np.asarray(stamps + np.interp(stamps, self.at_s[order], smoothed))

    def _misfit_s(self, run: Floats, reached_s: float) -> float:
        """How far the run sticks out of this era, or would go back in time if it belonged to it."""
        excess_s = (
            self.at_s[0] - run[0],
            run[-1] - self.at_s[-1],
            reached_s - (run[0] + self.offsets_s[0]) - _RESET_S,
        )
        return float(np.maximum(excess_s, 0).sum())


def close_jumps(times_s: Floats, rate_hz: float, ran_s: float) -> tuple[Floats, list[float]]:
    """Times in which samples carry on across each jump of the clock, and the jumps' sizes."""
    steps_s = np.diff(times_s)
    back_s = MAX_STEP_BACK_S if rate_hz else _LONGEST_BACKDATING_S
    is_jump = (steps_s < -back_s) | (steps_s > max(LONGEST_PAUSE_S, ran_s))
    if not is_jump.any():
        return times_s, []
    usual_s = 0.0 if is_jump.all() else float(steps_s[~is_jump].mean())
    runs = np.split(times_s, np.flatnonzero(is_jump) + 1)
    jumps_s = [_jump_s(*pair, rate_hz, usual_s) for pair in pairwise(runs)]
    shifts_s = np.cumsum([0.0, *jumps_s])
    trusted = next((at for at, run in enumerate(runs) if len(run) > _STRAY_SAMPLES), 0)
    return times_s - np.repeat(shifts_s - shifts_s[trusted], list(map(len, runs))), jumps_s


def _jump_s(before: Floats, after: Floats, rate_hz: float, usual_step_s: float) -> float:
    if not rate_hz:
        return float(after[0] - before[-1] - usual_step_s)
    # Stamps in bursts are late by varying amounts, so the promptest on each side are compared.
    count = math.ceil(_BURSTS_S * rate_hz)
    before, after = before[-count:], after[:count]
    lags_s = np.concatenate((before, after)) - np.arange(len(before) + len(after)) / rate_hz
    return float(lags_s[len(before) :].min() - lags_s[: len(before)].min())


def _split_at_resets(table: Floats) -> list[Floats]:
    return np.split(table, np.flatnonzero(np.abs(np.diff(table[:, 1])) > _RESET_S) + 1)
