from collections import Counter
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.study.schedule import balance_advice, order_of, rows_of, williams_square
from cohelm_models.study.templating import study_from, template_text

STUDY = study_from(template_text("thesis"))


def test_the_square_of_four_is_the_textbook_one():
    rows = ["".join("ABCD"[at] for at in row) for row in williams_square(4)]
    assert rows == ["ABDC", "BCAD", "CDBA", "DACB"]


@given(st.integers(2, 9), st.integers(0, 2**32 - 1), st.integers(1, 2))
def test_whole_rounds_balance_position_and_carry_over(size, seed, rounds):
    conditions = dict.fromkeys("abcdefghi"[:size], "random")
    study = STUDY.model_copy(update={"conditions": conditions, "seed": seed})
    orders = [order_of(study, slot, "") for slot in range(rounds * len(rows_of(study)))]
    positions = Counter(place for order in orders for place in enumerate(order))
    carry_overs = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(positions), len(set(positions.values()))) == (size * size, 1)
    assert (len(carry_overs), len(set(carry_overs.values()))) == (size * (size - 1), 1)


def test_a_random_order_has_each_condition_once_and_follows_the_seed():
    def orders(seed):
        study = STUDY.model_copy(update={"order": "random", "seed": seed})
        return [tuple(order_of(study, slot, "")) for slot in range(24)]

    assert all(sorted(order) == sorted(STUDY.conditions) for order in orders(1))
    assert orders(1) == orders(1) != orders(2)
    assert len(set(orders(1))) > 4


def test_it_says_when_the_number_does_not_balance():
    assert balance_advice(STUDY) is None
    advice = balance_advice(STUDY.model_copy(update={"participants": 26}))
    assert "2 of the 4 orders get 7, and the rest 6. Plan for 24 or 28" in advice
