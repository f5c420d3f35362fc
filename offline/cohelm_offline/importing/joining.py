"""One window table from several sources, which must mean the same by each column."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from cohelm_models.errors import CohelmError
from cohelm_models.windows import WindowTable
from cohelm_offline.importing.missions import RecordedMission

Found: TypeAlias = tuple[Path, RecordedMission | WindowTable]


def join_windows(found: Sequence[Found], notes: Sequence[str] = ()) -> WindowTable:
    parts = [(p, each.frame if isinstance(each, WindowTable) else each.rows()) for p, each in found]
    task = max((content.task for _, content in found), key=lambda each: len(each.settings))
    _check_one_task(found)
    _check_missions_differ(parts)
    for column in task.settings:
        _check_all_or_none_have(column, parts)
    frame = pd.concat([frame for _, frame in parts], ignore_index=True)
    if "participant" in frame and frame["participant"].isna().any():
        frame["participant"] = frame["participant"].fillna(frame["mission"])
        notes = [*notes, "Missions without a participant code each count as a participant."]
    if "simulated" in frame:
        frame["simulated"] = frame["simulated"].eq(True)
    optional = [name for name in task.features if name in frame and name != task.reward]
    never_measured = [name for name in optional if frame[name].isna().all()]
    return WindowTable.from_frame(frame.drop(columns=never_measured), task, notes)


def _check_one_task(found: Sequence[Found]) -> None:
    """A column must mean the same in every row. Settings may be unrecorded, but not different."""
    first_path, first = found[0][0], found[0][1].task
    for path, content in found[1:]:
        task = content.task
        shared = task.settings.keys() & first.settings.keys()
        agreement = {
            "their task": task.name == first.name,
            "their window length": task.window_s == first.window_s,
            "their settings": all(
                task.settings[name].values == first.settings[name].values for name in shared
            ),
            "their features": task.features == first.features,
            "their meters": task.meters == first.meters,
        }
        if aspect := next((name for name, agrees in agreement.items() if not agrees), None):
            raise CohelmError(
                f"{first_path} and {path} define {aspect} differently. Import them apart, or "
                "bring recordings to one edition of their features with --remeasure."
            )


def _check_missions_differ(parts: Sequence[tuple[Path, pd.DataFrame]]) -> None:
    """Two people's missions may share a name, if both say whose they are."""
    keys = ["mission", "participant"] if all("participant" in f for _, f in parts) else ["mission"]
    held = [(p, key) for p, f in parts for key in set(f[keys].itertuples(index=False, name=None))]
    repeated, count = Counter(key for _, key in held).most_common(1)[0]
    if count > 1:
        holders = " and in ".join(str(path) for path, key in held if key == repeated)
        raise CohelmError(f"Mission {repeated[0]} is in {holders}. Rename or omit one.")


def _check_all_or_none_have(column: str, parts: Sequence[tuple[Path, pd.DataFrame]]) -> None:
    lacking = [path for path, frame in parts if column not in frame]
    if 0 < len(lacking) < len(parts):
        raise CohelmError(
            f"{lacking[0]} does not say how {column} was set, while other sources do. "
            "Import them apart."
        )
