import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.firefighter.game import MAX_WAITING_PRESSES, Game, Hands
from cohelm_service.game.controls import Controls
from tests.streams import TASK

NOTHING = Hands([], [], [])


def told(*messages, page="page", controls=None):
    controls = controls or Controls()
    for message in messages:
        controls.hear(page, json.dumps(message))
    return controls


def test_an_arrow_stays_held_and_a_press_counts_once():
    controls = told({"arrows": ["left", "front"]}, {"key": "space"}, {"click": "clickLeak4"})
    assert controls.take_hands() == Hands(["left", "front"], ["space"], ["clickLeak4"])
    assert controls.take_hands() == Hands(["left", "front"], [], [])


def test_a_tap_between_two_steps_lasts_one_step():
    controls = told({"arrows": ["back"]}, {"arrows": []})
    assert controls.take_hands().arrows == ["back"]
    assert controls.take_hands() == NOTHING


def test_a_page_lets_go_of_its_own_arrows_only():
    controls = told({"arrows": ["left"]})
    told({"arrows": []}, page="second tab", controls=controls)
    controls.take_hands()
    assert controls.take_hands().arrows == ["left"]
    controls.release("page")
    assert controls.take_hands() == NOTHING


def test_a_flood_is_dropped():
    controls = told(*[{"key": "space"}] * 1000)
    assert len(controls.take_hands().keys) == MAX_WAITING_PRESSES


@pytest.mark.parametrize(
    "message",
    ["", "{", "[]", "null", '{"key": 3}', '{"key": "giveUp"}', '{"arrows": ["up"]}', "[" * 9999],
    ids=lambda message: message[:20],
)
def test_nonsense_is_ignored(message):
    controls = Controls()
    controls.hear("page", message)
    assert controls.take_hands() == NOTHING


WORDS = st.sampled_from(["front", "space", "wrench", "clickLeak9", "start", "", None, 7])


@given(st.dictionaries(st.sampled_from(["arrows", "key", "click"]), WORDS | st.lists(WORDS)))
def test_whatever_gets_through_is_legal_in_the_game(message):
    game = Game(0)
    game.step(told(message).take_hands(), TASK.start_settings)
    assert game.elapsed_s > 0
