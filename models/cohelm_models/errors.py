"""The error that cohelm raises for anything its user can put right."""

from collections.abc import Sequence
from typing import Any, Protocol

_MOST_FAULTS = 10
_PLAINER = {"extra_forbidden": "unknown key"}


class CohelmError(Exception):
    """Input or a request that cannot be served. The message names the cause and the way out."""


class _Invalid(Protocol):
    """A validation error of pydantic's or FastAPI's."""

    def errors(self) -> Sequence[Any]: ...


def describe_faults(error: _Invalid) -> str:
    """One line that says where each invalid value is and what is wrong with it."""
    found = error.errors()
    # A list whose items are wrong is also reported as too short, which only misleads.
    parents = {tuple(fault["loc"][:end]) for fault in found for end in range(len(fault["loc"]))}
    found = [f for f in found if f["type"] != "too_short" or tuple(f["loc"]) not in parents]
    faults = []
    for fault in found[:_MOST_FAULTS]:
        place = ".".join(map(str, fault["loc"]))
        reason = _PLAINER.get(fault["type"], fault["msg"]).removeprefix("Value error, ")
        faults.append(f"{place}: {reason}" if place else reason)
    if len(found) > _MOST_FAULTS:
        faults.append(f"and {len(found) - _MOST_FAULTS:,} more")
    return "; ".join(faults)
