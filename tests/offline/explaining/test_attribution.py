import json
import math
import sys
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse.csgraph import connected_components
from typer.testing import CliRunner

from cohelm_models.errors import CohelmError
from cohelm_offline.explaining.attribution import attribute
from cohelm_offline.explaining.games import Game
from cohelm_offline.explaining.graphs import Agent, Graph, knowledge_graph
from cohelm_service.cli.main import app


def game_of(simulate, names="abc", graph=None):
    return Game.from_simulator(simulate, dict.fromkeys(names, (1, 0)), graph)


def by_definition(worth, count):
    values = np.zeros(count)
    for order in permutations(range(count)):
        for at, player in enumerate(order):
            values[player] += worth(order[: at + 1]) - worth(order[:at])
    return values / math.factorial(count)


@settings(max_examples=25)
@given(st.integers(1, 4), st.integers(0, 2**31))
def test_both_values_are_as_defined_for_any_game_and_graph(count, seed):
    random = np.random.default_rng(seed)
    table, names = random.normal(size=2**count), "abcd"[:count]
    linked = random.random((count, count)) < 0.15
    for player in range(1, count):
        linked[player, random.integers(player)] = True
    graph = Graph([(names[one], names[other]) for one, other in np.argwhere(linked)])
    game = Game(names, lambda present, _: table[present @ 2 ** np.arange(count)], graph)

    def worth(members):
        return table[sum(1 << int(one) for one in members)] - table[0]

    def worth_on_graph(members):
        members = np.array(members, int)
        parts, labels = connected_components(linked[np.ix_(members, members)], directed=False)
        return sum(worth(members[labels == part]) for part in range(parts))

    for method, definition in {"shapley": worth, "myerson": worth_on_graph}.items():
        found = attribute(game, method, simulations=2)
        assert found.samples[0] == pytest.approx(by_definition(definition, count))
        assert found.samples[0].sum() == pytest.approx(found.score - found.baseline)


def test_each_coalition_runs_once_on_a_common_seed_so_noise_cancels():
    calls = []

    def simulate(values, seed):
        calls.append((seed, *values.values()))
        return values["a"] * values["b"] + 100 * np.random.default_rng(seed).random()

    found = attribute(game_of(simulate), simulations=5)
    assert len(calls) == len(set(calls)) == found.runs == 5 * 8
    assert len({call[0] for call in calls}) == 5
    assert found.values == {"a": pytest.approx(0.5), "b": pytest.approx(0.5), "c": 0}
    assert found.p_values()["c"] == 1


@pytest.mark.parametrize("on_a_path", [False, True])
def test_many_players_are_sampled_within_the_budget(on_a_path):
    names = [f"p{at}" for at in range(70)]
    graph = Graph([(names[at], names[at + 1]) for at in range(69)]) if on_a_path else None
    game = Game(names, lambda has, _: 3.0 * has[:, :3].all(axis=1) + 2 * has[:, 69], graph)
    found = attribute(game, simulations=20, budget=560)
    assert not found.exact
    assert found.runs <= 20 * 560
    assert found.samples.sum(axis=1) == pytest.approx(5)
    assert found.samples.mean(axis=0)[[0, 1, 2, 69]] == pytest.approx([1, 1, 1, 2], abs=0.25)
    assert found.intervals["p0"][0] < found.values["p0"] < found.intervals["p0"][1]
    assert not found.samples[:, 3:69].any()


def test_intervals_and_tests_are_scipys_and_follow_the_seed():
    game = game_of(lambda values, seed: values["a"] * np.random.default_rng(seed).normal(0.4), "a")
    found, other = attribute(game, simulations=30), attribute(game, simulations=30, seed=1)
    one, another = found.samples[:, 0], other.samples[:, 0]
    assert found.intervals["a"] == pytest.approx(stats.ttest_1samp(one, 0).confidence_interval())
    assert found.p_values()["a"] == pytest.approx(stats.mannwhitneyu(one, 0 * one).pvalue)
    assert found.p_values(other)["a"] == pytest.approx(stats.mannwhitneyu(one, another).pvalue)
    assert found.values == attribute(game, simulations=30).values != other.values


