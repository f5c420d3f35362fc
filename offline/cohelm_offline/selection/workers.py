"""Spreading work over joblib's workers while reporting progress."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

from joblib import Parallel, delayed

from cohelm_models.errors import CohelmError

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with a stage's name, how many of its parts are done, and how many it has."""

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workers:
    """Callers cut their work without regard to `jobs`, so results do not depend on it."""

    jobs: int = 1
    """-1 for one a core."""
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1 and self.jobs != -1:
            raise CohelmError(f"jobs is {self.jobs}. It must be 1 or more, or -1 for every core.")

    def run(
        self,
        stage: str,
        parts: Sequence[Callable[[], _Result]],
        prefer: Literal["threads", "processes"] = "threads",
    ) -> Iterator[_Result]:
        """Each part's result, in order. Threads suit kernels, which release the GIL."""
        report = self.progress or (lambda stage, done, total: None)
        report(stage, 0, len(parts))
        pool = Parallel(self.jobs, prefer=prefer, return_as="generator")
        for done, result in enumerate(pool(delayed(part)() for part in parts), start=1):
            report(stage, done, len(parts))
            yield result
