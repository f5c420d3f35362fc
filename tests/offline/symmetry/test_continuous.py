import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from cohelm_models.errors import CohelmError
from cohelm_offline.evc import read_transitions
from cohelm_offline.symmetry import Density, Mapping, Samples, cases, control


@pytest.mark.parametrize(("name", "true"), [("cartpole", "SAR"), ("acrobot", "AAVI")])
def test_the_flow_accepts_the_mirror_and_nothing_false(name, true):
    samples = control.collect(name, 1_000)
    import torch  # noqa: F401  Loaded first, so that the limit reaches its threads.

    with threadpool_limits(1):
        density = Density(samples, updates=200)
        alleged = control.TRANSFORMATIONS[name]
        accepted = {label for label, one in alleged.items() if density.assess(one).accepted}
    assert accepted - {"TI"} == {true}


def test_the_cart_is_pushed_with_a_noisy_force():
    samples = control.collect("cartpole", 300)
    pushes = np.abs(samples.next_observations - samples.observations)[:, 1]
    assert pushes.std() / pushes.mean() == pytest.approx(0.2, abs=0.03)


def test_images_follow_their_originals_through_a_file(tmp_path):
    samples = Samples.of([[1.0], [0.0]], [0, 1], [[2.0], [0.0]], [5, 6], [True, False])
    samples.augmented([Mapping(scale=(-1,), actions={"0": "2", "2": "0"})]).write(
        tmp_path / "a.npz"
    )
    read = Samples.read(tmp_path / "a.npz")
    assert np.column_stack(list(vars(read).values())).tolist() == [
        [1, 0, 2, 5, 1, 0],
        [0, 1, 0, 6, 0, 0],
        [-1, 2, -2, 5, 1, 1],
    ]
    with pytest.raises(CohelmError, match="already augmented"):
        Density(read)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observations": [[np.nan]]}, "finite"),
        ({"actions": [0, 1]}, "1 rows"),
        ({"next_observations": [1]}, "shape"),
        ({"actions": np.array([None])}, "not numbers"),
    ],
)
def test_faulty_arrays_are_refused(tmp_path, changes, message):
    arrays = {"observations": [[1]], "actions": [0], "next_observations": [[1]]}
    np.savez(tmp_path / "a.npz", **arrays | changes)
    with pytest.raises(CohelmError, match=message):
        Samples.read(tmp_path / "a.npz")


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(CohelmError, match=r'pip install "\.\[flows\]"'):
        control.collect("cartpole", 10)


def test_arrays_keep_rewards_under_a_usual_name_and_make_nothing_up(tmp_path):
    np.savez(tmp_path / "a.npz", obs=[[1.0]], action=[0], next_obs=[[2.0]], reward=[5])
    cases.of_arrays(tmp_path / "a.npz").write_arrays([Mapping(scale=(-1,))], tmp_path / "b.npz")
    with np.load(tmp_path / "b.npz") as written:
        assert written["rewards"].tolist() == [5, 5]
        assert "terminals" not in written


def test_arrays_under_other_names_are_never_passed_over_in_silence(tmp_path):
    path, moves = tmp_path / "a.npz", {"obs": [[1.0]], "act": [0], "obs2": [[2.0]]}
    np.savez(path, **moves, rew=[5])
    assert Samples.read(path).rewards.tolist() == [5]
    assert not cases.of_arrays(path).notes
    np.savez(path, **moves, payoff=[5])
    assert "payoff" in cases.of_arrays(path).notes[0]
    np.savez(path, *moves.values())
    with pytest.raises(CohelmError, match=r"only .*arr_0"):
        Samples.read(path)
    with pytest.raises(CohelmError, match="NumPy's arrays, not text"):
        read_transitions(path)


def test_a_mapping_of_named_actions_is_refused_for_arrays():
    with pytest.raises(CohelmError, match="cannot map 'left' to 'right'"):
        Samples.of([[1]], [0], [[1]]).images(Mapping(actions={"left": "right", "right": "left"}))


def test_a_damaged_file_is_refused(tmp_path):
    rows = np.random.default_rng(0).normal(size=(100, 2))
    path = tmp_path / "a.npz"
    np.savez_compressed(path, observations=rows, actions=rows, next_observations=rows)
    path.write_bytes(path.read_bytes()[:66] + b"\xff" * 40 + path.read_bytes()[106:])
    with pytest.raises(CohelmError, match="damaged"):
        Samples.read(path)
