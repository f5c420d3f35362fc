"""What is compared between conditions: one number for each mission that counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from cohelm_models.study.forms import OVERALL, WEIGHTED
from cohelm_models.study.texts import in_language
from cohelm_offline.analysis.dataset import Dataset

LEAST_MEASURED = 0.5
"""The share of a mission's windows that its mean needs."""
_KEYS = ["participant", "block", "condition"]
_KNOWN_FORMS = {
    "nasa-tlx": "Workload (NASA-TLX)",
    "raw-tlx": "Workload (raw TLX)",
    "fluency": "Fluency",
    "kss": "Sleepiness (KSS)",
}


@dataclass(frozen=True, eq=False)
class Outcome:
    name: str
    title: str
    topic: Literal["score", "form", "physiology"]
    values: pd.DataFrame
    """`participant`, `block`, `condition` and `value`, with no row for what is unknown."""
    form: str | None = None
    step: str | None = None
    """The form's, without its block."""
    is_main: bool = True
    """False for a form's dimensions."""


def outcomes_of(data: Dataset) -> list[Outcome]:
    missions = data.missions[data.missions["analysed"]].set_index("mission")
    score = Outcome("score", "Score", "score", _values(missions, missions["score"]))
    found = [score, *_forms(data), *_physiology(data, missions)]
    return [outcome for outcome in found if len(outcome.values)]


def form_title(data: Dataset, name: str) -> str:
    form = data.study.forms.get(name)
    own = in_language(form.title, data.study.languages[0]) if form else name
    return _KNOWN_FORMS.get(name, own)


def scores_of(data: Dataset) -> pd.DataFrame:
    """The analysed scores of all forms. A weighted score is there as the overall one."""
    answers = data.answers
    is_score = (answers["kind"] == "score") & (answers["item"] != WEIGHTED)
    return answers[answers["analysed"] & is_score]


def _forms(data: Dataset) -> Iterator[Outcome]:
    scores = scores_of(data).dropna(subset="block")
    steps = scores["step"].map(lambda step: step.split("-", 1)[1])
    for (step, form, scale), rows in scores.groupby([steps, "form", "item"], sort=False):
        title = form_title(data, str(form)) + f", {step}" * (step != form)
        yield Outcome(
            f"{step}.{scale}",
            title if scale == OVERALL else str(scale),
            "form",
            _values(rows, rows["value"]),
            str(form),
            str(step),
            is_main=scale == OVERALL,
        )


def _physiology(data: Dataset, missions: pd.DataFrame) -> Iterator[Outcome]:
    by_mission = data.windows.groupby("mission")
    for name, feature in data.task.features.items():
        if feature.source in ("game", "gaze"):
            continue
        windows = by_mission[name]
        means = windows.mean().where(windows.count() >= LEAST_MEASURED * windows.size())
        title, against = name, " minus rest" * feature.minus_rest
        if check := data.task.rest_checks.get(feature.of):
            title = check.title[:1].upper() + check.title[1:]
            means, against = means / feature.scale, f"{against} ({check.unit})"
        yield Outcome(f"feature.{name}", title + against, "physiology", _values(missions, means))


def _values(rows: pd.DataFrame, values: "pd.Series[float]") -> pd.DataFrame:
    table = rows[_KEYS].assign(value=values.reindex(rows.index)).dropna()
    return table.astype({"block": int, "value": float}).reset_index(drop=True)
