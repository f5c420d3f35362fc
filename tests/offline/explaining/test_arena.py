import json

import numpy as np
import pytest
from typer.testing import CliRunner

from cohelm_models.errors import CohelmError
from cohelm_offline.explaining.arena import ROLES, arena_game
from cohelm_offline.explaining.attribution import attribute
from cohelm_service.cli.main import app

NULL = [3, 4, 8, 12, 14]
# Table 7.2, Random against Random: the mean of its Shapley and Myerson columns.
PUBLISHED = [32.31, 0.195, 0.17, 0, 0, 32.555, 0.365, 0.18, 0, 0.36, 32.77, 0.55, 0, 0.54, 0]


def only(health, warrior=0):
    return [health[0], warrior, warrior, 0, 0, health[1], 0, 0, 0, 0, health[2], 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("team", "enemy", "score", "values"),
    [
        ("no-op", "no-op", 100, only([33.3333] * 3)),
        ("no-op", "random", 96.6667, only([32.2222] * 3)),
        ("no-op", "smart", 96.6667, only([32.2222] * 3)),
        ("smart", "no-op", 103.3333, only([34.4444, 33.3333, 33.3333], 1.1111)),
        ("random", "no-op", 103.3333, only([34.4444, 33.3333, 33.3333], 1.1111)),
    ],
)
def test_matches_without_luck_have_the_known_values(team, enemy, score, values):
    found = attribute(arena_game(team, enemy), simulations=2)
    assert found.score == pytest.approx(score, abs=0.001)
    assert list(found.values.values()) == pytest.approx(values, abs=0.001)


def test_the_command_gives_the_published_column_within_its_noise():
    command = "explain arena --team random --enemy random --json"
    result = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
    assert result["runs"] == 72 * 1000
    assert sum(result["values"].values()) == pytest.approx(result["score"])
    for (name, (low, high)), published in zip(result["intervals"].items(), PUBLISHED, strict=True):
        assert low - 0.02 <= published <= high + 0.02, name
        assert (result["p_values"][name] < 0.001) == (published > 0), name


@pytest.mark.parametrize(("team", "enemy"), [("random", "smart"), ("smart", "no-op")])
def test_myerson_is_shapley_and_null_players_get_nothing(team, enemy):
    game = arena_game(team, enemy)
    myerson = attribute(game, simulations=2)
    shapley = attribute(game, "shapley", simulations=2, budget=2**15)
    assert (myerson.runs, shapley.runs) == (2 * 1000, 2 * 2**15)
    assert myerson.samples == pytest.approx(shapley.samples, abs=1e-9)
    assert not myerson.samples[:, NULL].any()
    assert not shapley.samples[:, NULL].any()
    assert set(myerson.p_values(shapley).values()) == {1}


def smart(role, own, enemy, draw):
    if role == "priest":
        return min((one for one in ROLES if own[one]), key=own.get)
    return [one for one in ROLES if enemy[one]][-1]


def random(role, own, enemy, draw):
    living = [one for one, health in (own if role == "priest" else enemy).items() if health]
    return living[int(draw * len(living))]


def test_own_policies_play_as_the_built_in_ones_on_either_side():
    present = np.random.default_rng(0).random((60, 15)) < 0.85
    expected = arena_game("smart", "random").scores(present, 3)
    assert expected.min() < 100 < expected.max()
    assert arena_game(smart, random).scores(present, 3).tolist() == expected.tolist()


def test_aiming_at_a_slot_even_if_dead_gives_the_published_column_against_smart():
    def by_slot(role, own, enemy, draw):
        return ROLES[sum(health > 0 for health in enemy.values()) - 1] if role != "priest" else None

    found = attribute(arena_game("no-op", by_slot), simulations=2)
    expected = only([28.0556, 33.0556, 35.5556])
    assert list(found.values.values()) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("policy", "message"), [(lambda *_: 2, "or None, not 2"), (lambda: None, "failed: TypeError")]
)
def test_a_faulty_policy_is_named(policy, message):
    with pytest.raises(CohelmError, match=message):
        attribute(arena_game(policy, "smart"))
