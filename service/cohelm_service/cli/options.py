"""Options that several commands share, and their checks."""

from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already at --out.")]
OutPage = Annotated[Path | None, typer.Option(help="Also write this HTML page.")]
Terminal = Annotated[
    list[str] | None, typer.Option(help="A state that ends an episode. May be repeated.")
]
UnseenReward = Annotated[
    float | None, typer.Option(help="For transitions that are not in the table.")
]


def check_free(out: Path, overwrite: bool) -> None:
    """Refuse, before any work is done, a file that is in the way."""
    if out.is_dir():
        raise CohelmError(f"{out} is a folder. Give the name of a file.")
    if out.exists() and not overwrite:
        raise CohelmError(f"{out} already exists. Use --overwrite to replace it.")


def check_page(out: Path | None, overwrite: bool) -> None:
    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise CohelmError(f"The name of {out} must end in .html.")
        check_free(out, overwrite)


def refuse_unused(context: typer.Context, unused: set[str], source: str) -> None:
    """Refuse any of these parameters that was given, since it would have no effect."""
    for option in context.command.params:
        if option.name in unused and context.params[option.name] not in (option.default, ()):
            shown = "A file" if option.name == "file" else option.opts[0]
            raise CohelmError(f"{shown} does not go with {source}.")
