"""What the original game says: messages of 16 fields, and marker words.

Its record files hold one message a line. On TCP nothing separates one from the next.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cohelm_models.errors import CohelmError

MARKERS = ("restBegin", "restEnd", "nasatlxBegin", "nasatlxEnd", "kssBegin", "kssEnd")

_FIELD = re.compile(r"'[^']*'|[^,\s]+")
_FIELD_COUNT = 16
_FIELD_COUNT_BEFORE_2018 = 14
_TEXT_POSITIONS = (2, 6, 11, 12, 13, 14, 15)
_EMPTY_LIST = "'-1'"

_MOST_SECONDS_LOST = 10
_LONGEST_LIST = 2048
_NUMBER = r"(?:-?\d{1,24}(?:\.\d{1,24})?(?:e[-+]?\d{1,3})?|NaN)"
_LIST = rf"'[!-&(-~]{{0,{_LONGEST_LIST}}}'"  # Printable, with no space or quote.
_AFTER_CLOCK_AND_MODE = " ".join(
    _LIST if position in _TEXT_POSITIONS else _NUMBER for position in range(2, _FIELD_COUNT)
)
_MESSAGE = re.compile(rf"(?P<clock>\d{{1,3}})(?P<rest> [01] {_AFTER_CLOCK_AND_MODE})")
_MESSAGE_QUOTES = 2 * len(_TEXT_POSITIONS)
_LONGEST_MESSAGE = (len(_TEXT_POSITIONS) + 1) * _LONGEST_LIST
_MARKER = re.compile("|".join(MARKERS))


class Message(NamedTuple):
    """One second of the game: 9 numbers for `nodejsFloat`, 7 quoted lists for `nodejsString`."""

    numbers: list[float]
    texts: list[str]


def split_fields(message: str) -> Message:
    fields = _FIELD.findall(message)
    if len(fields) not in (_FIELD_COUNT, _FIELD_COUNT_BEFORE_2018):
        raise CohelmError(
            f"{len(fields)} fields, where the game writes {_FIELD_COUNT} "
            f"(or {_FIELD_COUNT_BEFORE_2018} in old files): {message[:60]!r}"
        )
    fields += [_EMPTY_LIST] * (_FIELD_COUNT - len(fields))
    numbers, texts = [], []
    for position, field in enumerate(fields):
        if position in _TEXT_POSITIONS:
            if not re.fullmatch("'.*'", field):
                raise CohelmError(f"field {position + 1} is {field[:40]!r}, not a quoted list.")
            texts.append(field)
            continue
        try:
            numbers.append(float(field))
        except ValueError:
            raise CohelmError(f"field {position + 1} is {field[:40]!r}, not a number.") from None
    return Message(numbers, texts)


class _Scanner:
    """Finds a pattern in bytes, however they are split or joined, and skips whatever else."""

    def __init__(self, pattern: re.Pattern[str], longest: int) -> None:
        self._pattern = pattern
        self._longest = longest
        self.pending = ""
        """What may yet become a match. It is never longer than the longest match."""
        self.skipped = 0
        """How many bytes were neither part of a match nor white space."""

    def _scan(self, received: bytes) -> Iterator[re.Match[str]]:
        self.pending += received.decode("ascii", errors="replace")
        while match := self._pattern.search(self.pending):
            self._skip(match.start())
            self.pending = self.pending[len(match[0]) :]
            yield match
        self._skip(max(0, len(self.pending) - self._longest))

    def _skip(self, count: int) -> None:
        self.skipped += len("".join(self.pending[:count].split()))
        self.pending = self.pending[count:]


class MarkerReader(_Scanner):
    """The marker words on one connection."""

    def __init__(self) -> None:
        super().__init__(_MARKER, longest=max(map(len, MARKERS)))

    def feed(self, received: bytes) -> list[str]:
        return [match[0] for match in self._scan(received)]


class MessageReader(_Scanner):
    """The messages on one connection. Each is given as soon as its last quote has arrived."""

    def __init__(self) -> None:
        super().__init__(_MESSAGE, _LONGEST_MESSAGE)
        self._clock = -1  # None has been read yet.
        self._skipped_by_then = 0

    def feed(self, received: bytes) -> list[Message]:
        messages = []
        for match in self._scan(received):
            self._clock = self._read_clock(match["clock"])
            self._skipped_by_then = self.skipped
            messages.append(split_fields(f"{self._clock}{match['rest']}"))
        # An unfinished message has fewer quotes than a whole one, so what lies further back is
        # noise. Counting it now shows a game that writes another format within seconds.
        noise, *after_quotes = self.pending.rsplit("'", _MESSAGE_QUOTES)
        if len(after_quotes) == _MESSAGE_QUOTES:
            self._skip(len(noise) + 1)
        return messages

    def _read_clock(self, digits: str) -> int:
        """A message that is cut off in a number runs into the next one's clock: 5|37 reads 537."""
        follows_noise = self.skipped > self._skipped_by_then
        for start in range(len(digits)):
            stump, clock = digits[:start], int(digits[start:])
            could_be_cut = follows_noise or str(self._clock - 1).startswith(stump)
            if could_be_cut and 0 <= self._clock - clock <= _MOST_SECONDS_LOST:
                return clock
        return int(digits)
