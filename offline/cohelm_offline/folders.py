"""Output folders that appear whole or not at all, and never take another's place."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.study.log import DERIVED_MARK
from cohelm_models.study.outputs import note_if_outside, take_inventory


def destination(out: Path | None, data_folder: Path, name: str) -> Path:
    """`out` if it is free, or without one the first free of `name`, `name-2` and so on."""
    if out is None:
        names = (data_folder / (f"{name}-{at}" if at > 1 else name) for at in count(1))
        return next(path for path in names if not path.exists())
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise CohelmError(f"{out} exists, and nothing is ever overwritten. Give a new folder.")
    if out.resolve() == Path.cwd():
        raise CohelmError(f"{out} is the working directory. Give a new folder inside it.")
    if out.resolve().is_relative_to(data_folder.resolve() / "recordings"):
        raise CohelmError(
            f"{out} is among the recordings, and would be read as some. Give another."
        )
    return out


@contextmanager
def creating(out: Path, data_folder: Path) -> Iterator[Path]:
    """Give a draft to fill, which becomes `out` only once it is complete."""
    out = out.resolve()
    draft = out.with_name(f".{out.name}.draft-{secrets.token_hex(4)}")
    draft.mkdir(parents=True)
    try:
        # First of all, so that a withdrawal also finds what a crash leaves.
        (draft / DERIVED_MARK).touch()
        yield draft
        if not (draft / DERIVED_MARK).exists():
            raise CohelmError("A participant withdrew meanwhile. Run the command again.")
        take_inventory(draft)
        if out.exists():
            out.rmdir()
        draft.rename(out)
        note_if_outside(out, data_folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
