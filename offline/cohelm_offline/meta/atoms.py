"""Reading `not holding(?arm, red)`, and putting objects in place of its variables."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from cohelm_models.errors import CohelmError
from cohelm_offline.meta.domain import Domain

MAX_BINDINGS = 20_000

_WORD = r"\w[\w-]*"
_ATOM = re.compile(rf"((?i:not)\s+)?({_WORD})\s*(?:\(([^()]*)\))?")


class Atom(NamedTuple):
    predicate: str
    arguments: tuple[str, ...]
    holds: bool = True

    @property
    def variables(self) -> list[str]:
        return [argument for argument in self.arguments if argument.startswith("?")]

    def fact(self, binding: Mapping[str, str]) -> str:
        objects = ", ".join(binding.get(argument, argument) for argument in self.arguments)
        return f"{self.predicate}({objects})" if objects else self.predicate


def parse(text: str) -> Atom:
    match = _ATOM.fullmatch(text.strip())
    listed = (match[3] or "").strip() if match else ""
    arguments = tuple(map(str.strip, listed.split(","))) if listed else ()
    if not match or not all(re.fullmatch(rf"\??{_WORD}", each) for each in arguments):
        raise CohelmError(
            f"cannot read {text!r}. Write one fact to a text, with no space in a name, like "
            '"holding(?arm, red)" or "not free(?arm)"'
        )
    return Atom(match[2], arguments, not match[1])


class Vocabulary:
    """A domain's predicates, with the types of their arguments."""

    def __init__(self, domain: Domain) -> None:
        self._domain, self._bound = domain, 0
        self.hidden = {name: one.types for name, one in domain.unknown.items() if one.types}
        self._types = domain.predicates | self.hidden

    def add_activity(self, head: Atom) -> None:
        """As a predicate, an activity holds while it runs."""
        if not head.holds or len(set(head.variables)) < len(head.arguments):
            raise CohelmError("name it with a different variable for each argument: pick(?arm)")
        if head.predicate in self._types or head.predicate == "wait":
            raise CohelmError(f"the name {head.predicate} is taken. Give it another")
        self._types[head.predicate] = tuple(map(self._type_of, head.arguments))

    def conditions(self, texts: Iterable[str]) -> list[Atom]:
        return [self._checked(parse(text)) for text in texts]

    def effects(self, texts: Iterable[str]) -> list[Atom]:
        atoms = self.conditions(texts)
        for atom in atoms:
            if atom.predicate not in self._domain.predicates:
                raise CohelmError(f"{atom.predicate} is not under [predicates], so cannot be set")
        return atoms

    def bindings(self, atoms: Iterable[Atom]) -> Iterator[dict[str, str]]:
        """Different variables of one type stand for different objects."""
        variables = list(dict.fromkeys(each for atom in atoms for each in atom.variables))
        types = [self._type_of(variable) for variable in variables]
        choices = [self._domain.taking_part(kind) for kind in types]
        self._bound += math.prod(map(len, choices))
        if self._bound > MAX_BINDINGS:
            raise CohelmError(
                f"the domain's variables can be filled in over {MAX_BINDINGS:,} ways, which is "
                "the limit. Use fewer objects or variables"
            )
        for objects in product(*choices):
            if len(set(zip(types, objects, strict=True))) == len(objects):
                yield dict(zip(variables, objects, strict=True))

    def _type_of(self, variable: str) -> str:
        for kind in (variable[1:], variable[1:].rstrip("0123456789")):
            if kind in self._domain.objects:
                return kind
        examples = ", ".join(f"?{kind}, ?{kind}2" for kind in self._domain.objects)
        raise CohelmError(f"a variable is named after its type ({examples}), and {variable} is not")

    def _checked(self, atom: Atom) -> Atom:
        if atom.predicate not in self._types:
            known = ", ".join(self._types)
            raise CohelmError(f"there is no predicate {atom.predicate!r}. There are: {known}")
        types = self._types[atom.predicate]
        if len(types) != len(atom.arguments):
            raise CohelmError(f"{atom.fact({})} does not fit {atom.predicate}({', '.join(types)})")
        for kind, argument in zip(types, atom.arguments, strict=True):
            names = self._domain.taking_part(kind)
            if not (self._type_of(argument) == kind if argument[0] == "?" else argument in names):
                raise CohelmError(
                    f"{atom.fact({})} has {argument} where it needs ?{kind} or one of: "
                    + ", ".join(names)
                )
        return atom
