import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_offline.solving import cassandra, entries
from cohelm_offline.solving.cassandra import read_pomdp

PREAMBLE = "discount: 0.9\nvalues: reward\nstates: a b c\nactions: go stay\nobservations: x y\n"
DEFAULTS = "T: * identity\nO: * uniform\n"


def test_the_preamble_may_use_counts_any_order_and_any_spacing(read):
    pomdp, discount = read(
        "actions:2 observations\n:\n1 # one\nstates : 2 discount:1e0 " + DEFAULTS
    )
    assert discount == 1
    assert (pomdp.states, pomdp.actions, pomdp.observations) == (("0", "1"), ("0", "1"), ("0",))


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("", [1 / 3] * 3),
        ("start: uniform", [1 / 3] * 3),
        ("start: 0.2 0 8e-1", [0.2, 0, 0.8]),
        ("start: b", [0, 1, 0]),
        ("start include: a 2", [0.5, 0, 0.5]),
        ("start exclude: 0", [0, 0.5, 0.5]),
    ],
)
def test_every_form_of_start(read, line, start):
    assert read(f"{PREAMBLE}{line}\n{DEFAULTS}")[0].start == pytest.approx(start)


def test_every_form_of_probability_and_later_entries_win(read):
    pomdp, _ = read(f"""{PREAMBLE} start: 0.25 0 0.75
        T: * uniform  T: * : * : * 0
        T: go  0 1 0  0 0 1  1 0 0
        T: go : b reset
        T: stay identity
        T: stay : a uniform
        T: 1 : 1  0.5 0.5 0
        T: * : c : * 0.5  T: * : c : b 0
        O: go  1 0  0 1  0.3 0.7
        O: stay uniform
        O: stay : a  0.1 0.9
        O: go : b uniform
        O: * : c : x 0.6  O: * : c : 1 0.4""")
    go = [[0, 1, 0], [0.25, 0, 0.75], [0.5, 0, 0.5]]
    stay = [[1 / 3] * 3, [0.5, 0.5, 0], [0.5, 0, 0.5]]
    np.testing.assert_allclose(pomdp.transition, [go, stay])
    np.testing.assert_allclose(pomdp.observation[..., 0], [[1, 0.5, 0.6], [0.1, 0.5, 0.6]])


@pytest.mark.parametrize("at_once", [1, 8, 1000])
def test_every_form_of_reward_is_averaged_over_what_follows(read, monkeypatch, at_once):
    monkeypatch.setattr(entries, "_REWARDS_AT_ONCE", at_once)
    pomdp, _ = read(f"""{PREAMBLE}
        T: go : *  0.2 0.3 0.5   T: stay identity   O: *  1 0  0.4 0.6  0.1 0.9
        R: * : * : * : * -1
        R: go : a  1 2  3 4  5 6
        R: * : b : b  7 +8
        R: go : * : c : y 9.5
        R: stay : c : * : * 0""")
    full = np.full((2, 3, 3, 2), -1.0)
    full[0, 0], full[:, 1, 1], full[0, :, 2, 1], full[1, 2] = (
        [[1, 2], [3, 4], [5, 6]],
        [7, 8],
        9.5,
        0,
    )
    expected = np.einsum("ast,ato,asto->as", pomdp.transition, pomdp.observation, full)
    np.testing.assert_allclose(pomdp.reward, expected)


def test_costs_are_negative_rewards(read):
    pomdp, _ = read(PREAMBLE.replace("reward", "cost") + DEFAULTS + "R: go : b : * : * 3")
    assert pomdp.reward.tolist() == [[0, -3, 0], [0, 0, 0]]


