"""The game's TCP connections: those that it opens, and the one that it listens for."""

import math
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from cohelm_models.errors import CohelmError
from cohelm_service.bridge.config import HOST

MAX_CONNECTIONS = 8
_READ_BYTES = 65_536
_DIAL_EVERY_S = 0.5
_DIAL_TIMEOUT_S = 0.05
"""Windows takes seconds to refuse a connection, which the game's messages cannot wait for."""
_COMPLAIN_EVERY_S = 10.0

Notify = Callable[[str], None]
"""Tells the operator something."""

_Item = TypeVar("_Item")


class Reader(Protocol[_Item]):
    skipped: int

    def feed(self, received: bytes) -> list[_Item]: ...


@dataclass
class _Connection(Generic[_Item]):
    socket: socket.socket
    reader: Reader[_Item]
    understood_at: float = -math.inf


class Listener(Generic[_Item]):
    """Reads whoever connects, each with a reader of its own. No call blocks.

    The game connects only once, so another program that tries the port must not displace it.
    """

    def __init__(
        self, subject: str, port: int, new_reader: Callable[[], Reader[_Item]], notify: Notify
    ) -> None:
        try:
            self._server = socket.create_server((HOST, port))
        except OSError as error:
            raise CohelmError(
                f"The bridge cannot listen for {subject} on port {port}: "
                f"{os.strerror(error.errno or 0)}. Is another bridge running, or game2lsl?"
            ) from None
        self._server.setblocking(False)
        self.port: int = self._server.getsockname()[1]
        self._subject = subject
        self._new_reader = new_reader
        self._notify = notify
        self._connections: list[_Connection[_Item]] = []
        self._complained_at = -math.inf

    @property
    def sockets(self) -> list[socket.socket]:
        return [self._server, *(connection.socket for connection in self._connections)]

    def read(self) -> Iterator[list[_Item]]:
        """What has arrived: a list for each connection that said something, the oldest first."""
        for connection in list(self._connections):
            received = _receive(connection.socket)
            if received is None:
                self._drop(connection)
            elif received and (items := self._understand(connection, received)):
                yield items
        self._accept()

    def close(self) -> None:
        for each in self.sockets:
            each.close()

    def _understand(self, connection: _Connection[_Item], received: bytes) -> list[_Item]:
        now_s, skipped = time.monotonic(), connection.reader.skipped
        if items := connection.reader.feed(received):
            if connection.understood_at == -math.inf:
                self._notify(f"The game is sending {self._subject}.")
            connection.understood_at = now_s
        if connection.reader.skipped > skipped and now_s - self._complained_at > _COMPLAIN_EVERY_S:
            self._complained_at = now_s
            self._notify(
                f"Skipped {connection.reader.skipped:,} bytes on port {self.port} that are not the "
                f"game's {self._subject}. The last read began {received[:60]!r}."
            )
        return items

    def _accept(self) -> None:
        with suppress(BlockingIOError, ConnectionError):
            accepted, _ = self._server.accept()
            accepted.setblocking(False)
            if len(self._connections) == MAX_CONNECTIONS:
                self._drop(min(self._connections, key=lambda each: each.understood_at))
            self._connections.append(_Connection(accepted, self._new_reader()))

    def _drop(self, connection: _Connection[_Item]) -> None:
        self._connections.remove(connection)
        connection.socket.close()
        if connection.understood_at > -math.inf:
            self._notify(f"The game has closed its connection for {self._subject}.")


class Dialler:
    """A connection to a port that may open late, close and open again. Nothing is ever queued."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._socket: socket.socket | None = None
        self._dialled_at = -math.inf

    def keep_open(self) -> bool:
        """Whether it is connected. A lost connection shows as False at least once."""
        if self._socket is None:
            self._dial()
        elif _receive(self._socket) is None:
            self.close()
        return self._socket is not None

    def send(self, text: str) -> None:
        """If this fails, the next `keep_open` finds the connection lost."""
        if self._socket:
            with suppress(OSError):
                self._socket.sendall(text.encode())

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _dial(self) -> None:
        if time.monotonic() - self._dialled_at >= _DIAL_EVERY_S:
            self._dialled_at = time.monotonic()
            with suppress(OSError):
                self._socket = socket.create_connection((HOST, self._port), _DIAL_TIMEOUT_S)
                self._socket.setblocking(False)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _receive(connection: socket.socket) -> bytes | None:
    """Whatever is waiting, or None if the connection is over."""
    try:
        return connection.recv(_READ_BYTES) or None
    except BlockingIOError:
        return b""
    except OSError:
        return None
