import re

import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.study.definition import Study
from cohelm_models.study.templating import study_from, template_text

TEXT = template_text("thesis")
OWN_FORM = """
[forms.fluency]
version = "ours"
title = "Teamwork"
scale = { low = 1, high = 5 }
items = [{ id = "good", text = { en = "It went well.", fr = "Tout s'est bien passé." } }]
"""


def test_the_template_is_the_thesis_protocol():
    steps = [(step.form or step.kind, step.duration_s) for step in study_from(TEXT).steps.values()]
    opening = [("consent", None), ("briefing", None), ("sensors", None), ("rest", 60)]
    opening += [("mission", 300), ("mission", 300), ("kss", None)]
    block = [("rest", 60), ("mission", 600), ("nasa-tlx", None), ("fluency", None), ("break", 120)]
    assert steps == [*opening, *4 * block, ("kss", None), ("check", None)]


def test_the_hash_follows_the_meaning_and_not_the_layout(tmp_path):
    path = tmp_path / "study.toml"
    path.write_bytes(f"# Ours\n{TEXT}".replace("\n", "\r\n").encode("utf-8-sig"))
    study = Study.read(path)
    assert study.hash == study_from(TEXT).hash == Study(**study.model_dump()).hash
    assert study.hash != study_from(TEXT.replace("= 120", "= 90")).hash


def test_a_lab_replaces_a_built_in_form():
    study = study_from(TEXT + OWN_FORM)
    assert study.forms["fluency"].shown_in("fr").items[0].text == "Tout s'est bien passé."
    assert study.hash != study_from(TEXT).hash


def test_a_title_stays_text():
    title = 'Ça "va"\\1\npilot = true'
    study = study_from(template_text("collection", title=title, pilot=False))
    assert (study.title, study.pilot) == (title, False)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"fr"]', '"de"]', "the form kss has no wording in 'de'"),
        ('form = "fluency"', 'form = "fluent"', "no form is named 'fluent'"),
        ('kind = "consent"', 'kind = "break"', "first step must be of kind consent"),
        ('id = "kss-after"', 'id = "kss-before"', "are named 'kss-before'"),
        ('policy = "auto-on"', "", "needs a policy"),
        ("duration_s = 600", 'policy = "random"', "no policy of its own"),
        ('kind = "check"', 'kind = "check"\nduration_s = 5', "takes no duration_s"),
        ("pilot = false", 'backup = "E:\\backups"', "single quotes"),
        ("blinded =", "blind =", "blind: unknown key"),
    ],
)
def test_a_mistake_is_named(old, new, complaint):
    with pytest.raises(CohelmError, match=re.escape(complaint)):
        study_from(TEXT.replace(old, new))
