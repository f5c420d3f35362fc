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
CERTAIN_LIKENESS = 0.9
RIVAL_HEIGHT = 0.3
"""A proposed beat of another shape and this height, where the usual is 1, may be a real one."""
T_WAVE_S = 0.4
P_WAVE_S = 0.27
QUIET_HEIGHT = 0.17
"""Between one beat's T wave and the next one's P wave, a heart is silent."""
QUIET_IN_MEDIANS = 6.0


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
        noise = median(np.abs(signal))
        proposed = propose_beats(signal, self._rate_hz)
        template = commonest_shape(signal, proposed, noise, self._rate_hz)
        beats, likeness = match_shape(signal, template, self._rate_hz)

        samples = beats * self._block + (self._block - 1) / 2
        before = samples.astype(np.int64)
        beats_s = times_s[before] + (samples - before) / (self._rate_hz * self._block)
        rr_s = beats_s[1:] - beats_s[:-1]
        whole, certain = _inspect_intervals(
            beats, likeness, proposed, signal, broken, noise, self._rate_hz
        )
        return Intervals(beats_s[1:], rr_s, normal_intervals(rr_s, whole, certain))


def propose_beats(filtered: Floats, rate_hz: float) -> Ints:
    """Where sleepecg sees beats in a band-passed ECG."""
    # Its table of intervals is too short when beats fill the signal, as in noise; silence at the
    # end makes room.
    padded = np.concatenate((filtered, np.zeros(int(3 * REFRACTORY_S * rate_hz))))
    slope = np.correlate(padded, (-1.0, -2.0, 0.0, 2.0, 1.0), "same")
    energy = _squared_moving_integration(slope, int(INTEGRATION_S * rate_hz))
    peaks = np.flatnonzero(_thresholding(padded, energy, rate_hz)[: len(filtered)])
    return _climb_to_beats(peaks, filtered, int(REFRACTORY_S * rate_hz))


@kernel
def _climb_to_beats(peaks: Ints, signal: Floats, reach: int) -> Ints:
    """After a pause the detector settles for a P wave and skips the beat beside it. Undo that."""
    count = 0
    for peak in peaks:
        top = peak
        for i in range(max(peak - reach, 0), min(peak + reach + 1, len(signal))):
            if signal[i] > max(signal[top], 2 * signal[peak]):
                top = i
        if count == 0 or top != peaks[count - 1]:
            peaks[count] = top
            count += 1
    return peaks[:count]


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
    """Second-order sections, forwards then backwards, which leaves each peak in its place."""
    for start, stop, direction in ((0, len(signal), 1), (len(signal) - 1, -1, -1)):
        for section in range(len(sections)):
            b0, b1, b2, _, a1, a2 = sections[section]
            near = far = 0.0
            for i in range(start, stop, direction):
                before = signal[i]
                signal[i] = after = b0 * before + near
                near, far = b1 * before + far - a1 * after, b2 * before - a2 * after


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


@kernel
def _inspect_intervals(
    beats: Floats,
    likeness: Floats,
    proposed: Ints,
    signal: Floats,
    broken: Bools,
    noise: float,
    rate_hz: float,
) -> tuple[Bools, Bools]:
    """Whether each interval has no hole, and whether it is surely from one beat to the next.

    Without the second test, an ectopic beat after every normal one would pass for half the rate.
    """
    count = max(len(beats) - 1, 0)
    whole, certain = np.ones(count, np.bool_), np.ones(count, np.bool_)
    margin, refractory = QRS_HALF_S * rate_hz, REFRACTORY_S * rate_hz
    quiet = max(QUIET_HEIGHT, QUIET_IN_MEDIANS * noise)
    for k in range(count):
        opens, closes = beats[k], beats[k + 1]
        for i in range(int(opens - margin), int(closes + margin)):
            whole[k] &= not broken[i]
        certain[k] = min(likeness[k], likeness[k + 1]) > CERTAIN_LIKENESS
        for rival in proposed:
            if opens + refractory < rival < closes - refractory:
                certain[k] &= signal[rival] < RIVAL_HEIGHT
        for i in range(int(opens + T_WAVE_S * rate_hz), int(closes - P_WAVE_S * rate_hz)):
            certain[k] &= abs(signal[i]) < quiet
    return whole, certain
