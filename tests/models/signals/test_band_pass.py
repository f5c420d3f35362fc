import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter

from cohelm_models.signals.band_pass import butterworth_sections
from cohelm_models.signals.beats import BAND_HZ


@given(st.floats(61, 320))
def test_the_sections_are_scipys(rate_hz):
    expected = butter(2, BAND_HZ, "bandpass", output="sos", fs=rate_hz)
    np.testing.assert_allclose(butterworth_sections(BAND_HZ, rate_hz), expected, 0, 1e-13)
