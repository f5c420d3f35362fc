"""Spreading work over joblib's workers, or a cluster's, while reporting progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias, TypeVar

from cohelm_models.errors import CohelmError
from cohelm_offline.parallel.cluster import Cluster, connect

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with a stage's name, how many of its parts are done, and how many it has."""

_MOST_IN_FLIGHT = 256

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workers:
    """Callers cut their work without regard to `jobs`, so results do not depend on it."""

    jobs: int = 1
    """-1 for one a core."""
    progress: Progress | None = None
    cluster: Cluster | None = None
    """Takes the work in place of `jobs`. See `open_workers`."""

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
        from joblib import Parallel, delayed

        report = self.progress or (lambda stage, done, total: None)
        report(stage, 0, len(parts))
        jobs = self.jobs
        if self.cluster:
            # A second part waits for each core, so that none idles while a result travels.
            jobs, prefer = min(2 * self.cluster.cores(), _MOST_IN_FLIGHT), "threads"
            parts = [partial(self.cluster.run, part) for part in parts]
        pool = Parallel(jobs, prefer=prefer, return_as="generator")
        for done, result in enumerate(pool(delayed(part)() for part in parts), start=1):
            report(stage, done, len(parts))
            yield result

    def dismiss_processes(self) -> None:
        """Free their memory after the last stage that prefers them. joblib would keep them idle."""
        if self.jobs != 1 and not self.cluster:
            from joblib.externals.loky import get_reusable_executor

            get_reusable_executor(reuse=True).shutdown()


@contextmanager
def open_workers(
    jobs: int, progress: Progress | None = None, cluster: str | None = None
) -> Iterator[Workers]:
    """This machine's cores, or with an address, the workers of that Dask scheduler."""
    local = Workers(jobs, progress)
    with nullcontext() if cluster is None else connect(cluster) as connected:
        yield replace(local, cluster=connected)
