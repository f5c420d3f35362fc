"""Who meets the conditions in which order. It all follows from the study's seed."""

import hashlib
from collections.abc import Iterable
from typing import TypeVar

from cohelm_models.study.definition import Study

_Thing = TypeVar("_Thing")


def williams_square(size: int) -> list[list[int]]:
    """Each condition is equally often in each position, and right after each other one.

    An odd size needs every row backwards too.
    """
    first = [(at + 1) // 2 if at % 2 else -(at // 2) for at in range(size)]
    rows = [[(entry + shift) % size for entry in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def rows_of(study: Study) -> list[list[str]]:
    """The seed decides which condition each of the square's symbols stands for."""
    if study.order == "random":
        return []
    names = _shuffled(sorted(study.conditions), study.seed, "symbols")
    return [[names[at] for at in row] for row in williams_square(len(names))]


def row_of(study: Study, slot: int) -> int | None:
    """Slots count from 0. Each round of them takes every row once."""
    if not (count := len(rows_of(study))):
        return None
    return _shuffled(range(count), study.seed, "rows", slot // count)[slot % count]


def order_of(study: Study, slot: int | None, code: str) -> list[str]:
    """The condition of each block. A pilot has no slot, and gets an order of their own."""
    if slot is not None and (row := row_of(study, slot)) is not None:
        return rows_of(study)[row] * study.repeats
    who = f"pilot {code}" if slot is None else slot
    rounds = (_shuffled(study.conditions, study.seed, who, at) for at in range(study.repeats))
    return [name for names in rounds for name in names]


def balance_advice(study: Study) -> str | None:
    """What to tell a lab whose planned number of participants does not balance."""
    if study.order == "random":
        return "A random order balances neither position nor carry-over, except by chance."
    rows = len(rows_of(study))
    each, extra = divmod(study.participants, rows)
    if not extra:
        return None
    better = " or ".join(str(rounds * rows) for rounds in (each, each + 1) if rounds)
    return (
        f"{study.participants} participants do not balance: {extra} of the {rows} orders get "
        f"{each + 1}, and the rest {each}. Plan for {better}."
    )


def drawn(*path: object) -> int:
    """32 bits that depend on the path alone, whatever the version of Python or NumPy."""
    return int.from_bytes(hashlib.sha256("/".join(map(str, path)).encode()).digest()[:4])


def _shuffled(things: Iterable[_Thing], *path: object) -> list[_Thing]:
    return sorted(things, key=lambda thing: drawn(*path, thing))
