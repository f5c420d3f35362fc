"""Whatever a researcher points at, gathered into one window table."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from cohelm_models.errors import CohelmError
from cohelm_models.task import Task
from cohelm_models.window_files import read_windows
from cohelm_models.windows import WindowTable
from cohelm_offline.importing.missions import cut_mission
from cohelm_offline.importing.record_files import read_record_file
from cohelm_offline.importing.recording import Recording
from cohelm_offline.importing.xdf_files import XDF_MAGIC, read_xdf

_TABLE_SUFFIXES = (".csv", ".tsv")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def read_recording(path: Path | str) -> Recording:
    """An XDF file, or a record file of the original game."""
    path = Path(path)
    with path.open("rb") as file:
        is_xdf = file.read(len(XDF_MAGIC)) == XDF_MAGIC
    if path.suffix.lower() == ".xdf" and not is_xdf:
        raise CohelmError(f"{path} is not an XDF file: it does not begin with XDF:.")
    return read_xdf(path) if is_xdf else read_record_file(path)


def import_windows(
    sources: Iterable[Path | str], progress: Callable[[int, int], None] | None = None
) -> WindowTable:
    """One table from recordings, record files, window tables, and folders of recordings."""
    paths = list(dict.fromkeys(path.resolve() for each in sources for path in _files(Path(each))))
    parts: dict[Path, pd.DataFrame] = {}
    tasks: list[Task] = []
    notes: list[str] = []
    for done, path in enumerate(paths, start=1):
        if is_table(path):
            table = read_windows(path)
            parts[path] = table.frame
            tasks.append(table.task)
            notes += table.notes
        elif (mission := cut_mission(read_recording(path))).windows:
            parts[path] = mission.rows()
            tasks.append(mission.task)
        else:
            notes.append(f"Left out {path.name}, which ends before its first window does.")
        if progress:
            progress(done, len(paths))
    if not parts:
        raise CohelmError("None of the sources holds a complete window.")

    task = max(tasks, key=lambda each: len(each.settings))
    if any(each.features != task.features for each in tasks):
        raise CohelmError("The sources define their features differently. Import them apart.")
    _check_missions_differ(parts)
    for column in task.settings:
        _check_all_or_none_have(column, parts)
    frame = pd.concat(parts.values(), ignore_index=True)
    if "participant" in frame and frame["participant"].isna().any():
        frame["participant"] = frame["participant"].fillna(frame["mission"])
        notes.append("Missions without a participant code each count as a participant.")
    if "simulated" in frame:
        frame["simulated"] = frame["simulated"].eq(True)
    never_measured = [name for name in task.features if name in frame and frame[name].isna().all()]
    return WindowTable.from_frame(frame.drop(columns=never_measured), task, notes)


def _files(source: Path) -> list[Path]:
    """A folder stands for its missions; a data folder keeps them under `recordings`."""
    if not source.is_dir():
        return [source]
    folder = source / "recordings" if (source / "recordings").is_dir() else source
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() == ".xdf" or path.name.lower().startswith("record_")
    ]
    if not found:
        raise CohelmError(f"{source} holds no recordings (*.xdf) and no record files (record_*).")
    return found


def _check_missions_differ(parts: dict[Path, pd.DataFrame]) -> None:
    counts = Counter(name for frame in parts.values() for name in frame["mission"].unique())
    name, count = counts.most_common(1)[0]
    if count > 1:
        holders = [str(path) for path, frame in parts.items() if (frame["mission"] == name).any()]
        raise CohelmError(f"Mission {name} is in {' and in '.join(holders)}. Rename or omit one.")


def _check_all_or_none_have(column: str, parts: dict[Path, pd.DataFrame]) -> None:
    lacking = [path for path, frame in parts.items() if column not in frame]
    if 0 < len(lacking) < len(parts):
        raise CohelmError(
            f"{lacking[0]} does not say how {column} was set, while other sources do. "
            "Import them apart."
        )
