"""How well the first minute's belief foretells the rest of a real mission that was never seen.

Run as `python -m tests.benchmarks.first_minute [TABLE]`. The table is by default
missions/windows.csv in the folder that COHELM_TEST_DATA names.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import bootstrap, spearmanr
from sklearn.model_selection import KFold

from cohelm_models.window_files import read_windows
from cohelm_models.windows import WindowTable
from cohelm_offline.replaying import replay_table
from cohelm_offline.training.thesis import train

FOLDS, SEED, FIRST_WINDOWS, TARGET = 5, 0, 6, 0.47


def only(table, missions):
    return WindowTable.from_frame(table.frame[table.frame["mission"].isin(missions)], table.task)


def foretell(table, bundle):
    """For each mission that outlasts its first minute: the mean belief then, and later fires."""
    replayed = replay_table(table, bundle)
    early = replayed[replayed["window"] < FIRST_WINDOWS].groupby("mission")["belief"].mean()
    later = table.frame[table.frame["window"] >= FIRST_WINDOWS].groupby("mission")["fires"].sum()
    return pd.concat([early, later], axis=1, join="inner")


def correlation(belief, fires):
    return spearmanr(belief, fires).statistic


def main(path=None):
    if not (path or os.environ.get("COHELM_TEST_DATA")):
        sys.exit("Give a window table, or set COHELM_TEST_DATA.")
    table = read_windows(path or Path(os.environ["COHELM_TEST_DATA"], "missions", "windows.csv"))
    missions = np.asarray(table.frame["mission"].unique())
    folds = []
    for known, unseen in KFold(FOLDS, shuffle=True, random_state=SEED).split(missions):
        # The belief follows the nominal model alone, so few sampled ones are needed.
        bundle = train(only(table, missions[known]), seed=SEED, models=100)
        folds.append(foretell(only(table, missions[unseen]), bundle))
        print(f"fold {len(folds)}: {correlation(*folds[-1].to_numpy().T):.3f}", flush=True)

    pairs = tuple(pd.concat(folds).to_numpy().T)
    pooled = correlation(*pairs)
    resampled = bootstrap(pairs, correlation, paired=True, n_resamples=2000, random_state=SEED)
    low, high = resampled.confidence_interval
    print(f"Spearman {pooled:.3f} over {len(pairs[0])} missions, 95 % in {low:.2f} to {high:.2f}")
    print(f"target {TARGET}: {'met' if pooled >= TARGET else 'MISSED'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
