import re

import pytest

from cohelm_models.errors import CohelmError
from cohelm_offline.meta import Domain, Process, Uct, compare
from cohelm_offline.meta.experiment import Settings, summary

TEA = """
format = 1
name = "tea"
start = ["idle"]
[objects]
extra = ["milk", "sugar", "lemon"]
[predicates]
idle = []
added = ["extra"]
served = []
[unknown]
liked = { some_of = "extra" }
[[activity]]
name = "add(?extra)"
when = ["idle", "not added(?extra)"]
begin = ["not idle"]
seconds = 2
done = ["added(?extra)", "idle"]
[[activity]]
name = "serve"
when = ["idle"]
begin = ["not idle"]
done = ["served"]
[[rule]]
when = ["added(?extra)", "not liked(?extra)"]
ends = "failure"
[[rule]]
when = ["served", "liked(?extra)", "not added(?extra)"]
ends = "failure"
[[rule]]
when = ["served"]
ends = "success"
"""
FLICKER = '[[rule]]\nwhen = ["idle"]\nthen = ["not idle"]\n'
FLICKER += '[[rule]]\nwhen = ["not idle"]\nthen = ["idle"]\n[[rule]]'
FIFTY = str([f"e{number}" for number in range(50)])


def learn(text):
    played = compare(Uct(Process(Domain.from_toml(text))), Settings(3, 3, noise=0), ["meta"])
    return summary(played["meta"])


def test_a_user_s_domain_with_an_unknown_goal_is_learnt():
    result = learn(TEA)
    assert result["success_rate"] == 1
    assert result["by_episode"]["queries"][0] > 0 == result["by_episode"]["queries"][-1]


def test_spaces_and_the_case_of_keywords_do_not_matter():
    typed = TEA.replace('"not added(?extra)"', '" NOT  added ( ?extra ) "')
    assert learn(typed.replace('["served"]', '"served()"').replace("when", "When")) == learn(TEA)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format = 1", "format = 2", "format"),
        ('["idle", "not', '["idel", "not', "activity add(?extra): there is no predicate 'idel'"),
        ('"idle", "not added(?extra)"', '"idle, not added(?extra)"', "one fact to a text"),
        ('"not added(?extra)"', '"not added"', "added does not fit added(extra)"),
        ('"not added(?extra)"', '"not added(extra)"', "needs ?extra or one of: milk"),
        ('"not added(?extra)"', '"not added(?x)"', "named after its type"),
        ('"not added(?extra)"', '"not added(?extra2)"', "uses ?extra2"),
        ('"not added(?extra)"', '"liked(?extra)"', "liked is unknown to the robot"),
        ('done = ["served"]', 'done = ["liked(milk)"]', "cannot be set"),
        ('name = "serve"', 'name = "served"', "the name served is taken"),
        ('name = "add(?extra)"', 'name = "add(milk)"', "a different variable for each"),
        ("seconds = 2", "seconds = 2.5", "seconds are whole"),
        ("seconds = 2", 'seconds = "2 s"', "a number with no quotes"),
        ("seconds = 2", "chance = 90", "from 0 to 1, not 90"),
        ('some_of = "extra"', 'some_of = "extras"', "there is no type 'extras'"),
        ('some_of = "extra"', 'some_of = "extra", order = "extra"', "exactly one of"),
        ('"sugar"', '"milk"', "lists milk twice"),
        ('ends = "success"', 'ends = "failure"', "give a goal"),
        ('ends = "success"', "cost = 1", "give `then` or `ends`"),
        ('start = ["idle"]', "", "ends in failure before the first decision"),
        ('done = ["served"]', 'done = ["idle"]', "cannot succeed"),
        ("[[rule]]", FLICKER, "undo one another"),
    ],
)
def test_a_mistake_is_named(old, new, complaint):
    with pytest.raises(CohelmError, match=re.escape(complaint)):
        learn(TEA.replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("serve(?extra, ?extra2)", "2,048 facts"), ("serve(?extra, ?extra2, ?extra3)", "20,000 ways")],
)
def test_a_domain_past_a_limit_is_refused(name, complaint):
    with pytest.raises(CohelmError, match=complaint):
        learn(TEA.replace('["milk", "sugar", "lemon"]', FIFTY).replace('"serve"', f'"{name}"'))
