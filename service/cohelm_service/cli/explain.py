"""`explain`, and those of its commands that split a score: `arena`, `team` and `simulator`."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.explain_features import features
from cohelm_service.cli.options import OutPage, Overwrite, check_page
from cohelm_service.cli.output import AsJson, Seed, columns, progress_bars, report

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


_Method = Annotated[
    Method | None,
    typer.Option(case_sensitive=False, help="By default myerson, if the game has a graph."),
]
_Simulations = Annotated[int, typer.Option(min=2, max=100_000, help="Each has a seed of its own.")]
_Budget = Annotated[
    int, typer.Option(min=2, max=2**18, help="With more coalitions than this, sample them.")
]
_ARENA_POLICY = "random, smart, no-op, or a function of your own as FILE.py:NAME."


app.command()(features)


@app.command()
def arena(
    team: Annotated[str, typer.Option(help=_ARENA_POLICY)] = "random",
    enemy: Annotated[str, typer.Option(help=_ARENA_POLICY)] = "random",
    method: _Method = None,
    simulations: _Simulations = 72,
    budget: _Budget = 2**15,
    out: OutPage = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Split a team's score in the thesis's Arena among its agents' policies and attributes."""
    from cohelm_offline.explaining.arena import arena_game, policy_named

    check_page(out, overwrite)
    with redirect_stdout(sys.stderr):
        game = arena_game(policy_named(team), policy_named(enemy))
    options = {"simulations": simulations, "budget": budget, "seed": seed}
    _attribute_and_show(f"Arena: {team} against {enemy}", game, method, out, as_json, **options)


@app.command()
def team(
    bundle: Annotated[str, typer.Option(help="demo, or a bundle's folder.")] = "demo",
    policy: Annotated[str, typer.Option(help="The controller's policy.")] = "selected",
    instead: Annotated[str, typer.Option(help="The policy that replaces it.")] = "random",
    population: Annotated[str, typer.Option(help="lab or crowd.")] = "lab",
    simulations: _Simulations = 72,
    out: OutPage = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Split the simulated Firefighter score among the person, the robot and the controller."""
    from cohelm_offline.explaining.team import team_game

    check_page(out, overwrite)
    game = team_game(bundle, policy, instead, population)
    title = f"Fires put out by simulated {population} players under {policy}, in place of {instead}"
    _attribute_and_show(title, game, None, out, as_json, simulations=simulations, seed=seed)


@app.command()
def simulator(
    file: Annotated[str, typer.Argument(help="FILE.py, which defines `game`, or FILE.py:NAME.")],
    method: _Method = None,
    simulations: _Simulations = 72,
    budget: _Budget = 4096,
    out: OutPage = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Split the score of your own simulator among its players. This runs the file."""
    from cohelm_offline.explaining.games import Game
    from cohelm_offline.user_code import load_named

    check_page(out, overwrite)
    with redirect_stdout(sys.stderr):
        game = load_named(file, "game")
    if not isinstance(game, Game):
        raise CohelmError(f"{file} gives no Game. Make one with Game.from_simulator.")
    options = {"simulations": simulations, "budget": budget, "seed": seed}
    _attribute_and_show(f"The score of {Path(file).name}", game, method, out, as_json, **options)


def _attribute_and_show(
    title: str, game: "Game", method: Method | None, out: Path | None, as_json: bool, **options: int
) -> None:
    from cohelm_models.formats.files import replacing
    from cohelm_offline.explaining.attribution import attribute
    from cohelm_offline.explaining.wording import summary, table

    methods = [Method.MYERSON, Method.SHAPLEY] if method == Method.BOTH else [method]
    # What a user's own code prints must stay out of the result.
    with progress_bars() as advance, redirect_stdout(sys.stderr):
        progress = partial(advance, "Simulating")
        found = [attribute(game, one, progress=progress, **options) for one in methods]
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
