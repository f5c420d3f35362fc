import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from cohelm_models.firefighter.players.participant import Participant
from cohelm_models.firefighter.players.population import POPULATIONS
from cohelm_offline.explaining.attribution import attribute
from cohelm_offline.explaining.team import PLAYERS, team_game
from cohelm_service.cli.main import app


def without(*absences):
    return np.array([[name not in absent.split() for name in PLAYERS] for absent in absences])


def fires(seed, mode, alarms, seconds=600):
    participant = Participant(seed, POPULATIONS["lab"], 0)
    participant.start_mission()
    participant.play(seconds, {"mode": mode, "alarms": alarms})
    return participant.world.score


@pytest.mark.parametrize("seed", range(2))
def test_each_replacement_is_the_mission_that_it_stands_for(seed):
    game = team_game(policy="auto-on", instead="manual-off")
    expected = {
        "": fires(seed, "auto", "on"),
        "controller.alarms": fires(seed, "auto", "off"),
        "controller.policy": fires(seed, "manual", "off"),
        "robot.autopilot": fires(seed, "manual", "on"),
        "robot.recharging": fires(seed, "auto", "on", 200),
        "robot.autopilot person.playing": 0,
    }
    *scores, unrefilled, alone = game.scores(
        without(*expected, "robot.refilling", "person.playing"), seed
    )
    assert scores == list(expected.values())
    assert 0 < unrefilled <= 7  # Five shots, and a shot may reach two trees.
    assert 0 < alone < scores[0] / 2  # Nobody fills the ground tank.


def test_each_ability_matters_in_manual_mode():
    game = team_game(policy="manual-on")
    coalitions = without("", "person.driving", "person.tending", "person.vigilance")
    whole, *lacking = np.mean([game.scores(coalitions, seed) for seed in range(6)], axis=0)
    assert max(lacking) < whole


def test_the_graph_loses_nothing_under_an_adaptive_policy():
    game, bits = team_game(), 2 ** np.arange(len(PLAYERS))
    table = game.scores(np.arange(2 * bits[-1])[:, None] & bits > 0, 0)
    played = replace(game, scores=lambda present, _: table[present @ bits])
    myerson, shapley = (attribute(played, one, simulations=2) for one in ("myerson", "shapley"))
    assert myerson.runs < shapley.runs
    assert myerson.values == pytest.approx(shapley.values)


def test_the_command_splits_the_whole_score_and_a_policy_in_its_own_place_earns_nothing():
    command = "explain team --policy auto-off --instead auto-off --simulations 2 --json"
    result = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
    assert (result["baseline"], result["simulated"]) == (0, True)
    assert sum(result["values"].values()) == pytest.approx(result["score"])
    assert result["values"]["robot.autopilot"] > 0
    assert result["values"]["controller.policy"] == result["values"]["controller.alarms"] == 0
