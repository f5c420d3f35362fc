import statistics

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.signals.medians import median


@given(st.lists(st.floats(-5, 5) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=200))
def test_it_is_the_lower_median(values):
    assert median(np.array(values)) == statistics.median_low(values)


def test_sampling_a_long_array_is_not_fooled_by_a_period():
    for period in range(3, 40):
        assert median((np.arange(5120) % period == 0).astype(float)) == 0
