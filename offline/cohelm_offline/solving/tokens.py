"""The words of a `.pomdp` file, each with the line it came from."""

import math
import re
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
_WORD = re.compile(r"[:*]|[^\s:*]+")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_COUNT = re.compile(r"[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Axis:
    """The states, actions or observations of a file."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self.kind, self.names = kind, tuple(names)
        self.index_of = {name: index for index, name in enumerate(names)}

    def __len__(self) -> int:
        return len(self.names)


class Tokens:
    def __init__(self, text: str, source: str) -> None:
        self._source, self._words = source, _words(text)
        self.line = self._next_line = 1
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
        return self.next not in _RESERVED and bool(_NAME.fullmatch(self.next))

    def at_count(self) -> bool:
        return bool(_COUNT.fullmatch(self.next))

    def items(self, axis: Axis) -> range:
        """The indices meant by a name, an index or `*`."""
        if self.accept("*"):
            return range(len(axis))
        index = int(self.next) if self.at_count() else axis.index_of.get(self.next, len(axis))
        if index >= len(axis):
            raise self.unexpected(f"one of the {len(axis)} {axis.kind}")
        self.take()
        return range(index, index + 1)

    def numbers(self, count: int, *, probabilities: bool = False) -> Floats:
        found: list[float] = []
        while len(found) < count:
            number = float(self.next) if _NUMBER.fullmatch(self.next) else math.nan
            if not math.isfinite(number) or (probabilities and number < 0):
                wanted = "a probability" if probabilities else "a number"
                raise self.unexpected(
                    f"{wanted} ({len(found) + 1} of {count})" if count > 1 else wanted
                )
            found.append(number)
            self.take()
        return np.array(found)

    def unexpected(self, wanted: str) -> CohelmError:
        found = repr(self.next[:40]) if self.next else "the end of the file"
        return self.error(f"Expected {wanted}, found {found}.", self._next_line)

    def error(self, message: str, line: int | None = None) -> CohelmError:
        return CohelmError(f"{self._source}, line {line or self.line}: {message}")


def _words(text: str) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(text.split("\n"), start=1):
        for word in _WORD.findall(line.partition("#")[0]):
            yield word, number
