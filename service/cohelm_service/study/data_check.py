"""The check of a session's data, and its verified copy, before the sensors come off."""

import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cohelm_models.bundle.keeping import keep_bundle, kept_at
from cohelm_models.formats.files import replacing
from cohelm_models.journal import Decided
from cohelm_models.study.definition import Study
from cohelm_models.study.log import LOG_FILE, Frozen, Personal, Verified, as_line
from cohelm_models.study.records import Attempt, Participant, RestRun
from cohelm_service.study.launching import planned_s
from cohelm_service.study.logbook import Logbook, is_about
from cohelm_service.study.rig import Rig
from cohelm_service.study.view_models import DataCheck, RecordingCheck

_GAPS_WORTH_A_REASON = 0.2
_XDF_ENDING = b"</sample_count></info>"


def backup_folder(frozen: Frozen, code: str) -> Path | None:
    """Several studies can share one backup folder."""
    backup = frozen.study.backup
    return backup / f"study-{frozen.id}" / f"sub-{code}" if backup else None


def verify_data(folder: Path, logbook: Logbook, person: Participant) -> Verified:
    """A file keeps its first checksum, so that later damage shows and never reaches the backup."""
    found = {run.file: _sha256(folder / run.file) for run in person.runs}
    checksums = {file: digest for file, digest in found.items() if digest}
    checksums |= person.verified.checksums if person.verified else {}
    damaged = tuple(file for file, digest in checksums.items() if found.get(file) != digest)
    fault, copy = None, backup_folder(logbook.state.frozen, person.code)
    if copy:
        own = [
            e for e in logbook.entries if not isinstance(e, Personal) or is_about(e, person.code)
        ]
        try:
            # Without its parents, so that a drive that is not plugged in is noticed.
            copy.parent.mkdir(exist_ok=True)
            for file in checksums.keys() - damaged:
                _copy(folder / file, copy / file, checksums[file])
            with replacing(copy / LOG_FILE) as draft:
                draft.write_bytes(b"".join(map(as_line, own)))
            for used in {each.bundle.hash for each in logbook.state.versions if each.bundle}:
                if kept_at(folder, used).exists():  # A withdrawal can take an earlier one.
                    keep_bundle(kept_at(folder, used), used, copy)
        except OSError as error:
            fault = f"The backup to {copy.parents[1]} failed: {error.strerror or error}."
    return Verified(
        participant=person.code,
        checksums=checksums,
        damaged=damaged,
        backup=str(copy) if copy and copy.parent.is_dir() else None,
        backup_fault=fault,
    )


def data_check(rig: Rig, frozen: Frozen, person: Participant) -> DataCheck:
    study = frozen.study
    recordings = [_recording(rig, study, person, run) for run in person.runs]
    forms = [step for step in study.steps.values() if step.form]
    missing = [step.id for step in forms if not person.has_counted_answer(step.id)]
    problems = [
        f"Block {block} has no complete mission."
        for block in range(1, study.blocks + 1)
        if not any(attempt.counts for attempt in person.attempts_in(block))
    ]
    problems += [fault for each in recordings for fault in _faults(rig, each)]
    problems += [f"No answers count for: {', '.join(missing)}."] if missing else []
    if person.simulated and not (frozen.simulated or study.pilot or person.pilot):
        problems.append("Some streams were simulated. If this was a dry run, exclude the code.")
    is_covered = all(each.sha256 or not each.found for each in recordings)
    if verified := person.verified:
        problems += [] if is_covered else ["There are newer recordings than the last check."]
        if study.backup and any(each.answered_at > verified.at for each in person.answers):
            is_covered = False
            problems.append("The backup lacks the latest answers. Check again.")
        problems += [f"{file} has changed since its first check." for file in verified.damaged]
        problems += [verified.backup_fault] if verified.backup_fault else []
    return DataCheck(
        participant=person.code,
        recordings=recordings,
        missing_forms=missing,
        verified_at=verified.at if verified else None,
        backup=str(study.backup) if study.backup else None,
        backup_verified=is_covered
        and bool(verified and verified.backup and not verified.backup_fault),
        problems=problems,
    )


def _recording(
    rig: Rig, study: Study, person: Participant, run: RestRun | Attempt
) -> RecordingCheck:
    path, step = rig.folder / run.file, study.steps.get(run.step)
    planned = (planned_s(rig.task, step) if step else None) or 0.0
    is_mission = isinstance(run, Attempt)
    rested_s = planned if run.outcome in ("complete", "unusable") else None
    return RecordingCheck(
        **run.model_dump(include={"id", "step", "number", "outcome", "file"}),
        kind="mission" if is_mission else "rest",
        counts=run.counts if isinstance(run, Attempt) else run.used,
        duration_s=run.windows * rig.task.window_s if isinstance(run, Attempt) else rested_s,
        planned_s=planned,
        gaps=_gaps(rig, run) if isinstance(run, Attempt) else {},
        found=path.exists(),
        bytes=path.stat().st_size if path.exists() else None,
        sha256=person.verified.checksums.get(run.file) if person.verified else None,
    )


def _gaps(rig: Rig, attempt: Attempt) -> dict[str, int]:
    task = rig.task
    gaps = Counter({sensor: 0 for sensor in task.sensors if sensor not in attempt.without})
    for entry in rig.store.journal(attempt.id):
        if isinstance(entry, Decided):
            empty = (f for f in task.features.values() if entry.measures.get(f.of) is None)
            gaps.update({feature.source for feature in empty if feature.source in gaps})
    return dict(gaps)


def _faults(rig: Rig, check: RecordingCheck) -> Iterator[str]:
    if check.outcome != "complete":
        return
    if check.bytes is None:
        yield f"The recording of {check.step} is missing: {check.file}."
    elif not _is_closed(rig.folder / check.file, check.bytes):
        yield f"The recording of {check.step} is cut short: {check.file}."
    windows = round((check.duration_s or 0) / rig.task.window_s)
    for sensor, gaps in check.gaps.items():
        if check.counts and gaps > _GAPS_WORTH_A_REASON * windows:
            yield f"In {check.step}, {sensor} is unmeasured in {gaps} of {windows} windows."


def _is_closed(path: Path, size: int) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, size - len(_XDF_ENDING)))
        return file.read() == _XDF_ENDING


def _copy(source: Path, target: Path, digest: str) -> None:
    if _sha256(target) == digest:
        return
    with replacing(target) as draft:
        shutil.copyfile(source, draft)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if _sha256(draft) != digest:
            raise OSError(f"the copy of {source.name} differs from it")


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
