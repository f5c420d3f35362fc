"""A Dask cluster that takes parts of the work, and says why when it cannot.

joblib's own Dask back end (1.6) waits for ever once the last worker is gone. So here joblib's
threads each send one part and watch over it.
"""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module, metadata
from threading import Event
from typing import Any, TypeVar

from cohelm_models.errors import CohelmError

PATIENCE_S = 15.0
"""How long the scheduler may be silent, or without a worker."""

_POLL_S = 0.1
_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[0-9A-Fa-f:]+\]|[\w.-]+):(?P<port>\d{1,5})")
_installed = partial(metadata.version, "cohelm")
"""Names nothing of cohelm's, so that a machine without it can still answer."""

_Result = TypeVar("_Result")


class Cluster:
    """Made by `connect`."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._version = client, address, _installed()

    def cores(self) -> int:
        """The threads of all workers. With none, it waits a while for one to join."""
        deadline = time.monotonic() + PATIENCE_S
        with self._explained():
            while not (cores := sum(self._client.nthreads(callback_timeout=PATIENCE_S).values())):
                if time.monotonic() > deadline:
                    raise CohelmError(
                        f"The cluster at {self._address} has had no workers for {PATIENCE_S:g} s. "
                        f"Start one with: dask worker {self._address}"
                    )
                time.sleep(_POLL_S)
        return int(cores)

    def check_versions(self) -> None:
        with self._explained():
            found = self._client.run(_installed, on_error="return")
        for worker, version in found.items():
            # A worker that has just died is Dask's to deal with.
            if not isinstance(version, OSError):
                _check_version(f"The worker at {worker}", version, self._version)

    def run(self, part: Callable[[], _Result]) -> _Result:
        """Dask gives a part to another worker when its own dies."""
        with self._explained():
            future = self._client.submit(_run_as, self._version, part, pure=False)
            finished = Event()
            future.add_done_callback(lambda _: finished.set())
            while not finished.wait(PATIENCE_S):
                self.cores()
            result: _Result = future.result()
        return result

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _distributed().KilledWorker:
            raise CohelmError(
                f"Workers of {self._address} keep dying on one part of the work. See their logs: "
                "they may need more memory."
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise CohelmError(
                f"The connection to the cluster at {self._address} was lost ({error})."
            ) from None


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """The cluster whose scheduler is at `address`, once it is known to be fit for work."""
    if not (parsed := _ADDRESS.fullmatch(address)) or int(parsed["port"]) >= 2**16:
        raise CohelmError(f"{address!r} is no scheduler's address. Write it as tcp://HOST:PORT.")
    try:
        client = _distributed().Client(address, timeout=PATIENCE_S, set_as_default=False)
    except (OSError, TypeError, RuntimeError) as error:
        raise CohelmError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, or start one "
            "with: dask scheduler"
        ) from None
    try:
        cluster = Cluster(client, address)
        cluster.cores()
        cluster.check_versions()
        yield cluster
    finally:
        client.close()


def _distributed() -> Any:
    try:
        return import_module("distributed")
    except ImportError:
        raise CohelmError(
            'A cluster needs Dask. In cohelm\'s checkout, run: pip install ".[cluster]"'
        ) from None


def _run_as(version: str, part: Callable[[], _Result]) -> _Result:
    """Runs on a worker, which may have joined since the versions were checked."""
    _check_version("A worker", _installed(), version)
    return part()


def _check_version(worker: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"cohelm {found}" if isinstance(found, str) else "no cohelm"
        raise CohelmError(
            f"{worker} has {has}, and this is cohelm {wanted}. Install the same on every machine."
        )
