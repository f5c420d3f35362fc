"""A lab's own meter: frontal theta and parietal alpha power from EEG."""

import numpy as np
from scipy.signal import butter, sosfilt, sosfilt_zi

MICROVOLTS = ("", "uv", "µv", "μv", "microvolt", "microvolts")
FLAT_UV = 0.5


class BandPower:
    id = "band-power"
    version = 1
    measures = ("theta_db", "alpha_db", "artefact")

    def __init__(self, stream, reject_uv=100):
        if not all(unit.lower() in MICROVOLTS for unit in stream.units):
            raise ValueError(f"it needs microvolts, not {stream.units}")
        self.reject_uv = reject_uv
        self.theta = Band(4, 8, stream.rate_hz)
        self.alpha = Band(8, 13, stream.rate_hz)

    def measure(self, stamps, values):
        swing_uv = np.ptp(values, axis=0)
        # A blink, a loose electrode or a NaN. It would ring on in the filters, so they restart.
        if not np.all((swing_uv > FLAT_UV) & (swing_uv < self.reject_uv)):
            self.theta.state = self.alpha.state = None
            return {"artefact": 1}
        frontal, parietal = values.T
        return {
            "theta_db": self.theta.power_db(frontal),
            "alpha_db": self.alpha.power_db(parietal),
            "artefact": 0,
        }


class Band:
    """A causal band-pass filter that carries its state from one window to the next."""

    def __init__(self, low_hz, high_hz, rate_hz):
        self.sections = butter(4, (low_hz, high_hz), "bandpass", fs=rate_hz, output="sos")
        self.settled = sosfilt_zi(self.sections)
        self.state = None

    def power_db(self, signal):
        if self.state is None:
            self.state = self.settled * signal[0]  # An amplifier's offset then starts no swing.
        filtered, self.state = sosfilt(self.sections, signal, zi=self.state)
        return 10 * np.log10(np.mean(filtered**2))
