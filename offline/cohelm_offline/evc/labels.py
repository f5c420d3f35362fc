"""The names of states and actions, which users may spell in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from cohelm_models.errors import CohelmError

_SHOWN = 8
_INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\ufeff"))


def tidy_label(label: str) -> str:
    """Labels that look the same are the same. So are 3 and 3.0, which programs write for one."""
    spaced = " ".join(unicodedata.normalize("NFC", label.translate(_INVISIBLE)).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", spaced)


def in_order(labels: Iterable[str]) -> list[str]:
    """Distinct labels, with s2 before s10, so that the order of the rows does not matter."""

    def padded(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label

    return sorted(set(labels), key=padded)


def check_spellings(labels: Sequence[str]) -> None:
    bare = {label: unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels}
    uses = Counter(bare.values())
    if alike := [label for label in labels if uses[bare[label]] > 1]:
        raise CohelmError(
            f"These are spelled alike, and may be one: {some_of(alike)}. Spell each in one way, or "
            "rename those that differ."
        )


def some_of(labels: Sequence[str]) -> str:
    more = len(labels) - _SHOWN
    return ", ".join(labels[:_SHOWN]) + (f" and {more} more" if more > 0 else "")
