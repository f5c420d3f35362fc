"""Whether the items of a form's dimension agree with each other."""

from math import nan

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.study.forms import OVERALL
from cohelm_offline.analysis.dataset import Dataset, Row
from cohelm_offline.analysis.ranks import too_few

POOLED = "(all)"
"""No condition can have this name."""


def cronbach_alpha(ratings: Floats) -> float:
    """Of keyed ratings (answers, items). NaN for one item, or totals that never vary."""
    answers, items = ratings.shape
    if items < 2 or answers < 2 or not (total := ratings.sum(axis=1).var(ddof=1)):
        return nan
    return float(items / (items - 1) * (1 - ratings.var(axis=0, ddof=1).sum() / total))


def reliability(data: Dataset) -> pd.DataFrame:
    """Alpha over all missions, and within each condition, for the wording now in force."""
    rows: list[Row] = []
    for name, form in data.study.forms.items():
        ids = [item.id for item in form.items]
        answers = [
            (person.code, person.conditions[answer.block - 1], form.keyed(answer.ratings))
            for person in data.analysed
            for answer in person.answers
            if answer.counts
            and answer.block
            and (answer.form, answer.version) == (name, form.version)
            if answer.ratings.keys() == set(ids)
        ]
        dimensions = {OVERALL: ids}
        for item in form.items:
            for dimension in item.dimensions:
                dimensions.setdefault(dimension, []).append(item.id)
        for dimension, items in dimensions.items():
            for condition in (POOLED, *data.study.conditions) if answers and len(items) > 1 else ():
                kept = [(code, keyed) for code, its, keyed in answers if condition in (POOLED, its)]
                ratings = np.array([[keyed[item] for item in items] for _, keyed in kept], float)
                alpha = nan if too_few(len(dict(kept))) else cronbach_alpha(ratings)
                rows.append(
                    {"form": name, "dimension": dimension, "condition": condition}
                    | {"items": len(items), "answers": len(kept), "alpha": alpha}
                )
    titles = ["form", "dimension", "condition", "items", "answers", "alpha"]
    return pd.DataFrame(rows, columns=titles)
