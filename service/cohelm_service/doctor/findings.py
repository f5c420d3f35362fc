"""What the doctor reports."""

from dataclasses import dataclass
from typing import Literal

REINSTALL = "In cohelm's checkout, run: pip install --force-reinstall ."


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Literal["ok", "note", "fault"]
    """A note is worth knowing, and is no reason to fail."""
    detail: str
    fix: str | None = None