def test_a_file_without_observations_is_an_mdp(read):
    pomdp, _ = read(
        "discount: 0.5 states: 2 actions: 3 T: * uniform R: 0  1 2 3 4"
        " R: 1 : 0  5 7  R: 2 : * : 1 8"
    )
    assert (pomdp.observation == np.eye(2)).all()
    assert pomdp.reward.tolist() == [[1.5, 3.5], [6, 0], [4, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: Expected 'discount:', found the end of the file"),
        ("discount: 1.5", "line 1: The discount is 1.5"),
        ("values: profit", "Expected 'reward' or 'cost', found 'profit'"),
        ("states: 2\nstates: 2", "line 2: 'states:' is given twice"),
        ("states: a\nb a", "line 2: Two states are named 'a'"),
        ("actions: 2001", "a count from 1 to 2,000"),
        ("discount: 0 states: 9999 actions: 1\nT: * uniform", "2: The table is over the limit"),
        ("discount: 0 states: 4000 actions: 1\nR: 0 1", "line 2: The rewards are over the limit"),
        ("states: 0", "Expected the names of the states or a count"),
        ("states: 99999999999", "Expected the names of the states or a count"),
        ("discount: 0 states: 9999 actions: 999", "Actions times states is over the limit"),
        (
            PREAMBLE + "start: 0\nT: * identity",
            r"line 7: Expected a probability \(2 of 3\), found 'T'",
        ),
        (PREAMBLE + "start exclude: a b c", "line 6: The start excludes every state"),
        (PREAMBLE + "start: 1 1 0\n" + DEFAULTS, "line 6: The start belief sums to 2,"),
        (PREAMBLE + "T: run identity", "line 6: Expected one of the 2 actions, found 'run'"),
        (PREAMBLE + "T: go : 3 uniform", "line 6: Expected one of the 3 states, found '3'"),
        (PREAMBLE + "T: go : a : b -1", "line 6: Expected a probability, found '-1'"),
        (PREAMBLE + "T: go : a 1 0 0 0", "line 6: Expected 'T' or 'O' or 'R', found '0'"),
        (PREAMBLE + "O: go : a reset", "line 6: Expected a probability .*, found 'reset'"),
        (PREAMBLE + "R: go 1", "line 6: Expected ':' and a state"),
        (PREAMBLE + "R: go : a : a : x 1e999", "line 6: Expected a number, found '1e999'"),
        (PREAMBLE + "O: * uniform", "transition row of action 'go' and state 'a' sums to 0,"),
        (
            PREAMBLE + "O: *\n1 0\n0.5 0.4\n0 1\nT: * identity",
            "line 8: The observation row of action 'go' and state 'b' sums to 0.9,",
        ),
    ],
)
def test_a_fault_is_reported_with_its_line(read, text, message):
    with pytest.raises(CohelmError, match=message):
        read(text)


@pytest.mark.parametrize("entry", ["T: go identity\n", "T: go : * : * 0\n", "R: go : a : b 1 2\n"])
def test_entries_count_towards_the_limits_even_if_overwritten(read, monkeypatch, entry):
    monkeypatch.setattr(entries, "MOST_CELLS", 10)
    monkeypatch.setattr(cassandra, "_MOST_REWARD_ENTRIES", 3)
    with pytest.raises(CohelmError, match=r"line 9: The .* over the limit of"):
        read(PREAMBLE + entry * 5)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*map(st.sampled_from, ["01*", "012*", "012*", (0, 0.25, 0.5)]))))
def test_any_run_of_entries_fills_the_table_as_it_would_an_array(read, written):
    table, lines = np.zeros((2, 3, 3)), []
    for *place, chance in written:
        table[tuple(slice(None) if at == "*" else int(at) for at in place)] = chance
        lines.append(f"T: {' : '.join(place)} {chance}")
    table[..., 0] = 1 - table[..., 1:].sum(axis=2)
    lines += [f"T: {a} : {s} : 0 {table[a, s, 0]}" for a, s in np.ndindex(2, 3)]
    pomdp, _ = read(PREAMBLE + "\n".join(lines) + "\nO: * uniform")
    assert np.array_equal(pomdp.transition, table)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CohelmError, match=r"Cannot read .*absent\.pomdp"):
        read_pomdp(tmp_path / "absent.pomdp")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.data())
def test_a_damaged_file_gives_a_model_or_a_line(read, data):
    words = (PREAMBLE + "start: b " + DEFAULTS + "T: go : a reset R: * : a : b 1 2").split()
    place = data.draw(st.integers(0, len(words) - 1))
    words[place] = data.draw(st.sampled_from([*words, "", "*", "7", "-", "é", "nan"]))
    try:
        outcome = read(" ".join(words))[0].start.sum()
    except CohelmError as error:
        outcome = str(error)
    assert outcome == pytest.approx(1) or ", line 1: " in outcome
