"""Reading a user's text file, and replacing a file without ever leaving half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cohelm_models.errors import CohelmError


def check_size(path: Path, limit_mb: float) -> None:
    size_mb = path.stat().st_size / 1e6
    if size_mb > limit_mb:
        raise CohelmError(f"{path} holds {size_mb:,.1f} MB, over the limit of {limit_mb:,} MB.")


def read_text(path: Path, limit_mb: float) -> str:
    check_size(path, limit_mb)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        if path.suffix.lower() in (".npy", ".npz"):
            raise CohelmError(
                f"{path} holds NumPy's arrays, not text. Only `cohelm symmetry` reads arrays, from "
                "one .npz file with observations, actions and next_observations."
            ) from None
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CohelmError(
            f"{path} is not UTF-8 text (line {line}): it may be UTF-16, ANSI or a workbook. Save "
            "it again as UTF-8 (in a spreadsheet, as CSV UTF-8)."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which becomes `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        yield draft
        try:
            draft.replace(path)
        except PermissionError as error:  # Windows replaces no file that is open.
            advice = f"{error.strerror}. If another program has it open, close it there"
            raise PermissionError(error.errno, advice, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
