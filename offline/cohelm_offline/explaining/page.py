"""A page that draws an attribution's values and its graph."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from cohelm_offline.explaining.attribution import Attribution
from cohelm_offline.explaining.graphs import Graph
from cohelm_offline.explaining.wording import decimals_for, summary, table
from cohelm_offline.pages import (
    COLOURS,
    GREY,
    INK,
    Block,
    Notice,
    Page,
    Paragraph,
    Section,
    Table,
    chart,
    number,
)


def attribution_page(
    title: str, found: Attribution, graph: Graph | None = None, other: Attribution | None = None
) -> Page:
    """`other` is the same game by the other method."""
    bars = chart(
        partial(_draw_values, found),
        "Each player's value, with its 95 % interval",
        size=(8, 0.8 + 0.26 * len(found.players)),
    )
    sections = [Section("Values", [bars, Table("Each player's share", *table(found, other))])]
    if graph:
        layers = _layers(graph, found.players)
        picture = chart(
            partial(_draw_graph, found, graph, layers),
            "The players, with lines between those that can affect each other",
            "Lines join players that can affect each other. A value whose interval holds 0 is "
            "grey, in a dashed box.",
            size=(8, 0.6 + 0.6 * max(map(len, layers))),
        )
        sections.append(Section("Graph", [picture]))
    lead: list[Block] = [Notice("Every score here is simulated."), Paragraph(summary(found))]
    return Page(title, sections, "Who and what earned the score", lead)


def _colours(found: Attribution) -> dict[str, str]:
    """One for each agent, which is what precedes the dot in a player's name."""
    agents = [name.rpartition(".")[0] for name in found.players]
    order = list(dict.fromkeys(agents))
    return {
        name: COLOURS[order.index(agent) % len(COLOURS)]
        for name, agent in zip(found.players, agents, strict=True)
    }


def _labels(found: Attribution) -> dict[str, str]:
    decimals = decimals_for(found) - 1
    return {name: number(value, decimals) for name, value in found.values.items()}


def _draw_values(found: Attribution, figure: Figure) -> None:
    axes, rows = figure.subplots(), range(len(found.players))
    reaches = [(high - low) / 2 for low, high in found.intervals.values()]
    colours = list(_colours(found).values())
    bars = axes.barh(rows, list(found.values.values()), 0.7, xerr=reaches, color=colours)
    axes.bar_label(bars, list(_labels(found).values()), padding=4)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(rows, found.players)
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{found.method.title()} value")


def _layers(graph: Graph, players: Sequence[str]) -> list[list[str]]:
    """The players by their distance from the roots, or from the first if there are none."""
    layers = [[name for name in players if name in graph.roots] or [players[0]]]
    left = [name for name in players if name not in layers[0]]
    while left:
        near = {name for edge in graph.edges if set(edge) & set(layers[-1]) for name in edge}
        layers.append([name for name in left if name in near])
        left = [name for name in left if name not in near]
    return layers


def _draw_graph(found: Attribution, graph: Graph, layers: list[list[str]], figure: Figure) -> None:
    axes = figure.subplots()
    places = {
        name: (column, (row + 0.5) / len(layer))
        for column, layer in enumerate(layers)
        for row, name in enumerate(layer)
    }
    for edge in graph.edges:
        start, end = sorted(places[name] for name in edge)
        # Within a layer, a line bends outward to clear the boxes that it passes.
        is_past = start[0] == end[0] and (end[1] - start[1]) * len(layers[start[0]]) > 1.5
        bend = is_past * (-1.4 if start[0] else 0.5)
        style = f"arc3,rad={bend}"
        axes.add_patch(
            FancyArrowPatch(start, end, arrowstyle="-", connectionstyle=style, color=GREY)
        )
    colours, labels = _colours(found), _labels(found)
    for name, (low, high) in found.intervals.items():
        counts = not low <= 0 <= high
        box = {"boxstyle": "round,pad=0.35", "fc": "white", "ec": colours[name]}
        axes.text(
            *places[name],
            f"{name}\n{labels[name]}",
            ha="center",
            va="center",
            size=8,
            color=INK if counts else GREY,
            bbox=box | ({"lw": 1.8} if counts else {"ls": "--"}),
        )
    axes.set(xlim=(-0.6, len(layers) - 0.4), ylim=(1, 0))
    axes.set_axis_off()
