"""Noticing that a mission has left what training saw."""

from collections.abc import Mapping

from pydantic import Field

from cohelm_models.compiled import inlined
from cohelm_models.formats.declarations import Declaration

EVIDENCE = "evidence"
"""What is doubted when the classifier sticks."""


class Guard(Declaration):
    limits: dict[str, tuple[float, float]]
    """A feature outside its limits discredits its whole source for that window."""
    patience: int = Field(ge=1)
    """The `sameness` from which a classifier counts as stuck."""
    fallback: str
    """The action to hold while nothing can be trusted: the best fixed policy."""

    def strays(self, features: Mapping[str, float]) -> list[str]:
        return [
            name
            for name, (low, high) in self.limits.items()
            if name in features and (features[name] < low or features[name] > high)
        ]


@inlined
def sameness(before: int, grade: int, previous_grade: int) -> int:
    """About how long a grade has been repeating. One change does not clear a long run."""
    return before + 1 if grade == previous_grade else before // 2
