"""The loop and the teaching feedback, over a planner that knows nothing of activities."""

import numpy as np
import pytest

from cohelm_models.meta.asking import NO, YES
from cohelm_models.meta.learner import Learner, LearningTerms
from cohelm_models.meta.roles import SimulatedOracle, Step
from cohelm_models.meta.teaching import Tip, teaching_tips

CODE = (2, 0, 1)


class Lock:
    """Planner, prior and world: three digits in turn, and a wrong one ends the episode."""

    def values(self, code, place):
        return 10.0 * (np.arange(3) == code[place])

    def draw(self, generator):
        return tuple(generator.integers(3, size=3).tolist())

    def nudge(self, code, generator):
        return self.draw(generator)

    def start(self):
        return 0

    def step(self, place, digit):
        if digit != CODE[place]:
            return Step(-1, 0, "failure")
        return Step(place + 1, 10, "success") if place == 2 else Step(place + 1, 0)


class ForeseenLock(Lock):
    def chance(self, model, state, action, step):
        return float((model[state] == action) == (step.end != "failure"))


class PatientLock(Lock):
    """A fourth action does nothing, at almost no cost."""

    def values(self, code, place):
        return np.append(super().values(code, place), 9.99)

    def step(self, place, digit):
        return Step(place, -0.01) if digit == 3 else super().step(place, digit)


def play(lock=None, episodes=3, particles=200, asking="meta", **terms):
    lock = lock or Lock()
    learner = Learner(lock, lock, LearningTerms(trust=0.999, **terms), particles, asking)
    return [learner.run_episode(lock, SimulatedOracle(lock, CODE)) for _ in range(episodes)]


def test_it_asks_for_each_digit_once_and_then_no_more():
    episodes = play(open_cost=0.25)
    assert [one.count("query") for one in episodes] == [3, 0, 0]
    assert [one.cost for one in episodes] == [0.75, 0, 0]
    assert all(one.success for one in episodes)


def test_with_one_particle_it_always_executes():
    episodes = play(particles=1, open_cost=0, yes_no_cost=0, observe_cost=0)
    assert not any(one.lessons for one in episodes)


def test_with_costly_queries_and_cheap_observation_it_observes_first_and_then_executes():
    first, *later = play(open_cost=100, observe_cost=0.5)
    assert [lesson.occasion for lesson in first.lessons] == ["demonstration"] * 3
    assert (first.observations, first.cost) == (1, 0.5)
    assert all(one.success and not one.lessons for one in later)


def test_it_puts_yes_no_questions_where_they_are_cheaper_and_never_one_twice():
    first, *_ = play(open_cost=100, yes_no_cost=0.125)
    asked = [(lesson.state, lesson.about) for lesson in first.lessons]
    assert first.success
    assert len(set(asked)) == len(asked) >= 3
    assert first.cost == 0.125 * len(asked)


def test_always_asking_does_and_never_asking_learns_only_from_what_happens():
    assert [one.count("query") for one in play(asking="always")] == [3, 3, 3]
    assert not any(one.success for one in play(asking="never", episodes=8))
    by_trial = play(ForeseenLock(), asking="never", episodes=8)
    assert by_trial[-1].success
    assert not any(one.lessons for one in by_trial)


def test_it_does_not_put_off_a_risk_for_ever():
    [episode] = play(PatientLock(), episodes=1, gain="value", open_cost=0.25)
    assert episode.success
    assert episode.count("query") == 3
    assert play(PatientLock(), episodes=1, asking="never")[0].steps <= 4


def test_it_learns_from_a_demonstration_that_it_did_not_ask_for():
    learner = Learner(Lock(), Lock())
    for place, digit in [*enumerate(CODE)] * 2:
        learner.learn(place, digit)
    assert learner.particles.likeliest == CODE


def test_a_noisy_oracle_errs_as_often_as_it_should():
    oracle = SimulatedOracle(Lock(), CODE, noise=0.3)
    named = np.mean([oracle.name(0, "query") == 2 for _ in range(2_000)])
    approved = np.mean([oracle.approves(0, 2, "query") for _ in range(2_000)])
    assert (named, approved) == pytest.approx((0.8, 0.85), abs=0.03)


class Fork:
    """Under the truth, model 0, actions 0 and 1 tie. Only 1 tells it from model 1."""

    def values(self, model, state):
        return np.array([[1.0, 1.0, 0.0], [1.0, 0.0, 1.0]][model])

    def draw(self, generator):
        return int(generator.integers(2))

    def nudge(self, model, generator):
        return 1 - model

    def start(self):
        return "fork"

    def step(self, state, action):
        return Step(state, 0, "success")


@pytest.mark.parametrize(
    ("answer", "is_sure", "tips"),
    [(0, True, [Tip(0, "fork", 0, 1)]), (1, True, []), (0, False, [])],
)
def test_feedback_names_the_answer_that_would_have_taught_more(answer, is_sure, tips):
    class Teacher:
        def name(self, state, occasion):
            return answer

    learner = Learner(Fork(), Fork(), asking="always")
    episode = learner.run_episode(Fork(), Teacher())
    for _ in range(3 * is_sure):
        learner.learn("fork", 1)
    assert teaching_tips(learner, episode) == tips


@pytest.mark.parametrize("is_honest", [True, False])
def test_feedback_names_a_yes_or_no_that_later_proved_wrong(is_honest):
    class Teacher:
        def approves(self, state, action, occasion):
            return (action < 2) == is_honest

    terms = LearningTerms(open_cost=100, yes_no_cost=0.4)
    learner = Learner(Fork(), Fork(), terms)
    episode = learner.run_episode(Fork(), Teacher())
    for _ in range(3):
        learner.learn("fork", 1)
    [(about, given)] = [(lesson.about, lesson.answer) for lesson in episode.lessons]
    tip = Tip(0, "fork", given, YES if about == 1 else NO, about)
    assert teaching_tips(learner, episode) == ([] if is_honest else [tip])
