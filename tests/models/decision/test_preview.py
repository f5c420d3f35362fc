import pytest

from cohelm_models.decision.controller import Controller
from tests.models.meta.test_personal import BUSY, CHEAP, IDLE, MANUAL, TASK, UNLIKE


@pytest.mark.parametrize("policy", ["random", "personal", "supervised"])
def test_a_preview_foretells_the_step_and_changes_nothing(policy):
    plain, previewed = (Controller(TASK, policy, UNLIKE, supervision=CHEAP) for _ in range(2))
    for window, features in enumerate([BUSY, IDLE, {}, BUSY, BUSY]):
        previewed.preview(window + 3, MANUAL, IDLE)
        foretold = previewed.preview(window, MANUAL, features)
        decision = plain.step(window, MANUAL, features)
        assert foretold == previewed.step(window, MANUAL, features) == decision
        assert (previewed.ask(), previewed.weights) == (plain.ask(), plain.weights)
