"""Reading a study's data folder, whether or not a daemon is using it. Nothing is written."""

import sqlite3
from contextlib import closing
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.journal import ENTRY, Entry
from cohelm_models.study.log import LOG_FILE, read_log
from cohelm_models.study.records import Run
from cohelm_models.study.state import StudyState

DATABASE_FILE = "cohelm.sqlite"


class StoredStudy(StudyState):
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        super().__init__(read_log(self.folder / LOG_FILE))

    def recording(self, run: Run) -> Path:
        """Of an attempt or a rest. One that a crash cut off at its very start may not exist."""
        return self.folder / run.file

    def journal(self, mission: str) -> list[Entry]:
        path = self.folder / DATABASE_FILE
        # With no write-ahead log there is no writer, and a reader would leave one behind.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        query = "SELECT entry FROM journal WHERE mission = ? ORDER BY position"
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database:
                rows = database.execute(query, [mission]).fetchall()
        except sqlite3.Error as error:
            raise CohelmError(f"{path} cannot be read: {error}.") from None
        return [ENTRY.validate_json(entry) for (entry,) in rows]


def has_study(folder: Path) -> bool:
    return (folder / LOG_FILE).is_file()


def read_study(folder: Path) -> StoredStudy:
    if not (has_study(folder) and (stored := StoredStudy(folder)).versions):
        raise CohelmError(
            f"{folder} holds no study. Give the --data folder of `cohelm serve --study` or of "
            "`cohelm study rehearse`."
        )
    return stored
