import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cohelm_models.errors import CohelmError
from cohelm_offline.solving import sarsop_format, text_files, vectors
from cohelm_offline.solving.cassandra import read_pomdp
from cohelm_offline.solving.policy_files import read_policy, write_policy
from cohelm_offline.solving.solver import solve
from cohelm_offline.solving.vectors import AlphaVectors
from tests.offline.solving.references import tiger

TIGER = tiger()
SARSOP = """<?xml version="1.0" encoding="ISO-8859-1"?>
<Policy version="0.1" type="value" model="modèle.pomdp">
<AlphaVector vectorLength="2" numObsValue="1" numVectors="2">
<Vector action="2" obsValue="0">1.5 -2e3 </Vector>
<SparseVector action="1" obsValue="0">
<Entry>1 7</Entry>
</SparseVector>
</AlphaVector> </Policy>"""
ALPHA = "2\n1.5000000000000000000000000 -2000.0 \n\n1\n0.0 7.0 \n\n"
SAMPLES = {".policy": SARSOP, ".alpha": ALPHA}

policies = st.integers(1, 4).flatmap(
    lambda count: st.builds(
        AlphaVectors,
        arrays(float, (count, 2), elements=st.floats(allow_nan=False, allow_infinity=False)),
        arrays(np.int64, count, elements=st.integers(0, 2)),
    )
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("policies")


def read_text(folder, suffix, text):
    (folder / f"tiger{suffix}").write_bytes(text.encode("latin-1"))
    return listed(read_policy(folder / f"tiger{suffix}", TIGER))


def listed(steps):
    return [(step.vectors.tolist(), step.actions.tolist()) for step in steps]


@given(st.lists(policies, min_size=1, max_size=3))
def test_policies_come_back_exactly(folder, steps):
    for name, kept in (("all.policy", steps), ("first.ALPHA", steps[:1])):
        write_policy(kept, folder / name)
        assert listed(read_policy(folder / name, TIGER)) == listed(kept)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", SAMPLES)
def test_each_format_is_read_as_its_solver_writes_it(folder, suffix, line_end):
    text = SAMPLES[suffix].replace("\n", line_end)
    assert read_text(folder, suffix, text) == [([[1.5, -2000], [0, 7]], [2, 1])]


def test_sarsops_own_file_gives_the_bound_that_it_reported(real_data):
    pomdp, _ = read_pomdp(real_data / "pomdp/firefighter_0.98.pomdp")
    [policy] = read_policy(real_data / "pomdp/firefighter_0.98.policy", pomdp)
    assert len(policy.actions) == 275
    assert (policy.vectors @ pomdp.start).max() == pytest.approx(17.3718, abs=1e-4)


@pytest.mark.parametrize(("suffix", "solver"), [(".policy", "sarsop"), (".alpha", "pomdp-solve")])
def test_pomdp_py_reads_what_we_write(folder, suffix, solver):
    conversion = pytest.importorskip("pomdp_py.utils.interfaces.conversion")
    solution = solve(TIGER, 0.95)
    write_policy(solution.steps, folder / f"ours{suffix}")
    theirs = conversion.AlphaVectorPolicy.construct(
        str(folder / f"ours{suffix}"), range(2), range(3), solver
    )
    assert [action for _, action in theirs.alphas] == solution.actions.tolist()
    assert theirs.value(TIGER.start) == pytest.approx(solution.lower, abs=1e-3)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        (".alpha", ALPHA, "", "line 1: Expected one of the 3 actions, found the end of the file"),
        (".alpha", "\n1\n", "\n3\n", "line 4: Expected one of the 3 actions, found '3'"),
        (".alpha", "\n1\n", "\n1 ", "line 4: Expected the action to stand alone"),
        (".alpha", "7.0", "7 1", "line 5: The vector has 3 values, but the model has 2 states"),
        (".alpha", "7.0", "nan", "line 5: Expected a number, found 'nan'"),
        (".alpha", "0.0 7.0", "", "line 4: Expected a number, found the end of the file"),
        (".policy", SARSOP, "", "line 1: This is not readable XML"),
        (".policy", SARSOP, "<Policy/>", "line 1: The file has no vectors"),
        (".policy", "</Policy>", "", "line 8: This is not readable XML"),
        (".policy", "ISO-8859-1", "runes", "line 1: This is not readable XML"),
        (".policy", "<Policy", "<!DOCTYPE a>\n<Policy", "line 2: .* no DOCTYPE"),
        (".policy", "<Entry>", "<Vector>", "line 6: <Vector> does not belong here"),
        (".policy", 'Length="2"', 'Length="9"', "line 3: The vectors have 9 values, but .* 2"),
        (".policy", 'Vectors="2"', 'Vectors="3"', "numVectors is 3, but the file has 2"),
        (".policy", 'ObsValue="1"', 'ObsValue="2"', "numObsValue is 2, but the file has 1"),
        (".policy", 'action="2"', "", "line 4: Expected a whole number as the attribute action"),
        (".policy", 'action="1"', 'action="3"', "line 5: Expected one of the 3 actions"),
        (".policy", '"1" obsValue="0"', '"1" obsValue="1"', "line 5: .* values of obsValue"),
        (".policy", "-2e3", "", r"line 4: Expected a number \(2 of 2\), found </Vector>"),
        (".policy", "-2e3", "1\n1", "line 5: Expected </Vector>, found '1'"),
        (".policy", "1 7", "2 7", "line 6: Expected one of the 2 states"),
        (".pg", "", "", r"must end in \.policy \(SARSOP\) or \.alpha"),
    ],
)
def test_a_fault_is_reported_with_its_line(folder, suffix, old, new, message):
    with pytest.raises(CohelmError, match=message):
        read_text(folder, suffix, SAMPLES.get(suffix, "").replace(old, new))


@given(st.sampled_from(list(SAMPLES)), st.data())
def test_a_damaged_file_gives_a_policy_or_a_line(folder, suffix, data):
    text = SAMPLES[suffix]
    place = data.draw(st.integers(0, len(text) - 1))
    damaged = text[:place] + data.draw(st.text('<>"/ \n-e9\0', max_size=2)) + text[place + 1 :]
    try:
        outcome = len(read_text(folder, suffix, damaged)[0][0][0])
    except CohelmError as error:
        outcome = str(error)
    assert outcome == 2 or ", line " in outcome


@pytest.mark.parametrize(
    ("suffix", "module", "limit"),
    [
        (".alpha", text_files, "LIMIT_MB"),
        (".policy", sarsop_format, "LIMIT_MB"),
        (".policy", vectors, "_MAX_VALUES"),
    ],
)
def test_sizes_are_limited(folder, monkeypatch, suffix, module, limit):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(CohelmError, match="over the limit of 0"):
        read_text(folder, suffix, SAMPLES[suffix])


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_missing_file_is_named(folder, suffix):
    with pytest.raises(CohelmError, match=r"Cannot read .*absent"):
        read_policy(folder / f"absent{suffix}", TIGER)
