"""The error that cohelm raises for anything its user can put right."""

from pydantic import ValidationError


class CohelmError(Exception):
    """Input or a request that cannot be served. The message names the cause and the way out."""


def describe_faults(error: ValidationError) -> str:
    """One line that says where each invalid value is and what is wrong with it."""
    faults = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        reason = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {reason}" if place else reason)
    return "; ".join(faults)
