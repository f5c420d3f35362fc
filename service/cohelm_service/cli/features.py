"""`features`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_service.cli.lab_options import LabFile, TaskFile, read_lab
from cohelm_service.cli.output import AsJson, columns, report, say

if TYPE_CHECKING:
    import pandas as pd

    from cohelm_offline.importing.measuring import Measured

_SHOWN = {
    "mission": "{}",
    "window": "{:.0f}",
    "start_s": "{:.1f}",
    "hr_bpm": "{:.1f}",
    "rmssd_ms": "{:.1f}",
    "sdnn_ms": "{:.1f}",
    "heart_quality": "{:.2f}",
    "gaze_quality": "{:.2f}",
    "fixations": "{:.0f}",
}


def features(
    file: Annotated[Path, typer.Argument(help="An XDF file, or a record file of the game.")],
    config: LabFile = None,
    task: TaskFile = None,
    as_json: AsJson = False,
) -> None:
    """Show what a recording yields: its sensors' measures by window, and fixations."""
    from cohelm_offline.importing.measuring import measure_recording

    measured = measure_recording(file, read_lab(config, task))
    for note in measured.notes:
        say(note)
    result = {
        "windows": _records(measured.windows),
        "fixations": _records(measured.fixations),
        "streams": [vars(use) for use in measured.used],
        "left_out": [{"name": stream.name, "reason": why} for stream, why in measured.left_out],
        "simulated": measured.simulated,
        "notes": measured.notes,
    }
    report(as_json, result, _describe(measured))


def _records(table: "pd.DataFrame") -> list[dict[Any, Any]]:
    finite = table.notna() & ~table.isin([float("inf"), float("-inf")])
    return table.astype(object).where(finite, None).to_dict("records")


def _describe(measured: "Measured") -> str:
    lines = [f"Read {use.name} as {use.role}: {use.read_as}." for use in measured.used]
    lines += [f"Left out {stream.name}: {reason}." for stream, reason in measured.left_out]
    windows = measured.windows
    if counts := [name for name in windows.columns if name.endswith("_fixations")]:
        windows = windows.assign(fixations=windows[counts].sum(axis="columns", min_count=1))
    task = measured.task
    own = [feature for feature in task.features.values() if feature.source in task.meters]
    formats = _SHOWN | {feature.of: "{:.4g}" for feature in own}
    unread = () if "heart" in task.sensors else ("hr_bpm", "rmssd_ms", "sdnn_ms")
    titles = [name for name in formats if name in windows and name not in unread]
    rows = [
        ["-" if value is None else formats[name].format(value) for name, value in row.items()]
        for row in _records(windows[titles])
    ]
    if rows:
        lines += ["", columns(titles, rows), ""]
    kind = "Simulated windows" if measured.simulated else "Windows"
    summary = f"{kind}: {len(rows):,}"
    if "heart" in task.sensors:
        summary += f", of which {windows['hr_bpm'].count():,} with a heart rate"
    if "gaze" in task.sensors:
        summary += f". Fixations: {len(measured.fixations):,}"
    lines.append(f"{summary}. --json lists them, with every measure.")
    return "\n".join(lines)
