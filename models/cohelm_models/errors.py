"""The error that cohelm raises for anything its user can put right."""

from collections.abc import Sequence
from typing import Any, Protocol


class CohelmError(Exception):
    """Input or a request that cannot be served. The message names the cause and the way out."""


class _Invalid(Protocol):
    """A validation error of pydantic's or FastAPI's."""

    def errors(self) -> Sequence[Any]: ...


def describe_faults(error: _Invalid) -> str:
    """One line that says where each invalid value is and what is wrong with it."""
    faults = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        reason = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {reason}" if place else reason)
    return "; ".join(faults)
