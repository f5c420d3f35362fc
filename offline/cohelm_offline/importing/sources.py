"""Whatever a researcher points at, gathered into one window table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from cohelm_models.errors import CohelmError
from cohelm_models.formats.tables import WORKBOOK_SUFFIXES
from cohelm_models.formats.xdf import MAGIC
from cohelm_models.windows import WindowTable
from cohelm_models.windows.reading import read_windows
from cohelm_offline.importing.casting import Cast, cast_streams
from cohelm_offline.importing.finding import find_files
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.missions import RecordedMission, cut_missions
from cohelm_offline.importing.record_files import read_record_file
from cohelm_offline.importing.recording import Recording
from cohelm_offline.importing.remeasuring import is_outdated, under_task
from cohelm_offline.importing.xdf_files import XDF_SUFFIXES, read_xdf

Found: TypeAlias = tuple[Path, RecordedMission | WindowTable]
Progress: TypeAlias = Callable[[int, int], None]

_TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
_SENSOR_TYPES = ("ecg", "gaze", "rr", "ibi")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def read_recording(path: Path | str) -> Recording:
    """An XDF file, or a record file of the original game."""
    path = Path(path)
    with path.open("rb") as file:
        is_xdf = file.read(len(MAGIC)) == MAGIC or path.name.lower().endswith(XDF_SUFFIXES)
    return read_xdf(path) if is_xdf else read_record_file(path)


def import_windows(
    sources: Iterable[Path | str] | Path | str,
    progress: Progress | None = None,
    lab: Lab | None = None,
    participant: str | None = None,
) -> WindowTable:
    """One table from recordings, record files, window tables, and folders of recordings.

    A data folder gives the missions that count, as training from the console does.
    `participant` is for every mission that has no code from cohelm or from its table.
    """
    if isinstance(sources, Path | str):
        sources = [sources]
    found, notes = read_sources(sources, lab or Lab(), progress, only_counted=True)
    if participant is not None:
        if not (code := participant.strip()):
            raise CohelmError("The participant's code is empty.")
        found = [(path, _credited(content, code)) for path, content in found]
    return join_windows(found, notes)


def read_sources(
    sources: Iterable[Path | str],
    lab: Lab,
    progress: Progress | None = None,
    *,
    only_counted: bool = False,
) -> tuple[list[Found], list[str]]:
    """Every table and every mission that has a window, and what a reader should know of them."""
    paths, notes = find_files(sources, only_counted)
    found: list[Found] = []
    for done, path in enumerate(paths, start=1):
        if is_table(path):
            table = read_windows(path, lab.task)
            found.append((path, table))
            notes += table.notes
        else:
            missions, remarks = _read_missions(path, lab)
            found += [(path, mission) for mission in missions]
            notes += [f"{path.name}: {remark}" for remark in remarks]
        if progress:
            progress(done, len(paths))
    if not found:
        raise CohelmError(" ".join(["None of the sources holds a complete window.", *notes[:5]]))
    return found, notes


def describe_reading(
    recording: Recording, cast: Cast, missions: Sequence[RecordedMission]
) -> Iterator[str]:
    """What was lost, repaired or doubtful."""
    yield from recording.notes
    yield from cast.doubts()
    for mission in missions:
        prefix = f"Mission {mission.name}: " * (len(missions) > 1)
        yield from (prefix + note for note in mission.notes if mission.windows)
    yield from describe_meter_faults(
        [fault for mission in missions for window in mission.windows for fault in window.faults]
    )


def describe_meter_faults(faults: Sequence[str]) -> list[str]:
    if not faults:
        return []
    return [f"{faults[0]} Windows left unmeasured by a meter's failure: {len(faults):,}."]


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


def _read_missions(path: Path, lab: Lab) -> tuple[list[RecordedMission], list[str]]:
    recording = read_recording(path)
    if recording.started and lab.remeasure:
        recording = under_task(recording, recording.started, lab)
    cast = cast_streams(recording, lab)
    missions = cut_missions(recording, cast)
    notes = list(describe_reading(recording, cast, missions))
    if is_outdated(cast.task, lab.task):
        notes.append(
            "Measured by the task that it carries, whose features or meters are not today's. "
            "`cohelm import --remeasure` uses today's."
        )
    types = {*_SENSOR_TYPES, *(own.stream_type.lower() for own in cast.task.meters.values())}
    notes += [
        f"Left out the stream {stream.name}: {reason}."
        for stream, reason in cast.left_out
        if stream.type.lower() in types or any(stream.name == s.name for s in cast.task.streams)
    ]
    if not missions:
        notes.append(
            f"Left out, as no game stream ({cast.task.clock_stream.name}) runs in it. If its task "
            f"is not {cast.task.name}, give the task's file as --task."
        )
    notes += [
        f"Left out mission {mission.name}, which ends before its first window does."
        for mission in missions
        if not mission.windows
    ]
    return [mission for mission in missions if mission.windows], notes


def _credited(content: RecordedMission | WindowTable, code: str) -> RecordedMission | WindowTable:
    if isinstance(content, RecordedMission):
        return (
            content
            if content.started and content.participant
            else replace(content, participant=code)
        )
    if content.has_participants:
        return content
    return replace(content, frame=content.frame.assign(participant=code))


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
