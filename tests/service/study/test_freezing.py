import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.study.templating import study_from, template_text
from cohelm_models.task import firefighter_task
from cohelm_service.missions.bundles import load_named_bundle
from cohelm_service.study.freezing import amendment, frozen_as
from tests.service.study.labs import lab, short_study

TASK = firefighter_task()


@pytest.mark.parametrize(
    ("text", "bundle", "complaint"),
    [
        (template_text("thesis"), "demo", "only a pilot may use it"),
        (template_text("thesis"), None, "needs a bundle"),
        (template_text("collection", 15), None, "multiple of 10 s"),
        (template_text("collection").replace("= 600", "= 610"), None, "up to 600 s"),
    ],
    ids=["simulated", "no bundle", "part of a window", "too long"],
)
def test_a_study_that_could_not_run_is_refused_at_once(tmp_path, text, bundle, complaint):
    with pytest.raises(CohelmError, match=complaint):
        frozen_as(study_from(text), TASK, bundle and load_named_bundle(bundle), tmp_path)


def test_a_change_is_free_at_first_then_needs_a_reason_and_never_moves_the_schedule(tmp_path):
    def change(reason=None, version=None, bundle=None, **settings):
        new = frozen_as(
            short_study(**settings), TASK, bundle and load_named_bundle(bundle), tmp_path
        )
        new = new.model_copy(update={"cohelm_version": version or new.cohelm_version})
        return amendment(runner.state, new, reason)

    with lab(tmp_path, short_study()) as runner:
        assert change(seed=5).reason is None
        runner.enrol("P01")
        assert change() is None
        assert change(backup="/elsewhere").reason is None
        for difference, named in [
            ({"consent_version": "2"}, "the study file"),
            ({"bundle": "demo"}, "the bundle"),
            ({"version": "99"}, "cohelm's version"),
        ]:
            with pytest.raises(CohelmError, match=f"changed: {named}. .*--amend"):
                change(**difference)
        with pytest.raises(CohelmError, match="seed can no longer change"):
            change("Bad luck", seed=5)
        runner.record(change("The ethics board asked", consent_version="2"))
    assert runner.study.consent_version == "2"
    assert runner.state.deviations[0].text == "the study file: The ethics board asked"
