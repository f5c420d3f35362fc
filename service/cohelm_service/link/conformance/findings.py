"""What a check can find."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["passed", "warning", "failed", "skipped"]


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    problem: str | None = None
    fix: str | None = None


class FaultError(Exception):
    """The game broke a rule."""

    verdict: Verdict = "failed"

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix


class DoubtError(FaultError):
    """The game did something that the rules allow, but that is seldom meant."""

    verdict: Verdict = "warning"
