"""`explain features`, `explain arena`, `explain team` and `explain simulator`."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, Seed, columns, progress_bars, report, say
from cohelm_service.cli.solving import Overwrite, check_free

if TYPE_CHECKING:
    from cohelm_offline.explaining.attribution import Attribution
    from cohelm_offline.explaining.games import Game

app = typer.Typer(
    help="Find what a result owes to each of its parts.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


class Method(StrEnum):
    SHAPLEY = "shapley"
    MYERSON = "myerson"
    BOTH = "both"


_Page = Annotated[Path | None, typer.Option(help="Also write this HTML page.")]
_Method = Annotated[
    Method | None,
    typer.Option(case_sensitive=False, help="By default myerson, if the game has a graph."),
]
_Simulations = Annotated[int, typer.Option(min=2, max=100_000, help="Each has a seed of its own.")]
_Budget = Annotated[
    int, typer.Option(min=2, max=2**18, help="With more coalitions than this, sample them.")
]
_ARENA_POLICY = "random, smart, no-op, or a function of your own as FILE.py:NAME."


@app.command()
def features(
    bundle: Annotated[str, typer.Argument(help="demo, or a bundle's folder.")],
    data: Annotated[
        Path | None, typer.Option(help="A window table to explain, in place of the training one.")
    ] = None,
    windows: Annotated[
        int, typer.Option(min=1, max=100_000, help="The most to draw from --data in a situation.")
    ] = 500,
    out: _Page = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Show which inputs move a bundle's evidence in each situation, by their SHAP values."""
    from cohelm_models.bundle import load_bundle
    from cohelm_models.formats.files import replacing
    from cohelm_models.windows.reading import read_windows
    from cohelm_offline.explaining.features import influences_on, stored_influences

    _check_page(out, overwrite)
    loaded = load_bundle(bundle)
    origin, simulated = "the training missions", loaded.simulated
    if data:
        table = read_windows(data, loaded.task)
        found = influences_on(loaded, table, windows, seed)
        origin, simulated = data.name, simulated or table.simulated
    else:
        found = stored_influences(loaded)
    if unmet := [name for name in loaded.situations if name not in found]:
        say(f"Left out, for want of a fully measured window: {', '.join(unmet)}.")
    if out:
        from cohelm_offline.reporting.influences import influences_page

        with replacing(out) as draft:
            draft.write_bytes(influences_page(loaded, found, origin, simulated).encode())

    result = {
        "influences": {
            situation: {name: asdict(one) for name, one in inputs.items()}
            for situation, inputs in found.items()
        },
        "data": str(data) if data else None,
        "out": str(out) if out else None,
        "simulated": simulated,
    }
    tables = (
        columns(
            (f"In {situation}", "mean |SHAP|", "direction"),
            ((name, f"{one.size:.4f}", f"{one.direction:+z.2f}") for name, one in inputs.items()),
        )
        for situation, inputs in found.items()
    )
    heading = (
        f"What moves the evidence, on {origin}{' (simulated)' if simulated else ''}. With a "
        "direction above 0, more of an input looks better."
    )
    report(as_json, result, "\n\n".join([heading, *tables, *([f"Wrote {out}"] if out else [])]))


@app.command()
def arena(
    team: Annotated[str, typer.Option(help=_ARENA_POLICY)] = "random",
    enemy: Annotated[str, typer.Option(help=_ARENA_POLICY)] = "random",
    method: _Method = None,
    simulations: _Simulations = 72,
    budget: _Budget = 2**15,
    out: _Page = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Split a team's score in the thesis's Arena among its agents' policies and attributes."""
    from cohelm_offline.explaining.arena import arena_game, policy_named

    _check_page(out, overwrite)
    with redirect_stdout(sys.stderr):
        game = arena_game(policy_named(team), policy_named(enemy))
    found = _attribute(game, method, simulations=simulations, budget=budget, seed=seed)
    _show(f"Arena: {team} against {enemy}", game, found, out, as_json)


@app.command()
def team(
    bundle: Annotated[str, typer.Option(help="demo, or a bundle's folder.")] = "demo",
    policy: Annotated[str, typer.Option(help="The controller's policy.")] = "selected",
    instead: Annotated[str, typer.Option(help="The policy that replaces it.")] = "random",
    population: Annotated[str, typer.Option(help="lab or crowd.")] = "lab",
    simulations: _Simulations = 72,
    out: _Page = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Split the simulated Firefighter score among the person, the robot and the controller."""
    from cohelm_offline.explaining.team import team_game

    _check_page(out, overwrite)
    game = team_game(bundle, policy, instead, population)
    found = _attribute(game, None, simulations=simulations, seed=seed)
    title = f"Fires put out by simulated {population} players under {policy}, in place of {instead}"
    _show(title, game, found, out, as_json)


@app.command()
def simulator(
    file: Annotated[str, typer.Argument(help="FILE.py, which defines `game`, or FILE.py:NAME.")],
    method: _Method = None,
    simulations: _Simulations = 72,
    budget: _Budget = 4096,
    out: _Page = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Split the score of your own simulator among its players. This runs the file."""
    from cohelm_offline.explaining.games import Game
    from cohelm_offline.user_code import load_named

    _check_page(out, overwrite)
    with redirect_stdout(sys.stderr):
        game = load_named(file, "game")
    if not isinstance(game, Game):
        raise CohelmError(f"{file} gives no Game. Make one with Game.from_simulator.")
    found = _attribute(game, method, simulations=simulations, budget=budget, seed=seed)
    _show(f"The score of {Path(file).name}", game, found, out, as_json)


def _check_page(out: Path | None, overwrite: bool) -> None:
    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise CohelmError(f"The name of {out} must end in .html.")
        check_free(out, overwrite)


def _attribute(game: "Game", method: Method | None, **options: int) -> list["Attribution"]:
    from cohelm_offline.explaining.attribution import attribute

    methods = [Method.MYERSON, Method.SHAPLEY] if method == Method.BOTH else [method]
    # What a user's own code prints must stay out of the result.
    with progress_bars() as advance, redirect_stdout(sys.stderr):
        return [
            attribute(game, one, progress=partial(advance, "Simulating"), **options)
            for one in methods
        ]


def _show(
    title: str, game: "Game", found: list["Attribution"], out: Path | None, as_json: bool
) -> None:
    from cohelm_models.formats.files import replacing
    from cohelm_offline.explaining.wording import summary, table

    first, other = found[0], found[1] if len(found) > 1 else None
    result = _as_json(first) | {"out": str(out) if out else None, "simulated": True}
    if other:
        result |= {other.method: _as_json(other), "p_between": first.p_values(other)}
    parts = [f"{title}.\n{summary(first)}", columns(*table(first, other))]
    if out:
        from cohelm_offline.explaining.page import attribution_page

        with replacing(out) as draft:
            draft.write_bytes(attribution_page(title, first, game.graph, other).encode())
        parts.append(f"Wrote {out}")
    report(as_json, result, "\n\n".join(parts))


def _as_json(found: "Attribution") -> dict[str, Any]:
    names = ("method", "values", "intervals", "score", "baseline", "exact", "runs")
    return {name: getattr(found, name) for name in names} | {
        "p_values": found.p_values(),
        "simulations": len(found.samples),
    }
