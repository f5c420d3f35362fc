"""The data folder's SQLite database: missions, their journals, and baselines."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from cohelm_models.errors import CohelmError
from cohelm_models.journal import ENTRY, Baseline, Decided, Ended, Entry, Started, StreamAttached
from cohelm_models.study.counting import INTERRUPTED
from cohelm_models.study.reading import DATABASE_FILE

STORE_FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE missions (
    id TEXT PRIMARY KEY,
    started_at TEXT NOT NULL,
    participant TEXT,
    policy TEXT NOT NULL,
    bundle_hash TEXT,
    simulated INTEGER NOT NULL DEFAULT 0,
    windows INTEGER NOT NULL DEFAULT 0,
    score REAL NOT NULL DEFAULT 0,
    "end" TEXT
);
CREATE TABLE journal (
    position INTEGER PRIMARY KEY,
    mission TEXT NOT NULL REFERENCES missions,
    event TEXT NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX journal_by_mission ON journal (mission);
CREATE TABLE baselines (id TEXT PRIMARY KEY, participant TEXT, entry TEXT NOT NULL);
PRAGMA user_version = {STORE_FORMAT};
COMMIT;
"""


class MissionSummary(BaseModel):
    id: str
    started_at: str
    participant: str | None
    policy: str
    bundle_hash: str | None
    simulated: bool
    windows: int
    score: float
    end: str | None


class Store:
    """One thread writes. Any thread may read, through a connection of its own."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / DATABASE_FILE
        self._lock = _hold_lock(folder)
        self._database = sqlite3.connect(self._path, check_same_thread=False)
        try:
            self._prepare()
        except (CohelmError, sqlite3.DatabaseError) as error:
            self.close()
            raise CohelmError(f"{self._path} cannot be used: {error}") from None

    def close(self) -> None:
        self._database.close()
        self._lock.close()

    def note(self, entry: Entry) -> None:
        with self._database as database:
            if isinstance(entry, Started):
                bundle_hash = entry.bundle.hash if entry.bundle else None
                database.execute(
                    "INSERT INTO missions (id, started_at, participant, policy, bundle_hash) "
                    "VALUES (?, ?, ?, ?, ?)",
                    (entry.mission, entry.started_at, entry.participant, entry.policy, bundle_hash),
                )
            elif isinstance(entry, StreamAttached) and entry.simulated:
                database.execute("UPDATE missions SET simulated = 1 WHERE id = ?", (entry.mission,))
            elif isinstance(entry, Decided):
                database.execute(
                    "UPDATE missions SET windows = windows + 1, score = ? WHERE id = ?",
                    (entry.score, entry.mission),
                )
            elif isinstance(entry, Ended):
                database.execute(
                    'UPDATE missions SET "end" = ?, score = ? WHERE id = ?',
                    (entry.cause, entry.score, entry.mission),
                )
            database.execute(
                "INSERT INTO journal (mission, event, entry) VALUES (?, ?, ?)",
                (entry.mission, entry.event, entry.model_dump_json()),
            )
        if isinstance(entry, Ended):
            # The study's log will call it complete, so it must outlast a power cut too.
            self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def note_baseline(self, baseline: Baseline) -> None:
        with self._database as database:
            row = (baseline.id, baseline.participant, baseline.model_dump_json())
            database.execute("INSERT INTO baselines VALUES (?, ?, ?)", row)

    def erase(self, participant: str) -> None:
        """Deleted rows linger in free pages and in the write-ahead log, so both are emptied."""
        theirs = "SELECT id FROM missions WHERE participant = ?"
        try:
            with self._database as database:
                database.execute(f"DELETE FROM journal WHERE mission IN ({theirs})", [participant])
                database.execute("DELETE FROM missions WHERE participant = ?", [participant])
                database.execute("DELETE FROM baselines WHERE participant = ?", [participant])
            # In memory, or its working copy of everyone else would land in the system's folder.
            self._database.executescript("PRAGMA temp_store = MEMORY; VACUUM;")
            is_busy, *_ = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if is_busy:
                raise sqlite3.OperationalError("another program is reading it")
        except sqlite3.Error as error:
            raise CohelmError(f"{self._path} was not cleaned: {error}. Withdraw again.") from None

    def missions(self) -> list[MissionSummary]:
        """Oldest first."""
        rows = self._read("SELECT * FROM missions ORDER BY rowid")
        return [MissionSummary(**row) for row in rows]

    def mission(self, mission: str) -> MissionSummary | None:
        rows = self._read("SELECT * FROM missions WHERE id = ?", mission)
        return MissionSummary(**rows[0]) if rows else None

    def latest_mission(self) -> str | None:
        rows = self._read("SELECT id FROM missions ORDER BY rowid DESC LIMIT 1")
        return str(rows[0]["id"]) if rows else None

    def knows(self, participant: str) -> bool:
        query = "SELECT 1 FROM missions WHERE {0} UNION SELECT 1 FROM baselines WHERE {0}"
        return bool(self._read(query.format("participant = ? COLLATE NOCASE"), *[participant] * 2))

    def baselines(self, participant: str) -> list[Baseline]:
        """Oldest first."""
        query = "SELECT entry FROM baselines WHERE participant = ? ORDER BY rowid"
        return [
            Baseline.model_validate_json(row["entry"]) for row in self._read(query, participant)
        ]

    def journal(self, mission: str) -> list[Entry]:
        rows = self._read("SELECT entry FROM journal WHERE mission = ? ORDER BY position", mission)
        return [ENTRY.validate_json(row["entry"]) for row in rows]

    def final_weights(self, mission: str, bundle_hash: str) -> tuple[float, ...] | None:
        """None unless it ran this bundle, under a policy that reweights its posterior models."""
        query = (
            "SELECT entry FROM journal JOIN missions ON mission = id "
            "WHERE id = ? AND bundle_hash = ? AND event = 'ended'"
        )
        rows = self._read(query, mission, bundle_hash)
        return Ended.model_validate_json(rows[0]["entry"]).weights if rows else None

    def _read(self, query: str, *values: str) -> list[sqlite3.Row]:
        with closing(sqlite3.connect(self._path)) as database:
            database.row_factory = sqlite3.Row
            return database.execute(query, values).fetchall()

    def _prepare(self) -> None:
        (found,) = self._database.execute("PRAGMA user_version").fetchone()
        if found > STORE_FORMAT:
            raise CohelmError("a newer cohelm wrote it. Upgrade to open it.")
        # With a write-ahead log, a commit survives a killed process without waiting for the disk.
        self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        if not found:
            self._database.executescript(_SCHEMA)
        for mission in self.missions():
            if mission.end is None:
                self.note(Ended(mission=mission.id, cause=INTERRUPTED, score=mission.score))


class FolderInUseError(CohelmError):
    """A daemon holds the data folder."""


def _hold_lock(folder: Path) -> sqlite3.Connection:
    """An open transaction is a lock that works on every system and dies with its process."""
    lock = sqlite3.connect(folder / "daemon.lock", timeout=0, check_same_thread=False)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        lock.close()
        raise FolderInUseError(
            f"Another cohelm daemon is using {folder}. Stop it, or give another --data folder."
        ) from None
    return lock
