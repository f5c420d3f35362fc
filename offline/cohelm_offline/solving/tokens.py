"""The words of a model or policy file, each with the line it came from."""

import math
import re
from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError

PREAMBLE = ("discount", "values", "states", "actions", "observations")
_RESERVED = {
    *PREAMBLE,
    *("T", "O", "R", "uniform", "identity", "reward", "cost"),
    *("start", "include", "exclude", "reset"),
}
_WORD = re.compile(r"[^\s:*#]+|[:*\n]|#.*")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_COUNT = re.compile(r"[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def is_name(word: str) -> bool:
    return word not in _RESERVED and bool(_NAME.fullmatch(word))


class Axis:
    """The states, actions or observations of a file."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self.kind, self.names = kind, tuple(names)
        self.index_of = {name: index for index, name in enumerate(names)}

    def __len__(self) -> int:
        return len(self.names)


class Tokens:
    def __init__(
        self, text: str, source: str, line: int = 1, end: str = "the end of the file"
    ) -> None:
        self._source, self._end, self._words = source, end, _words(text, line)
        self.line = self._next_line = line
        """The line of the word taken last."""
        self.next = ""
        """The word that comes next; empty at the end of the file."""
        self.take()

    def take(self) -> str:
        word, self.line = self.next, self._next_line
        self.next, self._next_line = next(self._words, ("", self.line))
        return word

    def accept(self, word: str) -> bool:
        """Take the next word if it is this one."""
        return self.next == word and bool(self.take())

    def expect(self, *choices: str) -> str:
        if self.next not in choices:
            raise self.unexpected(" or ".join(f"'{choice}'" for choice in choices))
        return self.take()

    def at_name(self) -> bool:
        return is_name(self.next)

    def at_count(self) -> bool:
        return bool(_COUNT.fullmatch(self.next))

    def items(self, axis: Axis) -> range:
        """The indices meant by a name, an index or `*`."""
        if self.accept("*"):
            return range(len(axis))
        named = self.next in axis.index_of
        index = axis.index_of[self.take()] if named else self.index(len(axis), axis.kind)
        return range(index, index + 1)

    def index(self, count: int, kind: str) -> int:
        if not (self.at_count() and int(self.next) < count):
            raise self.unexpected(f"one of the {count} {kind}")
        return int(self.take())

    def at_new_line(self) -> bool:
        return not self.next or self._next_line > self.line

    def line_of_numbers(self) -> Floats:
        found = array("d", [self.number()])
        while not self.at_new_line():
            found.append(self.number())
        return np.array(found)

    def number(self, *, probability: bool = False, place: int = 0, count: int = 1) -> float:
        number = float(self.next) if _NUMBER.fullmatch(self.next) else math.nan
        if not math.isfinite(number) or (probability and number < 0):
            wanted = "a probability" if probability else "a number"
            raise self.unexpected(f"{wanted} ({place + 1} of {count})" if count > 1 else wanted)
        self.take()
        return number

    def numbers(self, count: int, *, probabilities: bool = False) -> Floats:
        read = (
            self.number(probability=probabilities, place=at, count=count) for at in range(count)
        )
        return np.fromiter(read, float, count)

    def unexpected(self, wanted: str) -> CohelmError:
        found = repr(self.next[:40]) if self.next else self._end
        return self.error(f"Expected {wanted}, found {found}.", self._next_line)

    def error(self, message: str, line: int | None = None) -> CohelmError:
        return CohelmError(f"{self._source}, line {line or self.line}: {message}")


def _words(text: str, line: int) -> Iterator[tuple[str, int]]:
    """One at a time: a list of a large file's lines or words would take many times its size."""
    for found in _WORD.finditer(text):
        word = found[0]
        if word == "\n":
            line += 1
        elif word[0] != "#":
            yield word, line
