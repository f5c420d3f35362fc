import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.signals.gaze import Fixations, gaze_measures
from tests.models.signals.rigs import TASK, simulated_gaze, total

EDGES_S = np.array([0.0, 10.0, 20.0, 30.0])


def measure(*rows):
    return gaze_measures(Fixations(*np.array(rows).T), EDGES_S, TASK.areas)


def test_a_fixation_across_edges_is_split_and_counted_once():
    found = measure((9.5, 20.25, 0.7, 0.3))
    assert found["camera_fixations"].tolist() == [1, 0, 0]
    assert found["camera_dwell_s"].tolist() == [0.5, 10, 0.25]


def test_a_fixation_counts_where_it_reaches_80_ms():
    assert measure((9.95, 10.5, 0.5, 0.8))["map_fixations"].tolist() == [0, 1, 0]


def test_80_ms_is_enough_and_less_is_not():
    found = measure((1.1, 1.18, 0.1, 0.1), (12.0, 12.079, 0.1, 0.1))
    assert found["score_fixations"].tolist() == [1, 0, 0]


def test_a_border_belongs_to_one_area_and_the_wall_to_none():
    found = measure((1, 2, 0.35, 0.2), (11, 12, 1.2, 0.5), (21, 22, np.nan, 0.5))
    assert total(found, "_fixations").tolist() == [1, 0, 0]


def test_ragged_arrays_are_refused():
    with pytest.raises(CohelmError, match="same length"):
        Fixations(np.ones(2), np.ones(2), np.ones(2), np.ones(1))


@given(st.sets(st.floats(0.01, 29.99), max_size=20), st.integers(0, 100))
def test_totals_do_not_depend_on_where_the_edges_fall(inner_s, seed):
    truth = simulated_gaze(30, rate_hz=1, seed=seed)[2]
    found = gaze_measures(truth, np.array([0, *sorted(inner_s), 30]), TASK.areas)
    assert total(found, "_fixations").sum() == len(truth.x)
    assert total(found, "_dwell_s").sum() == pytest.approx((truth.end_s - truth.start_s).sum())
