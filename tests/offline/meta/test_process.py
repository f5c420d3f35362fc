"""The compiled dynamics and UCT, against plain sets of facts and value iteration."""

from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_offline.meta import Domain, Process, Simulation, Uct, planner


def process_of(name, **counts):
    return Process(Domain.built_in(name).with_counts(counts))


def follow(process, model, *names):
    """By the first outcome of each, in which nothing fails."""
    state, steps = process.start(model), []
    for name in names:
        _, step = process.outcomes(model, state, process.action_names(state).index(name))[0]
        state = step.state
        steps.append(step)
    return steps


def plain_blocks(state, order, grip):
    """The rules of blocks.toml, written again. A state is (facts, {activity: seconds run})."""
    facts, running = state
    choices = {}

    def begin(activity, drop, add=frozenset()):
        name = "{}({}, {})".format(*activity)
        choices[name] = [(1, facts - drop | add, running | {activity: 0}, 0)]

    for arm, block in product(("left", "right"), order):
        taken, held = {f"free({arm})", f"on_table({block})"}, {f"holding({arm}, {block})"}
        if taken <= facts:
            begin(("pick", arm, block), taken)
        if held <= facts:
            begin(("put_back", arm, block), held)
            if "tower_in_use" not in facts:
                begin(("stack", arm, block), held, {"tower_in_use"})
        if running.get(pick := ("pick", arm, block)):
            others = {one: run for one, run in running.items() if one != pick}
            choices[f"stop pick({arm}, {block})"] = [(1, facts | taken, others, 0)]
    if running:
        left = {one: (2 if one[0] == "pick" else 1) - run for one, run in running.items()}
        passed = min(left.values())
        going_on = {one: running[one] + passed for one in running if left[one] > passed}
        outcomes = [(1, facts)]
        for verb, arm, block in running.keys() - going_on.keys():
            back = {f"free({arm})", f"on_table({block})"}
            ways = {
                "pick": [(grip, {f"holding({arm}, {block})"}), (1 - grip, back)],
                "put_back": [(1, back)],
                "stack": [(1, {f"stacked({block})", f"free({arm})"})],
            }[verb]
            gone = {"tower_in_use"} if verb == "stack" else set()
            outcomes = [(p * q, so - gone | add) for p, so in outcomes for q, add in ways]
        choices["wait"] = [(p, so, going_on, passed) for p, so in outcomes]
    return choices


@given(st.integers(0, 10_000))
def test_the_compiled_steps_match_plain_sets_of_facts(seed):
    process, generator = process_of("blocks", block=3), np.random.default_rng(seed)
    model = process.unknowns.draw(generator)
    order, [grip] = process.unknowns.spelt_out(model).values()
    state = process.start(model)
    plain = {"free(left)", "free(right)", *(f"on_table({block})" for block in order)}, {}
    for _ in range(25):
        choices, names = plain_blocks(plain, order, grip), process.action_names(state)
        assert sorted(names) == sorted(choices)
        action = int(generator.integers(len(names)))
        outcomes = {
            frozenset(process.facts(step.state)) - {"(success)", "(failure)"}: (chance, step)
            for chance, step in process.outcomes(model, state, action)
        }
        expected = choices[names[action]]
        assert len(outcomes) == len(expected)
        chance, *plain, seconds = expected[generator.integers(len(expected))]
        found, step = outcomes[frozenset(plain[0])]
        stacked = [f"stacked({block})" in plain[0] for block in order]
        toppled = stacked != sorted(stacked, reverse=True)
        assert step.end == ("success" if all(stacked) else "failure" if toppled else None)
        assert (found, step.reward) == pytest.approx((chance, 10 * all(stacked) - 0.1 * seconds))
        state = step.state
        assert process.running(state) == {"{}({}, {})".format(*a): s for a, s in plain[1].items()}
        if step.end:
            break


def test_the_partner_works_unasked_at_a_pace_that_the_state_does_not_give_away():
    process, reaching = process_of("box", part=2), {}
    moves = ("fetch(left, base)", "wait", "hand_over(left, base)", "wait", "wait")
    for side, pace in product((0, 1), repeat=2):
        *_, handed, fitted = follow(process, ((0, 1), (side,), (pace,)), *moves)
        reaching[side, pace] = handed.state
        assert process.running(handed.state) == {"fit(base)": 0}
        assert handed.reward == pytest.approx(-0.1 - 0.1 * side)
        assert (fitted.seconds, "fitted(base)" in process.facts(fitted.state)) == (1 + pace, True)
    assert len(set(reaching.values())) == 1


def value_iteration(process, model):
    table, frontier = {}, [process.start(model)]
    while frontier:
        if (state := frontier.pop()) not in table:
            actions = range(len(process.decisions(state)))
            table[state] = [process.outcomes(model, state, action) for action in actions]
            frontier += [step.state for one in table[state] for _, step in one if not step.end]
    values, change = dict.fromkeys(table, 0.0), 1
    while change > 1e-8:
        worth = {
            state: [sum(p * (s.reward + values.get(s.state, 0)) for p, s in one) for one in actions]
            for state, actions in table.items()
        }
        change = max(abs(max(0, *worth[state]) - values[state]) for state in table)
        values = {state: max(0, *worth[state]) for state in table}
    return worth


@pytest.mark.parametrize(
    ("name", "counts", "model"),
    [("blocks", {"block": 3}, ((2, 0, 1), (0,))), ("box", {"part": 2}, ((1, 0), (1,), (1,)))],
)
def test_uct_gives_the_values_of_value_iteration_in_every_state(name, counts, model):
    process = process_of(name, **counts)
    exact, uct = value_iteration(process, model), Uct(process)
    assert len(exact) > 100
    for state, values in exact.items():
        assert np.abs(uct.values(model, state) - values).max() < 2e-4


def test_a_search_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(planner, "MAX_STATES", 256)
    process = process_of("blocks", block=6)
    model = process.unknowns.draw(np.random.default_rng(0))
    with pytest.raises(CohelmError, match="too large"):
        Uct(process).values(model, process.start(model))


def test_a_free_question_looks_ahead_only_while_both_arms_are_busy():
    process, model = process_of("box", part=2), ((0, 1), (0,), (0,))
    one, both, fetched = follow(process, model, "fetch(left, base)", "fetch(right, front)", "wait")
    assert Uct(process).next_choice(model, one.state) is None
    assert Uct(process).next_choice(model, both.state) == fetched.state


def test_an_episode_fails_at_the_horizon():
    process = Process(Domain.built_in("blocks").model_copy(update={"horizon": 2}))
    world = Simulation(process, ((0, 1, 2, 3), (0,)))
    first = world.step(world.start(), 0)
    assert (first.end, world.step(first.state, 0).end) == (None, "failure")


def test_nudges_are_as_likely_either_way_and_reach_every_model():
    unknowns, generator = process_of("blocks", block=3).unknowns, np.random.default_rng(0)
    model, moves = unknowns.draw(generator), Counter()
    for _ in range(12_000):
        moves[model, model := unknowns.nudge(model, generator)] += 1
    assert {to for _, to in moves} == set(product(permutations(range(3)), [(0,), (1,)]))
    for (origin, to), count in moves.items():
        assert abs(count - moves[to, origin]) < 4 * np.sqrt(count + moves[to, origin])
