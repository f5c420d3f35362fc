from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_offline.solving.cassandra import read_pomdp
from cohelm_offline.solving.cassandra_writer import write_pomdp
from tests.offline.solving.references import random_model, tiger


@given(
    seed=st.integers(0, 10_000),
    shape=st.tuples(*[st.integers(1, 4)] * 3),
    density=st.sampled_from([0.0, 0.4, 1.0]),
    scale=st.sampled_from([0, 1e-30, 1, 1e30]),
    discount=st.floats(0, 1),
)
def test_a_model_comes_back_as_it_was(tmp_path_factory, seed, shape, density, scale, discount):
    pomdp = random_model(np.random.default_rng(seed), *shape, density)
    pomdp = replace(pomdp, reward=pomdp.reward * scale)
    path = tmp_path_factory.getbasetemp() / "written.pomdp"
    write_pomdp(pomdp, discount, path)
    again, declared = read_pomdp(path)
    assert declared == discount
    for names in ("states", "actions", "observations"):
        assert getattr(again, names) == getattr(pomdp, names)
    for table in ("transition", "observation", "reward", "start"):
        np.testing.assert_allclose(getattr(again, table), getattr(pomdp, table), rtol=1e-14)


@pytest.mark.parametrize("states", [("tiger left", "b"), ("é", "b"), ("a", "reset"), ("1", "0")])
def test_names_that_the_format_forbids_become_numbers(tmp_path, states):
    write_pomdp(replace(tiger(), states=states), 0.95, tmp_path / "tiger.pomdp")
    again, _ = read_pomdp(tmp_path / "tiger.pomdp")
    assert (again.states, again.actions) == (("0", "1"), tiger().actions)
    np.testing.assert_allclose(again.reward, tiger().reward)


def test_a_bad_discount_or_place_is_refused(tmp_path):
    with pytest.raises(CohelmError, match="from 0 to 1, not nan"):
        write_pomdp(tiger(), np.nan, tmp_path / "tiger.pomdp")
    (tmp_path / "file").touch()
    with pytest.raises(CohelmError, match=r"Cannot write .*tiger\.pomdp"):
        write_pomdp(tiger(), 0.95, tmp_path / "file" / "tiger.pomdp")
