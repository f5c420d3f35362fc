"""The selection rates of Figures 5.3 to 5.5 in Angelotti 2023."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cohelm_models.formats.files import replacing
from cohelm_offline.evc.environments import ENVIRONMENTS
from cohelm_offline.evc.experiment import FAMILIES, selection_rates

_METHODS = {"evc-var": "EvC by VaR", "evc-cvar": "EvC by CVaR"}
_COLOURS = ("#999999", "#56b4e9", "#0072b2", "#cc79a7", "#d55e00", "#f0e442", "#e69f00")
"""One for each family, told apart with any colour vision."""


def draw_selection_rates(trials: pd.DataFrame, path: Path) -> None:
    """Write a PNG with a column for each environment in the result of `run_experiment`."""
    worlds = [name for name in ENVIRONMENTS if trials["environment"].str.startswith(name).any()]
    figure = Figure(figsize=(2 + 3.3 * len(worlds), 5.5), layout="constrained")
    grid = figure.subplots(len(_METHODS), len(worlds), sharey=True, squeeze=False)
    for row, (method, title) in zip(grid, _METHODS.items(), strict=True):
        for axes, world in zip(row, worlds, strict=True):
            rates = selection_rates(trials, world, method)
            sizes, below = rates.index.astype(str), np.zeros(len(rates))
            for family, colour in zip(FAMILIES, _COLOURS, strict=True):
                axes.bar(sizes, rates[family], bottom=below, color=colour, label=family)
                below += rates[family].to_numpy()
            axes.set(title=f"{world.capitalize()}: {title}", ylim=(0, 1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right center", reverse=True, frameon=False)
    figure.supxlabel("Transitions in the simulated batch")
    figure.supylabel("Share of batches on which it was selected")
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
