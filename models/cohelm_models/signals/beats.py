"""From some seconds of raw ECG to the intervals between its beats.

sleepecg's Pan-Tompkins detector proposes beats. The commonest shape among them becomes a template,
and the beats that count are the places where the signal matches it. That drops ectopic beats and
most noise, finds beats that noise hid from the detector, and times each to a fraction of a sample.
"""

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_models.signals.band_pass import butterworth_sections
from cohelm_models.signals.ecg_cleaning import clean_ecg
from cohelm_models.signals.heart import NO_INTERVALS, Intervals
from cohelm_models.signals.medians import median
from cohelm_models.signals.pan_tompkins import squared_moving_integration, thresholding
from cohelm_models.signals.qrs import REFRACTORY_S, commonest_shape, match_shape
from cohelm_models.signals.rhythm import normal_intervals

BAND_HZ = (5, 30)
MIN_WORKING_RATE_HZ = 160
INTEGRATION_S = 0.15
MIN_SIGNAL_S = 2.5
"""The detector learns its thresholds from two seconds, and reads them without a bounds check."""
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
        self._sections = butterworth_sections(BAND_HZ, self._rate_hz)

    def intervals(self, ecg: Floats, times_s: Floats, lost: Bools) -> Intervals:
        """The intervals in `ecg`. `lost` marks each sample that follows a loss."""
        if len(ecg) // self._block < MIN_SIGNAL_S * self._rate_hz:
            return NO_INTERVALS
        signal, broken = clean_ecg(ecg, lost, self._block, self._rate_hz, self._sections)
        proposed = propose_beats(signal, self._rate_hz)
        return Intervals(
            *_time_beats(signal, broken, proposed, times_s, self._block, self._rate_hz)
        )


def propose_beats(filtered: Floats, rate_hz: float) -> Ints:
    """Where sleepecg sees beats in a band-passed ECG."""
    # Its table of intervals is too short when beats fill the signal, as in noise; silence at the
    # end makes room.
    padded, slope = _pad_and_differentiate(filtered, int(3 * REFRACTORY_S * rate_hz))
    energy = squared_moving_integration(slope, int(INTEGRATION_S * rate_hz))
    is_peak = thresholding(padded, energy, rate_hz)
    return _climb_to_beats(is_peak, filtered, int(REFRACTORY_S * rate_hz))


@kernel
def _pad_and_differentiate(signal: Floats, silence: int) -> tuple[Floats, Floats]:
    """The signal with silence after it, and Pan and Tompkins's five-point slope of that."""
    wide, slope = np.zeros(len(signal) + silence + 4), np.empty(len(signal) + silence)
    for i in range(len(signal)):
        wide[i + 2] = signal[i]
    for i in range(len(slope)):
        slope[i] = -wide[i] - 2 * wide[i + 1] + 2 * wide[i + 3] + wide[i + 4]
    return wide[2:-2], slope


@kernel
def _climb_to_beats(is_peak: Bools, signal: Floats, reach: int) -> Ints:
    """After a pause the detector settles for a P wave and skips the beat beside it. Undo that."""
    beats, count = np.empty(len(signal), np.int64), 0
    for peak in range(len(signal)):
        if not is_peak[peak]:
            continue
        top = peak
        for i in range(max(peak - reach, 0), min(peak + reach + 1, len(signal))):
            if signal[i] > max(signal[top], 2 * signal[peak]):
                top = i
        if count == 0 or top != beats[count - 1]:
            beats[count] = top
            count += 1
    return beats[:count]


@kernel
def _time_beats(
    signal: Floats, broken: Bools, proposed: Ints, times_s: Floats, block: int, rate_hz: float
) -> tuple[Floats, Floats, Bools]:
    """The fields of `Intervals`."""
    noise = median(np.abs(signal))
    template = commonest_shape(signal, proposed, noise, rate_hz)
    beats, likeness = match_shape(signal, template, rate_hz)
    beats_s, rr_s = np.empty(len(beats)), np.empty(len(beats))
    for k in range(len(beats)):
        sample = beats[k] * block + (block - 1) / 2
        beats_s[k] = times_s[int(sample)] + (sample - int(sample)) / (rate_hz * block)
        rr_s[k] = beats_s[k] - beats_s[max(k - 1, 0)]
    whole, certain = _inspect_intervals(beats, likeness, proposed, signal, broken, noise, rate_hz)
    return beats_s[1:], rr_s[1:], normal_intervals(rr_s[1:], whole, certain)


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
