"""Secrets that last from one run to the next."""

import os
from collections.abc import Callable
from pathlib import Path

from cohelm_models.formats.files import read_text


def lasting_secret(path: Path, make: Callable[[], str]) -> str:
    """What the file holds. A missing or empty one gets a new secret, for its owner's eyes only."""
    secret = read_text(path, limit_mb=1).strip() if path.exists() else ""
    if not secret:
        secret = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w", encoding="utf-8", opener=_open_privately) as file:
            file.write(secret)
    return secret


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
