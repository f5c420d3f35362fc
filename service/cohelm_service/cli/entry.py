"""Where the command starts, so that it stops cleanly from its first import on."""

import _thread
import gc
import signal
import sys
import threading
import time

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_GRACE_S = 5.0
_INTERRUPTED_STATUS = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports and compilation make little garbage, and at Python's 700 spend long in looking for it."""


class _Stopping:
    """Turns any request to stop into one KeyboardInterrupt, which unwinds and closes files."""

    def __init__(self) -> None:
        self.asked_at: float | None = None
        self._signal = signal.SIGINT

    def listen(self) -> None:
        for stop in signal.Signals:
            if stop.name in _STOPS and signal.getsignal(stop) != signal.SIG_IGN:
                signal.signal(stop, self._interrupt)
        sys.unraisablehook = self._try_again

    def _interrupt(self, number: int, _: object) -> None:
        # An impatient second press would cut short the closing of a recording.
        if self.asked_at is None or time.monotonic() - self.asked_at > _GRACE_S:
            self.asked_at, self._signal = time.monotonic(), signal.Signals(number)
            raise KeyboardInterrupt

    def _try_again(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that strikes a finaliser or a callback, as when compiling."""
        if lost.exc_type is KeyboardInterrupt:
            self.asked_at = None
            threading.Timer(0.05, _thread.interrupt_main, [self._signal]).start()
        elif self.asked_at is None:
            sys.__unraisablehook__(lost)


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    stopping = _Stopping()
    try:
        stopping.listen()
        from cohelm_service.cli.main import main

        main()
    except (KeyboardInterrupt, Exception):
        # Compiled code that is interrupted raises errors of its own in its place.
        if stopping.asked_at is None:
            raise
        sys.exit(_INTERRUPTED_STATUS)
    finally:
        stopping.asked_at = time.monotonic()  # Only the interpreter's own tidying is left.
        # That would walk all of Numba's and SciPy's objects several times, for a third of a second.
        gc.collect()
        gc.freeze()