def test_the_knowledge_graph_follows_the_six_rules():
    graph = knowledge_graph(Agent("a", ["n"], ["x", "y"], ["p", "q"]), Agent("b", "life"))
    expected = "a.x a.y,a.policy a.x,a.policy a.y,a.n a.policy,a.n b.life,a.p a.q,a.n a.p,a.n a.q"
    assert sorted(map(" ".join, graph.edges)) == sorted([*expected.split(","), "b.life b.policy"])
    assert graph.roots == ["a.n", "b.life"]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: game_of(max, graph=Graph([("a", "z")])), "names z"),
        (lambda: game_of(max, graph=Graph([("a", "b")])), "does not link c"),
        (lambda: game_of(max, graph=Graph(("a", "b"))), "pair of players"),
        (lambda: game_of(max, ""), "from 1 to 500"),
        (lambda: Game(["a", "a"], max), "name of its own"),
        (lambda: Game.from_simulator(max, {"a": 1}), "its replacement"),
        (lambda: knowledge_graph(Agent("a", [])), "necessary attribute"),
        (lambda: attribute(game_of(max), "myerson"), "need a graph"),
        (lambda: attribute(game_of(max), simulations=1), "at least 2"),
        (lambda: attribute(game_of(lambda *_: math.nan)), "the score is nan"),
        (lambda: attribute(game_of(lambda v, _: 1 / v["a"])), r"a, b, c replaced: Zero.*\.py, l"),
        (lambda: attribute(Game("ab", lambda *_: [1])), "one finite score"),
    ],
)
def test_faults_are_named(attempt, message):
    with pytest.raises(CohelmError, match=message):
        attempt()


OWN = """
from cohelm_offline.explaining.games import Game
from cohelm_offline.explaining.graphs import Graph
from rowing_rules import speed

print("loading")
players = {"<b>oar": (3, 0), "rower": (2, 0), "cox": ("loud", "mute")}
game = Game.from_simulator(speed, players, Graph([("<b>oar", "cox"), ("cox", "rower")]))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own.py").write_text(OWN, encoding="utf-8-sig")
    (tmp_path / "broken.py").write_text("\nimport no_such_module")
    rules = "def speed(v, seed):\n    print(v)\n    return v['<b>oar'] * v['rower']"
    (tmp_path / "rowing_rules.py").write_text(rules)
    return lambda options: CliRunner().invoke(app, f"explain {options}", catch_exceptions=False)


def test_the_command_runs_a_users_simulator_and_exposes_a_wrong_graph(run, tmp_path):
    result = json.loads(run("simulator own.py --method both --out page.html --json").stdout)
    assert result["values"] == pytest.approx({"<b>oar": 2, "rower": 2, "cox": 2})
    assert result["shapley"]["values"] == pytest.approx({"<b>oar": 3, "rower": 3, "cox": 0})
    assert max(result["p_between"].values()) < 0.001
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2
    assert "&lt;b&gt;oar" in page
    assert "<b>oar" not in page
    assert "3.000 to 3.000" in run("simulator own.py:game --method shapley").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("simulator absent.py", "no Python file"),
        ("simulator own.py:other", "defines no `other`"),
        ("simulator own.py:players", "gives no Game"),
        ("simulator broken.py", r"no_such_module' \(broken.py, line 2\)"),
        ("simulator own.py --out own.py --overwrite", r"must end in \.html"),
        ("arena --team clever", "Choose from random, smart, no-op"),
        ("arena --enemy own.py:players", "must be a function"),
        ("team --instead nothing", "No policy is named"),
    ],
)
def test_the_commands_refuse_what_they_cannot_use(run, options, message):
    with pytest.raises(CohelmError, match=message):
        run(options)


def test_a_simulator_may_use_up_its_values():
    players = {"stock": ([3, 3], [1]), "idle": (1, 0)}
    game = Game.from_simulator(lambda values, seed: values["stock"].pop(), players)
    assert attribute(game, simulations=2).values == {"stock": 2, "idle": 0}


def test_a_game_may_change_the_coalitions_that_it_is_given():
    def scores(present, seed):
        return np.logical_not(present, out=present)[:, 0]

    assert attribute(Game("ab", scores), simulations=2).values == {"a": -1, "b": 0}


@pytest.mark.parametrize("scores", [lambda present, _: present[:, 5], lambda *_: ["high"] * 4])
def test_a_game_that_fails_says_why(scores):
    with pytest.raises(CohelmError, match=r"gave no scores: \w+Error"):
        attribute(Game("ab", scores))
