"""A data folder's own copy of each bundle that it has used, which is found again by its hash."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cohelm_models.bundle import BUILTIN_FOLDER, Bundle, archive, builtin_bundles, load_bundle
from cohelm_models.errors import CohelmError
from cohelm_models.journal import BundleReference

KEPT_FOLDER = "bundles-used"
_HASH_DIGITS = 16


def kept_at(folder: Path, bundle_hash: str) -> Path:
    # The hash may come from a recording, and must not lead elsewhere.
    return folder / KEPT_FOLDER / re.sub(r"\W", "_", bundle_hash[:_HASH_DIGITS])


def keep_bundle(source: Path, bundle_hash: str, folder: Path) -> None:
    """Copy it, unless a whole copy is there. The files keep their dates, for a withdrawal."""
    target = kept_at(folder, bundle_hash)
    if _holds(target, bundle_hash):
        return
    draft = target.with_name(f".{target.name}.draft")
    try:
        draft.mkdir(parents=True, exist_ok=True)
        for name in (archive.DOCUMENT, archive.ARRAYS, archive.REPORT):
            if (source / name).exists():
                written_s = (source / name).stat().st_mtime
                os.utime(shutil.copyfile(source / name, draft / name), (written_s, written_s))
        if not _holds(draft, bundle_hash):
            raise OSError(f"{source} is no longer the bundle {bundle_hash[:12]}")
        if target.exists():
            shutil.rmtree(target)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def find_bundle(reference: BundleReference, folder: Path) -> tuple[Bundle, Path]:
    """Wherever it is in this data folder, under whatever name, or else among the built-in ones."""
    for place in _places(reference, folder):
        with suppress(CohelmError):
            if (bundle := load_bundle(place)).hash == reference.hash:
                return bundle, place
    raise CohelmError(
        f"The bundle {reference.name} ({reference.hash[:12]}) is missing from "
        f"{kept_at(folder, reference.hash)}, or damaged. Restore it there from a backup."
    )


def _places(reference: BundleReference, folder: Path) -> Iterator[Path]:
    yield kept_at(folder, reference.hash)
    yield from sorted((folder / "bundles").glob("*/"))
    yield from (BUILTIN_FOLDER / name for name in builtin_bundles())


def _holds(path: Path, bundle_hash: str) -> bool:
    try:
        return load_bundle(path).hash == bundle_hash
    except CohelmError:
        return False
