"""One small bundle of the default recipe on simulated missions, trained once for many tests."""

from functools import cache

import numpy as np

from cohelm_offline.training.recipes import train
from tests.offline.training.synthetic import as_table, skill_frame


@cache
def small_table():
    """Manual pays for the skilled, and nothing pays while the battery is low."""
    frame = skill_frame(people=12, missions=3, windows=16).drop(columns="alarms")
    frame["fires"] = np.where(frame["battery"].shift() < 30, 0, frame["fires"])
    frame["participant"] = "code-" + frame["participant"]
    frame["mission"] = "code-" + frame["mission"]
    frame.loc[::17, "nav"] = np.nan
    table = as_table(frame.assign(simulated=True, end="time"))
    return type(table)(table.frame, table.task.model_copy(update={"horizon": 16}), table.features)


@cache
def small_bundle():
    return train(small_table(), models=10, episodes=200, jobs=1)
