import re
from pathlib import Path

import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.study.definition import Study
from cohelm_models.study.templating import template_text
from cohelm_models.task import Task
from cohelm_service.missions.config import LabConfig

TASK = (Path(__file__).parents[3] / "docs/examples/sorting/task.toml").read_text("utf-8")
STUDY = template_text("thesis")
CONDITIONS = "".join(f'c{at} = "random"\n' for at in range(22))


@pytest.fixture
def read(tmp_path):
    def read_text(kind, text):
        (tmp_path / "file.toml").write_bytes(text.encode())
        return kind.read(tmp_path / "file.toml")

    return read_text


@pytest.mark.parametrize(
    ("kind", "clean", "typed"),
    [
        (Task, TASK, "\ufeff" + TASK.replace("\n", "\r\n")),
        (Task, TASK, TASK.replace("window_s", "Window-S").replace("[clock]", "[CLOCK]")),
        (Task, TASK, TASK.replace('kind = "gauge"', 'Kind = "Gauge"')),
        (Study, STUDY, re.sub(r'(?<=kind = )"\w+"', lambda kind: kind[0].upper(), STUDY)),
        (Study, STUDY, STUDY.replace('"nasa-tlx"', '"NASA TLX"').replace('"mdp"', '"MDP"')),
        (Study, STUDY, STUDY.replace('consent_version = "1"', "consent_version = 1")),
        (Study, 'without = ["gaze"]\n' + STUDY, 'without = "Gaze"\n' + STUDY),
    ],
    ids=range(7),
)
def test_a_file_as_people_type_it_equals_the_clean_one(read, kind, clean, typed):
    assert typed != clean
    assert read(kind, typed) == read(kind, clean)


def test_names_that_the_user_chose_keep_their_case(read):
    assert "Theta_Fz" in read(Task, TASK.replace("theta =", "Theta_Fz =")).features


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("link = \u201ctcp://127.0.0.1:1\u201d", "straight quotes"),
        ("port =\N{NO-BREAK SPACE}1", "no-break"),
        (r'task = "C:\Users\lab\task.toml"', "single quotes"),
        (r'task = "files\new\task.toml"', "single quotes"),
        (r'meters = ["code\theta.py:Theta"]', "single quotes"),
        ("publish_decisions = True", "lower case"),
        ("[screen]\nwidth_mm = 380,5", "decimal point"),
        ("[supervision]\nquestion_cost = .02", "a 0 before"),
        ("[supervision]\nquestion_costs = 1", r"supervision.question_costs: unknown key$"),
        ("[supervision]\ntrust = 0.8\n\nport = 1", r"If port .* above the first \[table\]"),
        ('format = "1"', "should be 1. Take its quotes away"),
        ("task = task.toml", "in quotes"),
        ("port = 1\nPort = 2", "port and Port are the same key"),
        ("port = true", "port: Input should be a valid integer"),
        pytest.param("port = " + "[" * 5000, "nested too deeply", id="nested"),
    ],
)
def test_a_slip_is_refused_with_its_cause(read, typed, complaint):
    with pytest.raises(CohelmError, match=complaint):
        read(LabConfig, typed)


@pytest.mark.parametrize(
    ("kind", "typed", "complaint"),
    [
        (Task, TASK.replace("tick_s = 0.5", "tick_s = 1e-9"), "limit of 100,000 ticks"),
        (Task, TASK.replace("window_s = 4", "window_s = 4e9"), "equal to 3600"),
        (Task, TASK.replace('"full"]', '"Off"]'), "the value off twice"),
        (Task, TASK + "[areas.belt]\nx = [0, 960]\ny = [0, 540]", "fractions of the screen"),
        (Task, TASK + "#" * 10**6, "limit of 1 MB"),
        (
            Study,
            "repeats = 50\n" + STUDY.replace("[conditions]\n", f"[conditions]\n{CONDITIONS}"),
            "steps, over the limit",
        ),
    ],
    ids=range(6),
)
def test_what_is_out_of_range_is_refused(read, kind, typed, complaint):
    with pytest.raises(CohelmError, match=complaint):
        read(kind, typed)
