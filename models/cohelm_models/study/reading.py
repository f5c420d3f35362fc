"""Reading a study's data folder, whether or not a daemon is using it. Nothing is written."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from cohelm_models.errors import CohelmError
from cohelm_models.journal import ENTRY, Entry
from cohelm_models.study.log import LOG_FILE, read_log
from cohelm_models.study.records import Run
from cohelm_models.study.state import StudyState

DATABASE_FILE = "cohelm.sqlite"


class StoredMission(NamedTuple):
    id: str
    windows: int
    end: str | None
    simulated: bool


class StoredStudy(StudyState):
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        super().__init__(read_log(self.folder / LOG_FILE))

    def recording(self, run: Run) -> Path:
        """Of an attempt or a rest. One that a crash cut off at its very start may not exist."""
        return self.folder / run.file

    def journal(self, mission: str) -> list[Entry]:
        query = "SELECT entry FROM journal WHERE mission = ? ORDER BY position"
        return [ENTRY.validate_json(entry) for (entry,) in _rows(self.folder, query, mission)]

    def check_unblinded(self) -> None:
        """For whatever shows the conditions. A rehearsal has nothing to hide."""
        if self.blinded and not self.frozen.simulated:
            raise CohelmError(
                f"The study in {self.folder} is blinded, and this would reveal its conditions. "
                'Unblind it in the console, or add --unblind "REASON". Either is logged.'
            )


def read_missions(folder: Path) -> list[StoredMission]:
    """Of any data folder, oldest first."""
    rows = _rows(folder, 'SELECT id, windows, "end", simulated FROM missions ORDER BY rowid')
    return [StoredMission(*row) for row in rows]


def has_study(folder: Path) -> bool:
    return (folder / LOG_FILE).is_file()


def read_study(folder: Path) -> StoredStudy:
    if not (has_study(folder) and (stored := StoredStudy(folder)).versions):
        raise CohelmError(
            f"{folder} holds no study. Give the --data folder of `cohelm serve --study` or of "
            "`cohelm study rehearse`."
        )
    return stored


def _rows(folder: Path, query: str, *values: str) -> list[Any]:
    path = folder.resolve() / DATABASE_FILE
    # With no write-ahead log there is no writer, and a reader would leave one behind.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        # Not `as_uri`: SQLite refuses the host that it gives a Windows network drive.
        with closing(sqlite3.connect(f"file:{quote(str(path))}?{mode}", uri=True)) as database:
            return database.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise CohelmError(f"{path} cannot be read: {error}.") from None
