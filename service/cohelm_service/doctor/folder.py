"""Checks of the data folder, which leave it as they find it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from cohelm_service.checking import verdicts
from cohelm_service.doctor.findings import Finding


def data_folder(folder: Path, has_daemon: bool) -> Iterator[Finding]:
    """`has_daemon` says that the daemon of this folder has answered."""
    folder = folder.resolve()
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        detail = f"{folder} cannot be written: {error.strerror}."
        yield Finding("data", "fault", detail, "Give --data a folder of your own.")
        return
    if not has_daemon and _is_locked(folder):
        detail = f"A daemon is using {folder}, and does not answer on the port that was checked."
        yield Finding("data", "fault", detail, "Give the doctor that daemon's --port, or stop it.")
    else:
        state = "can be written" if nearest == folder else "can be made"
        yield Finding("data", "ok", f"{folder} {state}.")
    disk = verdicts.disk(shutil.disk_usage(nearest).free / 1e6)
    yield Finding("disk", "fault" if disk.verdict == "fail" else "ok", disk.detail, disk.remedy)


def _is_locked(folder: Path) -> bool:
    if not (lock := folder / "daemon.lock").exists():
        return False
    try:
        with closing(sqlite3.connect(lock, timeout=0)) as database:
            database.execute("PRAGMA schema_version")
    except sqlite3.OperationalError:
        return True
    return False
