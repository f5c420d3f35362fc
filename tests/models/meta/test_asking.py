"""Held to enumeration in fractions, which shares no code with it."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.meta.asking import (
    NO,
    YES,
    Terms,
    answer_chances,
    bayes_risk,
    choose,
    information_gain,
    reweighted,
    value_gain,
)

ETA = Fraction(9, 10)
TERMS = Terms(trust=0.9)
EVEN, OPPOSED = np.array([0.5, 0.5]), np.array([[4.0, 0.0], [0.0, 4.0]])


@st.composite
def cases(draw):
    """Small whole values, so that ties are common."""
    shares = draw(st.lists(st.integers(0, 9), min_size=1, max_size=4).filter(any))
    actions = draw(st.integers(1, 4))
    row = st.lists(st.integers(-3, 3), min_size=actions, max_size=actions)
    about = draw(st.none() | st.integers(0, actions - 1))
    return [Fraction(one, sum(shares)) for one in shares], [draw(row) for _ in shares], about


def floats(*tables):
    return [np.array(table, float) for table in tables]


def said(row, about):
    if about is not None:
        return [ETA, 1 - ETA] if row[about] == max(row) else [1 - ETA, ETA]
    odds = [ETA if value == max(row) else 1 - ETA for value in row]
    return [one / sum(odds) for one in odds]


def answers(weights, values, about):
    """Each answer's chance, and the weights after it."""
    for answer in range(len(said(values[0], about))):
        joint = [w * said(row, about)[answer] for w, row in zip(weights, values, strict=True)]
        yield sum(joint), [one / sum(joint) for one in joint]


def best_mean(weights, values):
    return max(
        sum(w * value for w, value in zip(weights, column, strict=True))
        for column in zip(*values, strict=True)
    )


def expected_divergence(weights, values, about):
    return sum(
        chance * before * math.log(before / after)
        for chance, posterior in answers(weights, values, about)
        for before, after in zip(weights, posterior, strict=True)
        if before
    )


def regret(weights, values):
    return min(
        sum(w * (max(row) - row[action]) for w, row in zip(weights, values, strict=True))
        for action in range(len(values[0]))
    )


def test_a_case_that_fits_on_paper():
    chances = answer_chances(OPPOSED, TERMS)
    assert reweighted(EVEN, chances[:, 0]) == pytest.approx([0.9, 0.1])
    # From (1/2, 1/2) to (9/10, 1/10). The other direction would give 0.368.
    assert information_gain(EVEN, chances) == pytest.approx(math.log(5 / 3))
    assert value_gain(EVEN, chances, OPPOSED) == pytest.approx(3.6 - 2)
    assert bayes_risk(EVEN, OPPOSED) == pytest.approx(2)
    assert answer_chances(OPPOSED, TERMS, about=0)[0, [YES, NO]] == pytest.approx([0.9, 0.1])


@given(cases())
def test_the_update_the_gains_and_the_risk_match_enumeration(case):
    weights, values, about = case
    w, q = floats(weights, values)
    chances = answer_chances(q, TERMS, about)
    outcomes = list(answers(*case))
    for column, (_, posterior) in zip(chances.T, outcomes, strict=True):
        assert reweighted(w, column) == pytest.approx(*floats(posterior))
    informed = sum(chance * best_mean(posterior, values) for chance, posterior in outcomes)
    assert value_gain(w, chances, q) == pytest.approx(float(informed - best_mean(weights, values)))
    assert information_gain(w, chances) == pytest.approx(expected_divergence(*case))
    assert bayes_risk(w, q) == pytest.approx(float(regret(weights, values)))
    assert -1e-12 <= value_gain(w, chances, q) <= bayes_risk(w, q) + 1e-12


@given(cases(), st.sampled_from([0.013, 0.11, 0.71]), st.sampled_from([0.013, 0.71]), st.booleans())
def test_the_choice_follows_8_15_and_8_40(case, open_cost, observe_cost, free):
    weights, values, _ = case
    terms = Terms(open_cost=open_cost, yes_no_cost=open_cost / 2, observe_cost=observe_cost)
    costs = {None: open_cost} | dict.fromkeys(range(len(values[0])), open_cost / 2)
    net = {
        about: expected_divergence(weights, values, about) - (0 if free else cost)
        for about, cost in costs.items()
    }
    unasked = "observe" if regret(weights, values) >= observe_cost else "execute"
    choice = choose(*floats(weights, values), terms, free)
    assert choice.kind == ("query" if max(net.values()) > 1e-9 else unasked)
    assert net[choice.about] == pytest.approx(max(net.values()))
    taken = best_mean(weights, [[row[choice.action]] for row in values])
    assert taken == best_mean(weights, values)


@given(cases(), st.sampled_from(["information", "value"]))
def test_one_particle_always_executes_though_help_is_free(case, gain):
    terms = Terms(gain=gain, open_cost=0, yes_no_cost=0, observe_cost=0)
    assert choose(*floats([1], case[1][:1]), terms).kind == "execute"


def test_actions_within_the_tie_are_named_as_often():
    chances = answer_chances(np.array([[1.0, 0.95, 0.0]]), Terms(tie=0.1))
    assert chances[0] == pytest.approx([9 / 19, 9 / 19, 1 / 19])
