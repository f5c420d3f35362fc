import json
import math
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.firefighter import messages
from cohelm_models.firefighter.game import ARROWS, CLICKS, KEYS, STEPS_MS, Game, Hands
from cohelm_models.firefighter.players.participant import Participant
from cohelm_models.firefighter.players.population import POPULATIONS
from cohelm_models.firefighter.tokens import TOKENS
from cohelm_models.task import firefighter_task

ACTIONS = firefighter_task().actions
MANUAL = ACTIONS["manual-off"]


def hold(game, seconds, hands, settings=MANUAL):
    steps = (game.step(hands, settings) for _ in range(round(1000 * seconds / game.step_ms)))
    return [message for message in steps if message]


def test_the_first_message_has_the_original_layout():
    game = Game(0)
    game.step(Hands(keys=["space", "push", "otherkeyDown"], clicks=["wrench"]), MANUAL)
    (message,) = hold(game, 1, Hands())
    nothing = "'" + ",".join(["false"] * 9) + "'"
    assert message.numbers[:8] == [599, 0, 0, 0, 0, 100, 50, 40]
    assert message.texts == [
        "'-1'", nothing, nothing, "'space'", "'push,wrench'", "'otherkeyDown'", "'keyboard'"
    ]  # fmt: skip


def test_the_newest_arrow_is_felt_within_one_step():
    game = Game(0)
    game.step(Hands(arrows=["left", "front"]), MANUAL)
    assert (game.elapsed_s, game.scene.heading) == (0.02, 0)
    assert game.scene.x > 0


@pytest.mark.parametrize("step_ms", STEPS_MS)
def test_nav_depends_only_on_how_long_an_arrow_is_held(step_ms):
    sent = hold(Game(0, step_ms=step_ms), 7, Hands(arrows=["left"]))
    assert sum(message.texts[3].count("left") for message in sent) == 50


def test_a_simulated_players_inputs_give_a_person_the_same_mission():
    participant, game = Participant(3, POPULATIONS["lab"], person=2), Game(3, 2, step_ms=100)
    participant.start_mission()
    sent = []
    while participant.end is None:
        settings = list(ACTIONS.values())[participant.ticks // 300 % 4]
        participant.play(0.1, settings)
        arrow, press = TOKENS[participant.inputs.arrow], TOKENS[participant.inputs.press]
        device = "keys" if participant.inputs.by_key else "clicks"
        hands = Hands([arrow] if arrow else [], **{device: [press] if press else []})
        sent += hold(game, 0.1, hands, settings)
    assert (game.score, game.end) == (participant.world.score, participant.end)
    assert game.score > 5
    assert [message.texts for message in sent] == messages.texts(participant.log)


def test_the_power_button_quits():
    game = Game(0)
    game.step(Hands(clicks=["giveUp"]), MANUAL)
    assert game.end == "quit"
    assert hold(game, 2, Hands()) == []


def test_a_flood_of_presses_is_over_within_half_a_second():
    game = Game(0)
    game.step(Hands(keys=["push"] * 10_000), MANUAL)
    (message,) = hold(game, 1, Hands())
    assert message.texts[4].count("push") == 16


@pytest.mark.parametrize(
    ("hands", "settings", "cause"),
    [
        (Hands(arrows=["space"]), MANUAL, "not an arrow"),
        (Hands(keys=["clickLeak0"]), MANUAL, "not a key"),
        (Hands(clicks=["keyboard"]), MANUAL, "not a click"),
        (Hands(), {"mode": "auto"}, "alarms must be on or off"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(hands, settings, cause):
    game = Game(0)
    with pytest.raises(CohelmError, match=cause):
        game.step(hands, settings)
    assert game.elapsed_s == 0


def test_a_step_must_divide_a_tick():
    with pytest.raises(CohelmError, match="not 30"):
        Game(0, step_ms=30)


any_hands = st.builds(
    Hands, *(st.lists(st.sampled_from(tokens), max_size=2) for tokens in (ARROWS, KEYS, CLICKS))
)


@given(st.lists(st.tuples(any_hands, st.sampled_from(list(ACTIONS)), st.integers(1, 15))))
def test_no_play_takes_the_world_out_of_range(moves):
    game = Game(1, step_ms=100)
    for hands, action, seconds in moves:
        hold(game, seconds, hands, ACTIONS[action])
        scene = game.scene
        assert json.loads(json.dumps(asdict(scene), allow_nan=False)) == asdict(scene)
        assert max(abs(scene.x), abs(scene.y)) <= 18
        assert abs(scene.heading) <= math.pi
        assert all(0 <= v <= 100 for v in (scene.battery, scene.robot_water, scene.ground_tank))
        assert scene.temperature >= 50
        assert abs(scene.wheel) <= 3
