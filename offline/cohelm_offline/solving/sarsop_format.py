"""SARSOP's `.policy` format: XML, with vectors for each value of a fully observed variable."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.parsers import expat

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import check_size
from cohelm_offline.solving.text_files import LIMIT_MB, attempt, spell
from cohelm_offline.solving.tokens import Tokens
from cohelm_offline.solving.vectors import AlphaVectors, check_policy_size

_CHILDREN = {
    "": ("Policy",),
    "Policy": ("AlphaVector",),
    "AlphaVector": ("Vector", "SparseVector"),
    "SparseVector": ("Entry",),
}


def parse_sarsop(path: Path, n_actions: int, n_states: int) -> tuple[AlphaVectors, ...]:
    with attempt("read", path):
        check_size(path, LIMIT_MB)
        return _Reader(str(path), n_actions, n_states).read(path.read_bytes())


def sarsop_lines(parts: Sequence[AlphaVectors]) -> Iterator[str]:
    length, count = parts[0].vectors.shape[1], sum(len(part.actions) for part in parts)
    yield '<?xml version="1.0" encoding="ISO-8859-1"?>'
    yield '<Policy version="0.1" type="value">'
    yield f'<AlphaVector vectorLength="{length}" numObsValue="{len(parts)}" numVectors="{count}">'
    for seen, part in enumerate(parts):
        for vector, action in zip(*part, strict=True):
            yield f'<Vector action="{action}" obsValue="{seen}">{spell(vector)} </Vector>'
    yield "</AlphaVector>"
    yield "</Policy>"


class _Reader:
    """Works on the parser's events, because a tree of elements would not know its lines."""

    def __init__(self, source: str, n_actions: int, n_states: int) -> None:
        self._source, self._n_actions, self._n_states = source, n_actions, n_states
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._text: list[str] = []
        parser.CharacterDataHandler = self._text.append
        self._inside, self._opened_on = [""], 1
        self._header: dict[str, str] = {}
        self._vectors: list[Floats] = []
        self._actions: list[int] = []
        self._rows_of: dict[int, list[int]] = defaultdict(list)

    def read(self, content: bytes) -> tuple[AlphaVectors, ...]:
        try:
            self._parser.Parse(content, True)
        except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: encodings
            raise self._error(f"This is not readable XML ({error}).") from None
        if not self._vectors:
            raise self._error("The file has no vectors.")
        found = {"numVectors": len(self._vectors), "numObsValue": len(self._rows_of)}
        for name, count in found.items():
            if name in self._header and self._count(self._header, name) != count:
                raise self._error(f"{name} is {self._header[name]}, but the file has {count}.")
        vectors, actions = np.array(self._vectors), np.array(self._actions, dtype=np.int64)
        parts = [rows for _, rows in sorted(self._rows_of.items())]
        return tuple(AlphaVectors(vectors[rows], actions[rows]) for rows in parts)

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        if tag not in _CHILDREN.get(self._inside[-1], ()):
            raise self._error(f"<{tag[:40]}> does not belong here in a SARSOP policy.")
        self._inside.append(tag)
        self._opened_on = self._parser.CurrentLineNumber
        self._text.clear()
        if tag == "AlphaVector":
            self._header = attributes
            if (length := self._count(attributes, "vectorLength")) != self._n_states:
                raise self._error(
                    f"The vectors have {length} values, but the model has {self._n_states} states."
                )
        elif tag in _CHILDREN["AlphaVector"]:
            self._begin_vector(attributes)

    def _begin_vector(self, attributes: dict[str, str]) -> None:
        check_policy_size(len(self._vectors) + 1, self._n_states)
        seen = self._attribute(attributes, "obsValue").index(
            self._count(self._header, "numObsValue"), "values of obsValue"
        )
        self._rows_of[seen].append(len(self._vectors))
        self._actions.append(
            self._attribute(attributes, "action").index(self._n_actions, "actions")
        )
        self._vectors.append(np.zeros(self._n_states))

    def _close(self, tag: str) -> None:
        self._inside.pop()
        if tag not in ("Vector", "Entry"):
            return
        tokens = Tokens("".join(self._text), self._source, self._opened_on, end=f"</{tag}>")
        if tag == "Vector":
            self._vectors[-1] = tokens.numbers(self._n_states)
        else:
            state = tokens.index(self._n_states, "states")
            self._vectors[-1][state] = tokens.number()
        if tokens.next:
            raise tokens.unexpected(f"</{tag}>")

    def _attribute(self, attributes: dict[str, str], name: str) -> Tokens:
        if not attributes.get(name, "").strip().isdecimal():
            raise self._error(f"Expected a whole number as the attribute {name}.")
        return Tokens(attributes[name], self._source, self._parser.CurrentLineNumber)

    def _count(self, attributes: dict[str, str], name: str) -> int:
        return int(self._attribute(attributes, name).number())

    def _refuse_doctype(self, *_: object) -> None:
        # Its entities could expand far beyond the limit on the file's size.
        raise self._error("A SARSOP policy has no DOCTYPE.")

    def _error(self, message: str) -> CohelmError:
        return CohelmError(f"{self._source}, line {self._parser.CurrentLineNumber}: {message}")
