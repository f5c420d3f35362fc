"""The report's figures. Each says so if it shows simulated data, since figures travel alone."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.ndimage import gaussian_filter

from cohelm_models.arrays import Floats
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.pages import COLOURS, GREY, INK, MARKERS, Chart, chart

WIDTH = 9.4
_LETTERS_ACROSS = 110
_BLUR_CELLS = 1.2
_BOX_CAPTION = (
    "Points are participants. Boxes show the median and quartiles, with Tukey's whiskers."
)


class Figures:
    def __init__(self, data: Dataset) -> None:
        self._data = data
        self.made: dict[str, Chart] = {}
        """By the name of their file."""

    def boxes(self, name: str, panels: Mapping[str, pd.DataFrame], alt: str, shared: bool) -> Chart:
        """A panel for each table of participants by level, on one scale if `shared`."""
        across = _across(len(panels))
        down, levels = math.ceil(len(panels) / across), next(iter(panels.values())).columns

        def draw(figure: Figure) -> None:
            gaps = {"hspace": 0.08, "wspace": 0.05}
            grid = figure.subplots(
                down, across, sharey=shared, squeeze=False, gridspec_kw=gaps
            ).ravel()
            for axes, (title, table) in zip(grid, panels.items(), strict=False):
                self._boxes(axes, table)
                axes.set_title(title, loc="left", pad=8)
                if max(map(len, levels)) * len(levels) * across > _LETTERS_ACROSS:
                    axes.set_xticks(range(len(levels)), levels, rotation=30, ha="right")
            for axes in grid[len(panels) :]:
                axes.remove()

        width = WIDTH if across > 1 else min(WIDTH, 2.5 + len(levels))
        height = 3.2 if down == 1 else 2.5 * down
        return self._keep(name, draw, alt, _BOX_CAPTION, (width, height))

    def changes(self, name: str, table: pd.DataFrame, title: str) -> Chart:
        """`table` has the later step's column first."""
        after, before = table.columns
        counts = table.dropna().round(2).groupby([before, after]).size().reset_index(name="(n)")

        def draw(figure: Figure) -> None:
            axes = figure.subplots(subplot_kw={"xlabel": before, "ylabel": after})
            ends = table.min().min() - 0.6, table.max().max() + 0.6
            axes.plot(ends, ends, color=GREY, linewidth=0.8, zorder=0)
            axes.scatter(counts[before], counts[after], 40 + 70 * np.sqrt(counts["(n)"]), "#cfe5f3")
            for x, y, count in counts.to_numpy():
                axes.text(x, y, f"{count:.0f}", ha="center", va="center_baseline", size=8)
            axes.set(xlim=ends, ylim=ends, aspect="equal")
            axes.locator_params(integer=True)
            axes.set_title(title, loc="left")

        caption = "Each number counts participants. Above the line, the later answer is higher."
        return self._keep(name, draw, f"{title}: {after} against {before}", caption, (4.0, 3.6))

    def beliefs(self, beliefs: pd.DataFrame) -> Chart:
        def draw(figure: Figure) -> None:
            axes = figure.subplots()
            for at, name in enumerate(self._data.study.conditions):
                rows, marker = beliefs[beliefs["condition"] == name], MARKERS[at % len(MARKERS)]
                points = rows["belief"], rows["score"], marker
                axes.plot(*points, color=self._colour(name), alpha=0.8, mew=0, label=name)
            axes.set(xlabel="Mean belief that the team is performant", ylabel="Score")
            axes.set_xlim(-0.02, 1.02)
            axes.grid()
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

        alt = "Each mission's score against its mean belief"
        return self._keep("belief-score", draw, alt, "Each point is a mission.", (7.5, 3.6))

    def heat_maps(self, maps: Mapping[str, Floats]) -> Chart:
        task = self._data.task
        blurred = {
            name: gaussian_filter(each, _BLUR_CELLS) * each.size for name, each in maps.items()
        }
        top, shape = (
            max(each.max() for each in blurred.values()),
            task.screen.height_px / task.screen.width_px,
        )
        across = min(2, len(maps))
        down = math.ceil(len(maps) / across)

        def draw(figure: Figure) -> None:
            grid = figure.subplots(down, across, squeeze=False).ravel()
            for axes, (name, density) in zip(grid, blurred.items(), strict=False):
                image = axes.imshow(
                    density,
                    "Blues",
                    vmin=0,
                    vmax=top,
                    extent=(0, 1, 1, 0),
                    aspect=shape,
                    interpolation="none",
                )
                axes.set_axis_off()
                axes.set_title(name, loc="left")
                for label, area in task.areas.items():
                    corner, size = (area.x[0], area.y[0]), (np.ptp(area.x), np.ptp(area.y))
                    axes.add_patch(
                        Rectangle(corner, *size, fill=False, ec=GREY, lw=0.6, clip_on=False)
                    )
                    axes.text(
                        corner[0] + 0.01, corner[1] + 0.015, label, va="top", size=7, color=GREY
                    )
            scale = figure.colorbar(image, ax=grid.tolist(), shrink=0.7, aspect=30)
            scale.set_label("Fixation time, where an even spread is 1")
            for axes in grid[len(maps) :]:
                axes.set_axis_off()

        caption = "Fixation time over the screen, smoothed. Every mission weighs the same."
        size = (4.2 * across + 1, (4.1 * shape + 0.4) * down + 0.2)
        return self._keep("gaze", draw, "Heat maps of fixation time by condition", caption, size)

    def _boxes(self, axes: Axes, table: pd.DataFrame) -> None:
        for at, name in enumerate(table.columns):
            values, colour = table[name].dropna().to_numpy(float), self._colour(name)
            if not len(values):
                continue
            q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
            inside = values[np.abs(values - (q1 + q3) / 2) <= 2 * (q3 - q1) + 1e-9]
            left, right, gap = at - 0.3, at + 0.3, np.nan
            # One line for the whole box: Matplotlib's own box plot takes twice as long to draw.
            xs = [left, right, right, left, left, gap, at, at, gap, at, at]
            ys = [
                q1,
                q1,
                q3,
                q3,
                q1,
                gap,
                q3,
                inside.max(initial=q3),
                gap,
                q1,
                inside.min(initial=q1),
            ]
            axes.plot(xs, ys, color=GREY, linewidth=0.9)
            spread = 0.4 * (np.arange(len(values)) * 0.618 % 1 - 0.5)
            axes.plot(at + spread, values, "o", color=colour, markersize=4, alpha=0.7, mew=0)
            axes.plot([left, right], [median] * 2, color=INK, lw=1.8, solid_capstyle="butt")
        axes.set_xticks(range(table.shape[1]), table.columns)
        axes.set_xlim(-0.6, table.shape[1] - 0.4)
        axes.locator_params("y", nbins=5)
        axes.grid(axis="y")

    def _colour(self, level: str) -> str:
        conditions = list(self._data.study.conditions)
        return COLOURS[conditions.index(level) % len(COLOURS)] if level in conditions else GREY

    def _keep(
        self,
        name: str,
        draw: Callable[[Figure], None],
        alt: str,
        caption: str,
        size: tuple[float, float],
    ) -> Chart:
        def marked(figure: Figure) -> None:
            draw(figure)
            if mark := self._data.mark:
                figure.suptitle(f"{mark} data", x=0.995, ha="right", size=8, color=GREY)

        self.made[name] = chart(marked, alt, caption, size)
        return self.made[name]


def _across(panels: int) -> int:
    return {4: 2, 7: 4, 8: 4}.get(panels, min(3, panels))
