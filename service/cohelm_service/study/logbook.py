"""Writing the study's log, and keeping the state that it adds up to."""

import os
from datetime import UTC, datetime
from pathlib import Path

from cohelm_models.formats.files import replacing
from cohelm_models.study.log import LOG_FILE, Logged, Personal, Withdrawn, as_line, read_log
from cohelm_models.study.state import StudyState


class Logbook:
    """An entry takes effect only once it is on the disk."""

    def __init__(self, folder: Path, durable: bool = True) -> None:
        self._path = folder / LOG_FILE
        self._durable = durable
        exists = self._path.exists()
        self.entries = read_log(self._path) if exists else []
        self.state = StudyState(self.entries)
        self._size = self._path.read_bytes().rfind(b"\n") + 1 if exists else 0

    def add(self, entry: Logged) -> None:
        entry = _dated(entry)
        line = as_line(entry)
        with self._path.open("ab") as file:
            file.truncate(self._size)  # A crash or a full disk may have left half a line.
            file.write(line)
            file.flush()
            if self._durable:
                os.fsync(file.fileno())
        self._size += len(line)
        self.entries.append(entry)
        self.state.apply(entry)

    def reduce_to(self, stub: Withdrawn) -> None:
        """Write the log again, with the stub in the place of all that it says of one person."""
        own = [at for at, entry in enumerate(self.entries) if is_about(entry, stub.participant)]
        kept = [entry for entry in self.entries if not is_about(entry, stub.participant)]
        kept.insert(own[0], stub if stub.at else _dated(stub))
        self.rewrite(kept)

    def rewrite(self, kept: list[Logged]) -> None:
        with replacing(self._path) as draft, draft.open("wb") as file:
            size = file.write(b"".join(map(as_line, kept)))
            file.flush()
            os.fsync(file.fileno())
        self.entries, self.state, self._size = kept, StudyState(kept), size


def is_about(entry: Logged, code: str) -> bool:
    return isinstance(entry, Personal) and entry.participant == code


def seconds_since(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()


def _dated(entry: Logged) -> Logged:
    return entry.model_copy(update={"at": datetime.now(UTC).isoformat(timespec="milliseconds")})
