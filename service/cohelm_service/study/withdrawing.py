"""Erasing a participant everywhere that cohelm may have put them.

The stub is written first and lists what is left to erase, so a crash cannot strand anything.
"""

import shutil
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.study.log import Traces, Withdrawn
from cohelm_service.study.confirming import backup_folder
from cohelm_service.study.runner import Runner
from cohelm_service.study.sweeping import Sweep
from cohelm_service.study.views import Erasure


def withdraw(runner: Runner, code: str) -> Erasure:
    person, active = runner.person(code, erased_too=True), runner.state.active
    if active and active.running and active is not person:
        raise CohelmError(f"Erasing could disturb {active.code}'s recording. Wait until it ends.")
    if person.running:
        runner.rig.stop()
    stub = Withdrawn(participant=code, slot=person.slot, left=person.left)
    if person.enrolled_at:
        copies = (backup_folder(frozen, code) for frozen in runner.state.versions)
        backups = person.backups | {str(copy) for copy in copies if copy and copy.exists()}
        files = tuple(run.file for run in person.runs)
        left = Traces(since=person.enrolled_at, files=files, backups=tuple(sorted(backups)))
        stub = stub.model_copy(update={"left": left})
        runner.logbook.reduce_to(stub)
    erasure = Erasure(participant=code, erased=[], remaining=[])
    if stub.left:
        still_left = _erase(runner, stub.left, erasure)
        runner.logbook.reduce_to(stub.model_copy(update={"left": still_left}))
    return erasure


def _erase(runner: Runner, traces: Traces, erasure: Erasure) -> Traces | None:
    """Returns what could not be erased yet."""
    folder, is_clean = runner.rig.folder, True
    if traces.files is not None:
        runner.rig.forget(erasure.participant)
        in_use = Path(runner.shelved.reference.location) if runner.shelved else None
        is_clean = Sweep(folder, traces, erasure, in_use).run()
    backups = tuple(copy for copy in traces.backups if not _erase_backup(Path(copy), erasure))
    if is_clean and not backups:
        return None
    return Traces(since=traces.since, files=None if is_clean else traces.files, backups=backups)


def _erase_backup(copy: Path, erasure: Erasure) -> bool:
    try:
        # The study's own folder is never deleted, so its absence means that the drive is away.
        if copy in list(copy.parent.iterdir()):
            shutil.rmtree(copy)
            erasure.erased.append(str(copy))
    except OSError as error:
        erasure.remaining.append(
            f"The backup {copy} was not erased ({error.strerror}). Connect it and withdraw again."
        )
        return False
    return True
