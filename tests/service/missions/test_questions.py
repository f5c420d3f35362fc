"""Questions in a mission. They come when the test says; all that follows is the real controller."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Answered, Asked, Expired, Overridden
from cohelm_models.meta.supervision import Question
from cohelm_offline.importing.sources import import_windows
from cohelm_offline.replaying import replay
from cohelm_service.missions.operator_input import OperatorInput
from tests.service.missions.test_mission import Bench
from tests.service.study.labs import demo_bundle
from tests.streams import TASK

MODES = ("manual", "auto")


def question(kind):
    about = {"setting": "mode", "options": MODES, "leaning": "auto", "gain": 0.1, "risk": 0.2}
    return Question(kind=kind, windows=2 if kind == "steer" else 1, **about)


@pytest.fixture
def bundle():
    return demo_bundle().bundle


@pytest.fixture
def asking(tmp_path, bundle, monkeypatch):
    def make(*kinds):
        bench = Bench(tmp_path / "m.xdf", "supervised", bundle, ("gaze",))
        script, real = iter(kinds), bench.controller.ask

        def ask(windows):
            real(windows)
            assert bench.commands[-1] == bench.decisions[-1].settings, "the command goes first"
            return (kind := next(script, None)) and question(kind)

        monkeypatch.setattr(bench.controller, "ask", ask)
        return bench

    return make


def told(bench):
    kinds = Asked | Answered | Expired
    return [(entry.event, entry.window) for entry in bench.journal if isinstance(entry, kinds)]


@pytest.mark.parametrize("mode", MODES)
def test_an_answer_is_obeyed_once_and_replays_with_no_probability(asking, bundle, mode):
    bench = asking("which", "which", "which")
    bench.play(1, 10)
    with pytest.raises(CohelmError, match="Answer manual or auto, not 'on'"):
        bench.mission.answer(0, "on")
    bench.mission.answer(0, mode)
    bench.play(11, 20)
    with pytest.raises(CohelmError, match="already been answered"):
        bench.mission.answer(0, mode)
    bench.play(21, 30, auto=MODES.index(mode))
    with pytest.raises(CohelmError, match="no longer open"):
        bench.mission.answer(1, mode)
    bench.mission.finish("time")

    closings = [("answered", 0), ("expired", 1), ("expired", 2)]
    assert told(bench) == [each for at in range(3) for each in (("asked", at), closings[at])]
    assert [each.chosen_by for each in bench.decisions] == ["policy", "answer", "policy"]
    assert bench.decisions[1].settings["mode"] == mode
    replayed = replay(bench.mission.recorder.path, bundle)
    assert replayed["belief"].tolist() == [each.belief for each in bench.decisions]
    assert replayed["action"].tolist() == [each.action for each in bench.decisions]
    assert replayed["probability"].isna().tolist() == [False, True, False]
    assert import_windows([bench.mission.recorder.path]).frame["action_probability"].isna()[2]


@pytest.mark.parametrize("by_override", [False, True])
def test_steering_lets_go_by_itself_and_a_later_override_does_not(asking, bundle, by_override):
    bench = asking("steer")
    bench.play(1, 14)
    if by_override:
        bench.mission.set_override("manual-off")
    else:
        bench.mission.answer(0, "manual")
    assert bench.commands[-1]["mode"] == "manual"
    bench.play(15, 40)
    bench.mission.set_override("auto-off")
    bench.play(41, 70)
    bench.mission.finish("time")

    assert [at for at, each in enumerate(bench.decisions) if not each.overridden] == [0, 3]
    (lapse,) = (e for e in bench.journal if isinstance(e, Overridden) and e.lapsed)
    assert (lapse.action, lapse.seq) == (None, bench.decisions[3].seq)
    assert told(bench) == [("asked", 0), ("answered", 0)]
    replayed = replay(bench.mission.recorder.path, bundle)
    assert replayed["belief"].tolist() == [each.belief for each in bench.decisions]


def test_an_override_ends_a_question_whose_answer_it_would_overrule(asking):
    bench = asking("which")
    bench.play(1, 12)
    bench.mission.set_override("manual-off")
    assert told(bench) == [("asked", 0), ("expired", 0)]
    with pytest.raises(CohelmError, match="no longer open"):
        bench.mission.answer(0, "auto")
    bench.mission.finish("time")


@given(st.lists(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(MODES))), max_size=6))
def test_only_the_first_answer_that_names_a_question_reaches_its_step(clicks_by_window):
    operator = OperatorInput(TASK)
    for window, clicks in enumerate(clicks_by_window):
        operator.asked = Asked(mission="m", window=window, question=question("which"))
        refused = 0
        for named, mode in clicks:
            try:
                operator.choose(operator.question_for(named, mode), mode)
            except CohelmError:
                refused += 1
        meant = next((mode for named, mode in clicks if named == window), None)
        assert (operator.take_guidance().answer, refused) == (meant, len(clicks) - bool(meant))
        assert (operator.expire() is None) == bool(meant)
