"""The faults that befall the daemon's side, brought about as a mission reaches them."""

import errno
import os
import socket
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

from cohelm_service.api.service import Service
from cohelm_service.faults.kinds import STREAM_FAULTS, Fault
from cohelm_service.missions.station import Station

_KILLED = 137
_STALLED_READERS = 20


class DaemonFaults:
    def __init__(
        self,
        service: Service,
        faults: Sequence[Fault],
        restart_game: Callable[[], None],
        say: Callable[[str], None],
    ) -> None:
        self._service = service
        self._waiting = sorted(faults, key=lambda fault: fault.start_s)
        self._say = say
        self._readers: list[socket.socket] = []
        self._acts = {
            "game-restart": restart_game,
            "disk-full": lambda: service.daemon.ask(_fill_disk),
            "slow-console": self._stall_readers,
            "kill": self._die,
        }

    def strike_if_due(self) -> None:
        if not self._waiting or not (mission := self._service.daemon.status().mission):
            return
        while self._waiting and self._waiting[0].has_begun(mission.elapsed_s):
            fault = self._waiting.pop(0)
            self._say(f"Rehearsing the fault {fault.name}.")
            if fault.name not in STREAM_FAULTS:
                self._acts[fault.name]()

    def close(self) -> None:
        for reader in self._readers:
            reader.close()

    def _stall_readers(self) -> None:
        """Ask for the event stream many times over, and never read it."""
        url = urlsplit(self._service.url)
        request = (
            f"GET /api/events HTTP/1.1\r\nHost: {url.netloc}\r\n"
            f"Authorization: Bearer {self._service.token}\r\n\r\n"
        )
        for _ in range(_STALLED_READERS):
            self._readers.append(reader := socket.socket())
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            reader.connect((url.hostname, url.port))
            reader.sendall(request.encode())

    def _die(self) -> None:
        self._say(f"To see what was kept: cohelm serve --data {self._service.daemon.folder}")
        os._exit(_KILLED)  # As abrupt as kill -9, and on every system.


def _fill_disk(station: Station) -> None:
    """The recorder takes it as it would the real error, and nobody's disk is filled."""
    if station.activity:
        station.activity.recorder.give_up(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
