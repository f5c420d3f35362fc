"""Finding a withdrawn participant in a data folder: in recordings, and in what was made of them."""

import csv
import io
import re
import shutil
from codecs import BOM_UTF16_LE
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from cohelm_models.formats.files import replacing
from cohelm_models.study.log import DERIVED_MARK, LOG_FILE, STUDY_FILE, Traces
from cohelm_models.study.outputs import OUTSIDE_FILE, files_made
from cohelm_models.study.reading import DATABASE_FILE
from cohelm_service.study.mentions import mention_of
from cohelm_service.study.view_models import Erasure
from cohelm_service.training.runs import WORK_FOLDER_PREFIX

_OWN = {LOG_FILE, STUDY_FILE, OUTSIDE_FILE, "daemon.lock", "link.key", "token", "participant-token"}
_OWN |= {f"{DATABASE_FILE}{ending}" for ending in ("", "-wal", "-shm")}
"""They hold nobody, or are cleaned by other means. So is a running training's folder."""
_LARGEST_SEARCHED_BYTES = 500_000_000
_RAW_FOLDERS = ("recordings", "practice", "rests")
_OUR_RECORDING = re.compile(r"\w+/\d{8}-\d{6}-[0-9a-f]{8}\.xdf")
_PACKED = (".zip", ".gz", ".7z", ".xdfz", ".xlsx", ".ods", ".docx", ".parquet", ".pdf")
_PERSON_COLUMNS = ("participant", "participant_id", "subject")
_COARSEST_FILE_TIME_S = 2.0
_NOTHING = rb"(?!)"


class FolderEraser:
    """It changes only what is certainly theirs. Anything else that names them is reported."""

    def __init__(self, folder: Path, traces: Traces, erasure: Erasure, in_use: list[Path]) -> None:
        self._folder, self._erasure, self._bundles_in_use = folder, erasure, in_use
        self._files = [folder / file for file in traces.files or ()]
        self._since_s = datetime.fromisoformat(traces.since).timestamp() - _COARSEST_FILE_TIME_S
        ids = "|".join(re.escape(path.stem) for path in self._files)
        self._ids = re.compile(ids.encode() or _NOTHING)
        self._code = mention_of(erasure.participant)
        self._is_clean = True

    def run(self) -> bool:
        """False if something could not be erased, and must be tried again."""
        for path in self._files:
            if path.exists():
                self._attempt(path, path.unlink)
        self._clean_all(self._folder)
        return self._is_clean

    def _clean_all(self, folder: Path) -> None:
        for path in self._walk(folder):
            self._attempt(path, partial(self._clean, path), is_erasing=False)

    def _walk(self, folder: Path) -> Iterator[Path]:
        """Files, and the folders that stand or fall as a whole."""
        for path in sorted(folder.iterdir()):
            is_own = folder == self._folder and (
                path.name in _OWN or path.name.startswith(WORK_FOLDER_PREFIX)
            )
            if is_own or path.is_symlink():
                continue
            if path.is_dir() and not (self._is_derived(path) or (path / "bundle.json").exists()):
                yield from self._walk(path)
            else:
                yield path

    def _is_derived(self, path: Path) -> bool:
        is_data = path.parent == self._folder and path.name in (*_RAW_FOLDERS, "bundles")
        return (path / DERIVED_MARK).exists() and not is_data

    def _clean(self, path: Path) -> None:
        if self._is_derived(path):
            self._clean_output(path)
        elif path.is_dir():
            self._clean_bundle(path)
        elif self._ids.search(path.name.encode()):
            self._attempt(path, path.unlink)
        elif not _OUR_RECORDING.fullmatch(self._name(path)):
            findings = len(self._erasure.remaining)
            if path.stat().st_mtime >= self._since_s:
                self._clean_file(path)
            is_reported = len(self._erasure.remaining) > findings
            if not is_reported and self._code.search(self._name(path).encode()):
                self._report(path, "is named after them. Delete it, if it is theirs")

    def _clean_output(self, output: Path) -> None:
        """What the lab has put there since is its own work, and is treated like any other file."""
        for path in [*files_made(output), output / DERIVED_MARK]:
            path.unlink()
        for folder in sorted([output, *output.rglob("*")], reverse=True):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        self._erasure.erased.append(self._name(output))
        if output.exists():
            self._report(output, "keeps files that cohelm did not write. Look through them")
            self._clean_all(output)

    def _clean_file(self, path: Path) -> None:
        if path.stat().st_size > _LARGEST_SEARCHED_BYTES or path.suffix.lower() in _PACKED:
            self._report(path, "cannot be searched. Look through it")
            return
        content = path.read_bytes()
        if path.suffix.lower() in (".csv", ".tsv") and (kept := self._without_rows(content)):
            self._attempt(path, partial(_rewrite, path, kept))
            content = kept
        # In binary data, a short code turns up by chance. In UTF-16 text, it is full of zeros.
        text = content.replace(b"\0", b"") if content.startswith(BOM_UTF16_LE) else content
        if self._ids.search(text) or (b"\0" not in text and self._code.search(text)):
            self._report(path, "may name them. Look through it")

    def _clean_bundle(self, path: Path) -> None:
        document = path / "bundle.json"
        if document.stat().st_mtime < self._since_s:
            return
        files = (file for file in path.rglob("*") if file.is_file())
        names_them = any(self._ids.search(file.read_bytes()) for file in files)
        if names_them and path not in self._bundles_in_use:
            self._attempt(path, partial(shutil.rmtree, path))
        elif names_them or self._code.search(document.read_bytes()):
            self._report(path, "may name them. Train it again, and delete it")
        else:
            self._report(path, "names nobody, but may have been trained on them. Train it again")

    def _without_rows(self, content: bytes) -> bytes | None:
        """The table without their rows and otherwise byte for byte, or None if it has none."""
        lines = io.StringIO(content.decode("latin-1"), newline="").readlines()
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        reader, code = csv.reader(lines, delimiter=delimiter), self._erasure.participant.lower()
        try:
            titles = [t.removeprefix("\xef\xbb\xbf").strip('" ').lower() for t in next(reader, [])]
            columns = [at for at, title in enumerate(titles) if title in _PERSON_COLUMNS]
            kept, start = lines[: reader.line_num], reader.line_num
            for row in reader:
                text, start = "".join(lines[start : reader.line_num]), reader.line_num
                people = [row[at].strip().lower() for at in columns if at < len(row)]
                is_theirs = code in people or f"sub-{code}" in people
                if not is_theirs and not self._ids.search(text.encode("latin-1")):
                    kept.append(text)
        except csv.Error:
            return None
        cleaned = "".join(kept).encode("latin-1")
        return None if cleaned == content else cleaned

    def _attempt(self, path: Path, act: Callable[[], None], is_erasing: bool = True) -> None:
        try:
            act()
        except OSError as error:
            self._is_clean = False
            self._report(path, f"was not erased ({error.strerror}). Close it and withdraw again")
        else:
            self._erasure.erased += [self._name(path)] if is_erasing else []

    def _report(self, path: Path, finding: str) -> None:
        self._erasure.remaining.append(f"{self._name(path)} {finding}.")

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()


def _rewrite(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
