"""From raw ECG to a band-passed signal whose usual beat has a height of +1."""

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.compiled import inlined, kernel
from cohelm_models.signals.medians import median

MAX_BRIDGED_S = 0.011


@kernel
def clean_ecg(
    ecg: Floats, lost: Bools, block: int, rate_hz: float, sections: Floats
) -> tuple[Floats, Bools]:
    """The signal at `rate_hz`, a sample for each `block`, and the samples that are in a hole."""
    signal, broken = _average_blocks(ecg, lost, block, rate_hz)
    _filter_both_ways(signal, sections)
    _turn_upright(signal, rate_hz)
    return signal, broken


@kernel
def _average_blocks(ecg: Floats, lost: Bools, block: int, rate_hz: float) -> tuple[Floats, Bools]:
    """The ECG at the working rate, level across its holes, and the samples that are in one."""
    signal, broken = np.zeros(len(ecg) // block), np.zeros(len(ecg) // block, np.bool_)
    level, origin, missing = 0.0, np.nan, 0
    for i in range(len(signal)):
        for j in range(i * block, (i + 1) * block):
            if abs(ecg[j]) < 1e30:  # not NaN, and safe to square
                if lost[j] or np.isnan(origin) or missing > MAX_BRIDGED_S * rate_hz * block:
                    origin, broken[i] = ecg[j] - level, True
                level, missing = ecg[j] - origin, 0
            else:
                broken[i] |= lost[j]
                missing += 1
            signal[i] += level
    return signal, broken


@kernel
def _filter_both_ways(signal: Floats, sections: Floats) -> None:
    """Two second-order sections, forwards then backwards, which leaves each peak in its place."""
    for start, stop, direction in ((0, len(signal), 1), (len(signal) - 1, -1, -1)):
        first = second = (0.0, 0.0)
        for i in range(start, stop, direction):
            between, first = _through_section(signal[i], sections, 0, first)
            signal[i], second = _through_section(between, sections, 1, second)


@inlined
def _through_section(
    before: float, sections: Floats, at: int, state: tuple[float, float]
) -> tuple[float, tuple[float, float]]:
    after = sections[at, 0] * before + state[0]
    near = sections[at, 1] * before + state[1] - sections[at, 4] * after
    return after, (near, sections[at, 2] * before - sections[at, 5] * after)


@kernel
def _turn_upright(signal: Floats, rate_hz: float) -> None:
    """Scale the usual beat to +1, and clip artefacts, which would blind the detector for long."""
    span = int(2 * rate_hz)
    highs, lows = np.zeros(len(signal) // span), np.zeros(len(signal) // span)
    for part in range(len(highs)):
        for i in range(part * span, (part + 1) * span):
            highs[part] = max(highs[part], signal[i])
            lows[part] = max(lows[part], -signal[i])
    high, low = median(highs), median(lows)
    scale = 0.0 if max(high, low) < 1e-30 else 1 / high if high >= low else -1 / low
    for i in range(len(signal)):
        signal[i] = min(max(signal[i] * scale, -2.5), 2.5)
