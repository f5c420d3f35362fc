"""What the commands that write a table share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_service.cli.output import (
    report,
    say,
    write_output,
)

if TYPE_CHECKING:
    from cohelm_models.windows import WindowTable


OutTable = Annotated[Path, typer.Option(help="The CSV file to write.")]


def write_windows(table: "WindowTable", out: Path, as_json: bool) -> None:
    write_output(table.frame, out)
    for note in table.notes:
        say(note)
    scores = table.frame.groupby("mission")[table.task.reward].sum()
    result = {
        "out": str(out),
        "missions": len(scores),
        "windows": len(table.frame),
        "mean_score": float(scores.mean()),
        "features": table.features,
        "simulated": table.simulated,
        "notes": table.notes,
    }
    kind = "simulated mission" if table.simulated else "mission"
    report(
        as_json,
        result,
        f"Wrote {len(table.frame):,} window{'s' * (len(table.frame) > 1)} of "
        f"{len(scores):,} {kind}{'s' * (len(scores) > 1)} to {out}. "
        f"Mean score: {scores.mean():.1f}.",
    )
