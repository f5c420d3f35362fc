"""How every command talks: results on standard output, everything else on standard error."""

import csv
import json
import math
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer

from cohelm_models.errors import CohelmError

if TYPE_CHECKING:
    import pandas as pd

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes all that is drawn at random.")]

PROGRESS_VARIABLE = "COHELM_PROGRESS"
"""Set to `json` by a program that wants progress as one object a line, on standard error."""
_LOG_PROGRESS_EVERY_S = 5.0
_JSON_PROGRESS_EVERY_S = 0.2


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int) -> None: ...


def say(message: str) -> None:
    # One write, or a line from the demo's game could land between the text and its end of line.
    print(f"{message}\n", end="", file=sys.stderr, flush=True)


def report(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    print(json.dumps(result, allow_nan=False) if as_json else text, flush=True)


def columns(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A plain table: names to the left, figures to the right."""
    lines = [titles, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    )


def check_apart(out: Path, sources: Iterable[Path], titles: Iterable[str]) -> None:
    """Refuse, before any work is done, an output that would destroy something.

    `titles` are the columns that the command always writes. `write_output` checks the rest.
    """
    if out.is_dir():
        raise CohelmError(f"{out} is a folder. Give the name of a CSV file.")
    if out.suffix.lower() not in (".csv", "") and out.exists():
        raise CohelmError(f"{out} exists and is not a CSV file. Give another name.")
    if any(out.resolve() == source.resolve() for source in sources):
        raise CohelmError(f"{out} is also an input, which would be lost. Give another name.")
    if (header := _header_of(out)) and not set(titles) <= set(header):
        raise _another_table(out)


def write_output(frame: "pd.DataFrame", out: Path) -> None:
    """Write a CSV, which may replace only one with the same header."""
    from cohelm_models.formats.tables import write_table

    if (header := _header_of(out)) and header != list(frame.columns):
        raise _another_table(out)
    write_table(frame, out)


def _header_of(path: Path) -> list[str]:
    """Empty if there is no file, or nothing in it to lose."""
    if not path.is_file() or not path.stat().st_size:
        return []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return next(csv.reader([file.readline(csv.field_size_limit())])) or [""]


def _another_table(out: Path) -> CohelmError:
    return CohelmError(
        f"{out} exists, with other columns than this command writes. Give another name, or "
        "delete it first."
    )


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal; elsewhere a line now and then, so that a log shows progress too."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    logged_at: dict[str, float] = {}
    stages: dict[str, Any] = {}
    as_json = os.environ.get(PROGRESS_VARIABLE) == "json"
    every_s = _JSON_PROGRESS_EVERY_S if as_json else _LOG_PROGRESS_EVERY_S
    has_bars = console.is_terminal and not as_json

    def advance(stage: str, done: int, total: int) -> None:
        if has_bars:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)
        elif time.monotonic() - logged_at.get(stage, -math.inf) >= every_s:
            logged_at[stage] = time.monotonic()
            progress = {"stage": stage, "done": int(done), "total": int(total)}
            say(json.dumps(progress) if as_json else f"{stage}: {done:,} of {total:,}")

    with Bars(console=console, disable=not has_bars) as bars:
        yield advance
