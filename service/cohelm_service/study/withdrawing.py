"""Erasing a participant everywhere that cohelm may have put them.

The stub is written first and lists what is left to erase, so a crash cannot strand anything.
"""

import shutil
from datetime import datetime
from pathlib import Path

from cohelm_models.bundle.keeping import kept_at
from cohelm_models.errors import CohelmError
from cohelm_models.study.log import LOG_FILE, Traces, Withdrawn
from cohelm_models.study.outputs import outside_outputs
from cohelm_service.study.data_check import backup_folder
from cohelm_service.study.erasing import FolderEraser
from cohelm_service.study.logbook import Logbook, is_about
from cohelm_service.study.mentions import erase_reasons, other_mentions
from cohelm_service.study.runner import Runner
from cohelm_service.study.view_models import Erasure


def withdraw(runner: Runner, code: str) -> Erasure:
    person, active = runner.person(code, erased_too=True), runner.state.active
    if active and active.running and active is not person:
        raise CohelmError(f"Erasing could disturb {active.code}'s recording. Wait until it ends.")
    if person.running:
        runner.rig.stop()
    if person.enrolled_at:
        copies = (backup_folder(frozen, code) for frozen in runner.state.versions)
        backups = person.backups | {str(copy) for copy in copies if copy and copy.parent.exists()}
        files = tuple(run.file for run in person.runs)
        left = Traces(since=person.enrolled_at, files=files, backups=tuple(sorted(backups)))
        runner.logbook.reduce_to(Withdrawn(participant=code, slot=person.slot, left=left))
    (stub,) = (entry for entry in runner.logbook.entries if is_about(entry, code))
    assert isinstance(stub, Withdrawn)
    erasure = Erasure(participant=code, erased=[], remaining=list(stub.to_see_to))
    if traces := stub.left:
        is_clean = traces.files is None or _clean_folder(runner, traces, erasure)
        to_see_to = tuple(erasure.remaining)
        away = tuple(copy for copy in traces.backups if not _erase_backup(Path(copy), erasure))
        due = Traces(since=traces.since, files=None if is_clean else traces.files, backups=away)
        progress = {"left": None if is_clean and not away else due, "to_see_to": to_see_to}
        runner.logbook.reduce_to(stub.model_copy(update=progress))
    return erasure


def _clean_folder(runner: Runner, traces: Traces, erasure: Erasure) -> bool:
    """False if it must be tried again."""
    folder, code = runner.rig.folder, erasure.participant
    runner.rig.forget(code)
    if erase_reasons(runner.logbook, code):
        erasure.erased.append(f"The reasons that named them in {LOG_FILE}")
    erasure.remaining = list(other_mentions(runner.logbook.entries, code))
    erasure.remaining += [
        f"{output.folder} was written outside the data folder on {output.at:%Y-%m-%d}. Delete it, "
        "and any copy of it."
        for output in outside_outputs(folder)
        if output.at >= datetime.fromisoformat(traces.since)
    ]
    used = runner.state.frozen.bundle
    in_use = [folder / "bundles" / used.name, kept_at(folder, used.hash)] if used else []
    return FolderEraser(folder, traces, erasure, in_use).run()


def _erase_backup(copy: Path, erasure: Erasure) -> bool:
    try:
        # The study's own folder is never deleted, so its absence means that the drive is away.
        if copy in list(copy.parent.iterdir()):
            shutil.rmtree(copy)
            erasure.erased.append(str(copy))
        # Everyone's copy of the log has the entries that concern the whole study.
        for log in copy.parent.glob(f"*/{LOG_FILE}"):
            if erasure.participant.lower().encode() in log.read_bytes().lower():
                erase_reasons(Logbook(log.parent), erasure.participant)
    except OSError as error:
        erasure.remaining.append(
            f"The backup {copy} was not erased ({error.strerror}). Connect it and withdraw again."
        )
        return False
    return True
