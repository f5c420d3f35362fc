"""`cohelm game` in a process of its own, which reports one JSON object a line."""

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

from cohelm_models.errors import CohelmError

_POLL_S = 0.1


class GameProcess:
    def __init__(self, options: Sequence[str]) -> None:
        self._command = [sys.executable, "-m", "cohelm_service", "game", "--json", *options]
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._start()

    def check_alive(self) -> None:
        if not self._reader.is_alive():
            raise CohelmError("The game stopped unexpectedly.")

    def poll(self) -> dict[str, Any] | None:
        """Its next report, if that comes in a moment."""
        try:
            return dict(json.loads(self._lines.get(timeout=_POLL_S)))
        except queue.Empty:
            self.check_alive()
            return None

    def next_report(self) -> dict[str, Any]:
        while (report := self.poll()) is None:
            pass
        return report

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        with self._process:
            self._process.kill()
            self._reader.join()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            self._command,
            stdout=subprocess.PIPE,
            text=True,
            # Ctrl-C is for the demo, which ends the game once the recording is closed.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        # On Windows, Ctrl-C cannot interrupt the reading of a pipe.
        self._reader = threading.Thread(target=self._read, name="game reports")
        self._reader.start()

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self._lines.put(line)
