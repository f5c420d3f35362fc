"""The design of the ECG's filter. SciPy gives the same, but takes a second to import."""

import numpy as np

from cohelm_models.arrays import Floats


def butterworth_sections(band_hz: tuple[float, float], rate_hz: float) -> Floats:
    """(2, 6): `scipy.signal.butter(2, band_hz, "bandpass", output="sos", fs=rate_hz)`."""
    low, high = 4 * np.tan(np.pi * (np.array(band_hz) / (rate_hz / 2)) / 2)
    width, middle = high - low, np.sqrt(low * high)
    # The low-pass prototype's poles, moved to the band and then through the bilinear transform.
    half = -np.exp(1j * np.pi * np.array([-1.0, 1.0]) / 4) * width / 2
    spread = np.sqrt(half**2 - middle**2)
    analogue = np.concatenate([half + spread, half - spread])
    gain = width**2 * np.real(16 / np.prod(4 - analogue))
    poles = (4 + analogue) / (4 - analogue)
    # The pair nearest the unit circle comes last, with the nearer double zero, at 1 or -1.
    inner, outer = sorted(poles[poles.imag > 0], key=abs)
    zero = 1.0 if outer.real > 0 else -1.0
    sections = np.array(
        [
            [1, 2 * zero, 1, *np.poly([inner, inner.conjugate()])],
            [1, -2 * zero, 1, *np.poly([outer, outer.conjugate()])],
        ]
    )
    sections[0, :3] *= gain
    return sections
