import json
import time
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from cohelm_models.errors import CohelmError
from cohelm_models.firefighter.rules import ARROW_REPEAT_MS
from cohelm_service.cli.main import app
from cohelm_service.game.controls import Controls
from cohelm_service.game.host import Host, Situation
from cohelm_service.game.person import STEP_S, PersonsGame
from cohelm_service.link.client import GameClient
from cohelm_service.streams.lsl import local_clock_s
from tests.streams import TASK

ALONE = Situation()
IDLE, REST, MISSION = (Situation(phase, heard=True) for phase in ("idle", "rest", "mission"))


class Seat:
    def __init__(self, seed=0, on_ready=None):
        self.controls = Controls()
        self.game = PersonsGame(seed, self.controls, on_ready)

    def send(self, **message):
        self.controls.hear("page", json.dumps(message))

    def ask(self, request, situation):
        self.send(request=request)
        return self.game.present(situation)

    def rest(self, seconds):
        """How many samples that published."""
        chunks = [self.game.rest(STEP_S) for _ in range(round(seconds / STEP_S))]
        return sum(len(stamps) for chunk in chunks for stamps, _ in chunk)

    def play(self, seconds):
        """The stamp and the texts of each message."""
        steps = range(round(seconds / STEP_S))
        chunks = [self.game.play(STEP_S, TASK.actions["manual-off"])[0] for _ in steps]
        return [(stamps[0], texts[0]) for stamps, texts in chunks if len(stamps)]

    def fires_of_next_mission(self):
        self.game.start_mission()
        return [texts[1] for _, texts in self.play(40)]


def test_messages_are_a_real_persons_and_on_the_sensors_clock():
    seat = Seat()
    assert [(s.name, s.simulated) for s in seat.game.streams] == [
        ("nodejsString", False),
        ("nodejsFloat", False),
    ]
    seat.game.start_mission()
    seat.send(arrows=["left"])
    before_s = local_clock_s()
    messages = seat.play(7)
    assert len(messages) == 7
    assert before_s <= messages[0][0] <= messages[-1][0] <= local_clock_s()
    repeats = sum(texts[3].count("left") for _, texts in messages)
    assert repeats == pytest.approx(7000 / ARROW_REPEAT_MS, abs=1)


def test_a_seed_fixes_the_fires_which_differ_between_missions_and_ignore_practice():
    plain, practised = Seat(), Seat()
    practised.ask("start", ALONE)
    practised.rest(5)
    first = plain.fires_of_next_mission()
    assert first == practised.fires_of_next_mission()
    assert first != plain.fires_of_next_mission()
    assert first != Seat(seed=1).fires_of_next_mission()


def test_practice_publishes_nothing_and_gives_way_to_a_controller():
    seat = Seat()
    assert seat.ask("start", ALONE).practice
    seat.ask("swap-mode", ALONE)
    assert seat.rest(3) == 0
    frame = seat.game.present(IDLE)
    assert (frame.screen, frame.scene.remaining_s, frame.scene.auto) == ("mission", 597, True)
    seat.game.start_rest()
    assert seat.game.present(REST).screen == "rest"
    assert seat.ask("start", IDLE).screen == "idle"


def test_the_pages_buttons_and_earlier_keys_cannot_touch_a_controlled_mission():
    seat = Seat()
    seat.send(key="space")
    seat.game.start_mission()
    for request in ("start", "swap-mode", "dismiss"):
        seat.ask(request, MISSION)
    seat.play(1)
    frame = seat.game.present(MISSION)
    assert (frame.screen, frame.practice) == ("mission", False)
    assert (frame.scene.auto, frame.scene.shots) == (False, 0)


def test_a_setting_that_the_game_lacks_is_answered_with_its_safe_value():
    seat = Seat()
    seat.game.start_mission()
    asked = {"mode": "turbo", "alarms": "off", "lights": "on"}
    seat.game.play(STEP_S, asked)
    assert seat.game.applied(asked) == {"mode": "auto", "alarms": "off"}
    assert seat.game.present(MISSION).scene.auto


def test_an_ending_stays_up_until_it_is_dismissed():
    seat = Seat()
    seat.game.start_mission()
    assert seat.game.present(IDLE).ending == "stopped"
    seat.play(203)
    assert seat.game.present(MISSION).ending == seat.game.present(IDLE).ending == "battery"
    assert seat.ask("dismiss", IDLE).screen == "idle"


def test_a_double_click_says_ready_once():
    answers = []
    seat = Seat(on_ready=lambda: answers.append("ready"))
    assert seat.ask("start", ALONE).offer is None
    assert seat.game.present(IDLE).offer == "mission"
    seat.send(request="start")
    assert seat.ask("start", IDLE).offer is None
    assert answers == ["ready"]


def test_the_game_does_not_rush_through_the_time_that_a_stall_took():
    seat = Seat()
    seat.ask("start", ALONE)
    stalls_s = [1.0]

    def watch(_):
        if stalls_s:
            time.sleep(stalls_s.pop())
        if seat.game.elapsed_s >= 0.8:
            raise InterruptedError

    began = time.monotonic()
    with GameClient("tcp://127.0.0.1:0") as client, suppress(InterruptedError):
        next(Host(seat.game, client, TASK, 1, live_step_s=STEP_S, watch=watch).missions())
    # A slow machine only makes this longer.
    assert time.monotonic() - began > 1.4


@pytest.mark.parametrize(
    ("command", "advice"),
    [("game --speed=2", "Add --simulated"), ("demo --play --headless", "Leave out --headless")],
)
def test_a_person_cannot_be_hurried_or_hidden(command, advice):
    with pytest.raises(CohelmError, match=advice):
        CliRunner().invoke(app, command, catch_exceptions=False)
