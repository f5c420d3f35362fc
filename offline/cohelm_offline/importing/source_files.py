"""The files that a folder stands for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.study.counting import Verdicts, counted_in, judge_attempts, judge_missions
from cohelm_models.study.reading import DATABASE_FILE, has_study, read_missions, read_study
from cohelm_offline.importing.xdf_files import XDF_SUFFIXES

_RECORDINGS = "recordings"


def find_files(sources: Iterable[Path | str], only_counted: bool) -> tuple[list[Path], list[str]]:
    """Each file once, and notes of what was left out. A file that is named is always taken."""
    paths: list[Path] = []
    notes: list[str] = []
    for source in map(Path, sources):
        found = list(_walk(source, only_counted, notes)) if source.is_dir() else [source]
        if not found:
            absent = f"{source} holds no recordings (*.xdf) and no record files (record_*)."
            raise CohelmError(" ".join(["No mission counts.", *notes]) if notes else absent)
        paths += found
    return list(dict.fromkeys(path.resolve() for path in paths)), notes


def data_folder_of(source: Path) -> Path | None:
    """The daemon's folder that `source` is, or whose folder of recordings it is."""
    folder = source.resolve()
    folder = folder.parent if folder.name == _RECORDINGS else folder
    return folder if has_study(folder) or (folder / DATABASE_FILE).is_file() else None


def _walk(folder: Path, only_counted: bool, notes: list[str]) -> Iterator[Path]:
    if data := data_folder_of(folder):
        yield from _of_data_folder(data, only_counted, notes)
        return
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, only_counted, notes)
        elif _is_recording(path):
            yield path


def _of_data_folder(folder: Path, only_counted: bool, notes: list[str]) -> list[Path]:
    study = read_study(folder) if has_study(folder) else None
    if study:
        study.check_unblinded()
    paths = [path for path in sorted((folder / _RECORDINGS).rglob("*")) if _is_recording(path)]
    if not only_counted:
        return paths
    verdicts = judge_attempts(study) if study else judge_missions(read_missions(folder))
    there = {path.name.partition(".")[0]: path for path in paths}
    if lost := [mission for mission in counted_in(verdicts) if mission not in there]:
        notes.append(f"{folder / _RECORDINGS} lacks missions that count: {', '.join(lost)}.")
    unlisted: Verdicts = dict.fromkeys(sorted(there.keys() - verdicts), "not run in this folder")
    if reasons := Counter(filter(None, (verdicts | unlisted).values())):
        listed = "; ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        notes.append(f"Missions left out of {folder}: {listed}. To take one, name its file.")
    return [there[mission] for mission in counted_in(verdicts) if mission in there]


def _is_recording(path: Path) -> bool:
    """macOS leaves a hidden twin beside every file that it copies to a drive."""
    name = path.name.lower()
    is_xdf = name.endswith(XDF_SUFFIXES) and not name.startswith(".")
    return (is_xdf or name.startswith("record_")) and path.is_file()
