import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.study.forms import builtin_forms

FORMS = builtin_forms()
TLX = FORMS["nasa-tlx"]
IDS = [item.id for item in TLX.items]
RATINGS = dict(zip(IDS, (70, 10, 60, 40, 65, 25), strict=True))
WEIGHTS = dict(zip(IDS, (5, 0, 3, 2, 4, 1), strict=True))
CHOICES = {name: max(pair, key=WEIGHTS.get) for name, pair in TLX.pairs.items()}


def test_the_workload_check_case():
    TLX.check(RATINGS, CHOICES)
    scores = TLX.scores(RATINGS, CHOICES)
    assert len(CHOICES) == 15
    assert (scores["raw"], round(scores["weighted"], 2)) == (45, 59.67)
    assert (scores["overall"], scores["performance"]) == (scores["weighted"], 40)
    assert FORMS["raw-tlx"].scores(RATINGS, {})["overall"] == 45


def test_reversed_items_are_turned_round_and_the_scale_says_that_it_is_unvalidated():
    form = FORMS["fluency"]
    best = {item.id: 1 if item.reversed else 7 for item in form.items}
    assert set(form.scores(best, {}).values()) == {7}
    assert form.scores(dict.fromkeys(best, 6), {})["trust"] == (6 + 2) / 2
    assert not form.shown_in("fr").validated


@given(st.data())
def test_every_score_lies_between_the_ratings(data):
    form = data.draw(st.sampled_from(list(FORMS.values())))
    ratings = {item.id: data.draw(st.sampled_from(form.scale.points)) for item in form.items}
    choices = {name: data.draw(st.sampled_from(pair)) for name, pair in form.pairs.items()}
    form.check(ratings, choices)
    keyed = form.keyed(ratings).values()
    assert all(
        min(keyed) <= score <= max(keyed) for score in form.scores(ratings, choices).values()
    )


@pytest.mark.parametrize(
    ("ratings", "choices", "complaint"),
    [
        (RATINGS | {"mental": 72}, CHOICES, "steps of 5"),
        (RATINGS | {"mood": 5}, CHOICES, "no question 'mood'"),
        (RATINGS, {}, "Left: mental/physical"),
        ({}, CHOICES, "Left: mental, "),
        (RATINGS, CHOICES | {"mental/physical": "effort"}, "mental or physical"),
    ],
)
def test_wrong_answers_are_named(ratings, choices, complaint):
    with pytest.raises(CohelmError, match=complaint):
        TLX.check(ratings, choices)
