"""From some seconds of raw ECG to the intervals between its beats.

sleepecg's Pan-Tompkins detector proposes beats. The commonest shape among them becomes a template,
and the beats that count are the places where the signal matches it. That drops ectopic beats and
most noise, finds beats that noise hid from the detector, and times each to a fraction of a sample.
"""

import numpy as np
from scipy.signal import butter

# The public detect_heartbeats spends 0.4 ms a call on setting up its filter, which is more than
# everything here takes. A test holds this stage of it to the public function's results.
from sleepecg._heartbeat_detection import _squared_moving_integration, _thresholding

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_models.signals.heart import NO_INTERVALS, Intervals
from cohelm_models.signals.medians import median
from cohelm_models.signals.qrs import REFRACTORY_S, commonest_shape, match_shape
from cohelm_models.signals.rhythm import normal_intervals

BAND_HZ = (5, 30)
MIN_WORKING_RATE_HZ = 160
INTEGRATION_S = 0.15
MIN_SIGNAL_S = 2.5
"""The detector learns its thresholds from two seconds, and reads them without a bounds check."""
MAX_BRIDGED_S = 0.011
QRS_HALF_S = 0.05
MIN_RIVAL_HEIGHT = 0.3


class BeatFinder:
    """Finds beats in ECG of one sampling rate, in any unit and either way up."""

    def __init__(self, rate_hz: float) -> None:
        self._block = max(1, int(rate_hz / MIN_WORKING_RATE_HZ))
        self._rate_hz = rate_hz / self._block
        self._sections = butter(2, BAND_HZ, "bandpass", output="sos", fs=self._rate_hz)

    def intervals(self, ecg: Floats, times_s: Floats, lost: Bools) -> Intervals:
        """The intervals in `ecg`. `lost` marks each sample that follows a loss."""
        if len(ecg) // self._block < MIN_SIGNAL_S * self._rate_hz:
            return NO_INTERVALS
        signal, broken = _average_blocks(ecg, lost, self._block, self._rate_hz)
        _filter_both_ways(signal, self._sections)
        _turn_upright(signal, self._rate_hz)
        proposed = propose_beats(signal, self._rate_hz)
        template = commonest_shape(signal, proposed, self._rate_hz)
        beats = match_shape(signal, template, self._rate_hz)
        end_s, rr_s, whole, undisturbed = _between_beats(
            beats, proposed, signal, broken, times_s, self._block, self._rate_hz
        )
        return Intervals(end_s, rr_s, normal_intervals(rr_s, whole, undisturbed))


def propose_beats(filtered: Floats, rate_hz: float) -> Ints:
    """Where sleepecg sees beats in a band-passed ECG."""
    # Its table of intervals is too short when beats fill the signal, as in noise; silence at the
    # end makes room.
    padded = np.concatenate((filtered, np.zeros(int(3 * REFRACTORY_S * rate_hz))))
    slope = np.correlate(padded, (-1.0, -2.0, 0.0, 2.0, 1.0), "same")
    energy = _squared_moving_integration(slope, int(INTEGRATION_S * rate_hz))
    return np.flatnonzero(_thresholding(padded, energy, rate_hz)[: len(filtered)])


@kernel
def _average_blocks(ecg: Floats, lost: Bools, block: int, rate_hz: float) -> tuple[Floats, Bools]:
    """The ECG at the working rate, level across its holes, and the samples that are in one."""
    signal, broken = np.zeros(len(ecg) // block), np.zeros(len(ecg) // block, np.bool_)
    level, origin, missing = 0.0, np.nan, 0
    for i in range(len(signal)):
        for j in range(i * block, (i + 1) * block):
            if abs(ecg[j]) < 1e30:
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
    b0, b1, b2, a1, a2 = (
        sections[0, 0],
        sections[0, 1],
        sections[0, 2],
        sections[0, 4],
        sections[0, 5],
    )
    d0, d1, d2, c1, c2 = (
        sections[1, 0],
        sections[1, 1],
        sections[1, 2],
        sections[1, 4],
        sections[1, 5],
    )
    for direction in (1, -1):
        start = 0 if direction > 0 else len(signal) - 1
        u1 = u2 = v1 = v2 = 0.0
        for step in range(len(signal)):
            i = start + direction * step
            middle = b0 * signal[i] + u1
            u1, u2 = b1 * signal[i] - a1 * middle + u2, b2 * signal[i] - a2 * middle
            signal[i] = d0 * middle + v1
            v1, v2 = d1 * middle - c1 * signal[i] + v2, d2 * middle - c2 * signal[i]


@kernel
def _turn_upright(signal: Floats, rate_hz: float) -> None:
    """Scale the usual beat to +1, and clip artefacts, which would blind the detector for long."""
    span = int(1.2 * rate_hz)
    highs, lows = np.zeros(len(signal) // span), np.zeros(len(signal) // span)
    for part in range(len(highs)):
        for i in range(part * span, (part + 1) * span):
            highs[part] = max(highs[part], signal[i])
            lows[part] = max(lows[part], -signal[i])
    high, low = median(highs), median(lows)
    scale = 0.0 if max(high, low) < 1e-30 else 1 / high if high >= low else -1 / low
    for i in range(len(signal)):
        signal[i] = min(max(signal[i] * scale, -2.5), 2.5)


@kernel
def _between_beats(
    beats: Floats,
    proposed: Ints,
    signal: Floats,
    broken: Bools,
    times_s: Floats,
    block: int,
    rate_hz: float,
) -> tuple[Floats, Floats, Bools, Bools]:
    """Each interval's end and length, whether it has no hole, and whether it has no rival beat."""
    count = max(len(beats) - 1, 0)
    end_s, rr_s = np.empty(count), np.empty(count)
    whole, undisturbed = np.ones(count, np.bool_), np.ones(count, np.bool_)
    margin, refractory = int(QRS_HALF_S * rate_hz), REFRACTORY_S * rate_hz
    opens_s = np.nan
    for k in range(len(beats)):
        sample = beats[k] * block + (block - 1) / 2
        beat_s = times_s[int(sample)] + (sample - int(sample)) / (rate_hz * block)
        if k > 0:
            end_s[k - 1], rr_s[k - 1] = beat_s, beat_s - opens_s
            for i in range(int(beats[k - 1]) - margin, int(beats[k]) + margin):
                whole[k - 1] &= not broken[i]
            for rival in proposed:
                if beats[k - 1] + refractory < rival < beats[k] - refractory:
                    undisturbed[k - 1] &= signal[rival] < MIN_RIVAL_HEIGHT
        opens_s = beat_s
    return end_s, rr_s, whole, undisturbed
