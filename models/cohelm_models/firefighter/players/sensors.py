"""Simulated sensors: beats and fixations rendered as raw ECG and gaze samples.

Noise is a function of a sample's index, so a sample is the same however time is sliced.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.firefighter.dice import normal_at
from cohelm_models.firefighter.players.physiology import END_S, START_S, TRACKED, X_PX

ECG_HZ = 500
GAZE_HZ = 250

WAVES = np.array([
    # seconds after the R peak, width in seconds, microvolts
    (-0.170, 0.022, 120.0),   # P
    (-0.028, 0.008, -110.0),  # Q
    (0.000, 0.010, 1100.0),   # R
    (0.030, 0.009, -240.0),   # S
    (0.240, 0.045, 280.0),    # T
])  # fmt: skip
BEAT_REACH_S = 0.45
"""No wave of a beat shows further than this from its R peak."""
ECG_NOISE_UV = 12.0
GAZE_NOISE_PX = 1.5


@kernel
def render_ecg(beats_s: Floats, first_index: int, noise_key: int, ecg: NDArray[np.float32]) -> None:
    """Fill `ecg` (n, 1) with microvolts, from sample `first_index` on."""
    oldest = 0
    for row in range(len(ecg)):
        index = first_index + row
        time_s = index / ECG_HZ
        value = 50 * math.sin(math.tau * 0.25 * time_s) + 70 * math.sin(math.tau * 0.07 * time_s)
        value += ECG_NOISE_UV * normal_at(noise_key, 2 * index)
        for beat in range(oldest, len(beats_s)):
            lag_s = time_s - beats_s[beat]
            if lag_s < -BEAT_REACH_S:
                break
            if lag_s > BEAT_REACH_S:
                oldest = beat + 1
                continue
            for wave in range(len(WAVES)):
                widths = (lag_s - WAVES[wave, 0]) / WAVES[wave, 1]
                value += WAVES[wave, 2] * math.exp(-0.5 * widths * widths)
        ecg[row, 0] = value


@kernel
def render_gaze(
    fixations: Floats, first_index: int, noise_key: int, gaze: NDArray[np.float32]
) -> None:
    """Fill `gaze` (n, 2) with pixels. The fixations must span all of those samples."""
    current = 0
    for row in range(len(gaze)):
        index = first_index + row
        time_s = index / GAZE_HZ
        while fixations[current, END_S] < time_s:
            current += 1
        previous = max(current - 1, 0)
        way_left = 0.0
        if time_s < fixations[current, START_S]:
            left_s = fixations[previous, END_S]
            progress = (time_s - left_s) / (fixations[current, START_S] - left_s)
            seen = current > 0 and fixations[current, TRACKED] == 1
            way_left = 0.5 + 0.5 * math.cos(math.pi * progress) if seen else math.nan
        for axis in range(2):
            target, origin = fixations[current, X_PX + axis], fixations[previous, X_PX + axis]
            noise = GAZE_NOISE_PX * normal_at(noise_key, 4 * index + 2 * axis)
            gaze[row, axis] = target + way_left * (origin - target) + noise
