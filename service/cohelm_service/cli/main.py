"""The cohelm command. Each subcommand imports what it needs only when it runs."""

import io
import sys
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli import (
    bridge,
    bundles,
    conform,
    demo,
    doctor,
    evc,
    explain,
    features,
    game,
    importing,
    keys,
    meta,
    models,
    play,
    replay,
    results,
    serve,
    simulate,
    solving,
    study,
    symmetry,
)
from cohelm_service.cli.output import say
from cohelm_service.cli.summaries import summarise_in_full

# Left unset, a group's --help makes Typer import pydantic, which doubles the wait for any help.
_NO_HELP = {"help": False}
_DEFAULTS = _NO_HELP | dict.fromkeys(("bundle", "explain", "study"), _NO_HELP)

app = typer.Typer(
    help="Decide who holds the helm of a human-robot team.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"default_map": _DEFAULTS},
)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(doctor.doctor)
app.command()(game.game)
app.command()(bridge.bridge)
app.command()(conform.conform)
app.command()(keys.key)
app.command()(play.play)
app.command("import")(importing.import_sources)
app.command()(features.features)
app.command()(simulate.simulate)
app.command()(replay.replay)
app.command()(models.train)
app.command()(models.evaluate)
app.command()(results.analyze)
app.command()(results.export)
app.command()(solving.solve)
app.command()(evc.evc)
app.command()(symmetry.symmetry)
app.command()(meta.meta)
app.add_typer(bundles.app, name="bundle")
app.add_typer(explain.app, name="explain")
app.add_typer(study.app, name="study")
summarise_in_full(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cohelm {version('cohelm')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe lacks most letters.
    try:
        app(prog_name="cohelm")
    except CohelmError as error:
        say(f"cohelm: {error}")
        sys.exit(1)
    except OSError as error:
        say(
            f"cohelm: {error.filename}: {error.strerror}." if error.filename else f"cohelm: {error}"
        )
        sys.exit(1)
