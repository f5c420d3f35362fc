"""A withdrawn participant's code in free text: the log's reasons and notes, and file names."""

import re
from collections.abc import Iterator, Sequence

from cohelm_models.study.log import Frozen, Logged, Personal, Unblinded
from cohelm_service.study.logbook import Logbook

ERASED_REASON = "Erased, as it named a participant who withdrew."


def mention_of(code: str) -> re.Pattern[bytes]:
    """Codes are unique whatever their case. The 17 of 0.17 is none."""
    pattern = rf"(?<![a-z0-9])(?<![0-9]\.){re.escape(code)}(?![a-z0-9])"
    return re.compile(pattern.encode(), re.IGNORECASE)


def erase_reasons(logbook: Logbook, code: str) -> bool:
    """Of the unblindings and amendments that were about them. Returns whether there were any."""
    if code.isdigit() or code.isalpha():  # It could be any number, or a word.
        return False
    entries = [
        entry.model_copy(update={"reason": ERASED_REASON})
        if isinstance(entry, Frozen | Unblinded) and _names(entry, code)
        else entry
        for entry in logbook.entries
    ]
    if has_changed := entries != logbook.entries:
        logbook.rewrite(entries)
    return has_changed


def other_mentions(entries: Sequence[Logged], code: str) -> Iterator[str]:
    """What is said of somebody else is theirs too, so it is only pointed out."""
    naming = (entry for entry in entries if _names(entry, code))
    for owner in dict.fromkeys(
        entry.participant if isinstance(entry, Personal) else "the study" for entry in naming
    ):
        yield (
            f"A note or a reason about {owner} may name them. Reword it in the study's log and "
            "its backups, while `cohelm serve` is stopped."
        )


def _names(entry: Logged, code: str) -> bool:
    words = getattr(entry, "text", None) or getattr(entry, "reason", None) or ""
    return bool(mention_of(code).search(words.encode()))
