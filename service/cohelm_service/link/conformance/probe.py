"""The daemon's own end of the link, made to listen closely and to misbehave on request."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from cohelm_models.errors import CohelmError
from cohelm_models.task import Task
from cohelm_service.link.conformance.findings import FaultError
from cohelm_service.link.protocol import ControllerMessage, GameMessage
from cohelm_service.link.server import GameLink

_POLL_MS = 50
_REBIND_TRIES = 100
_REBIND_PAUSE_S = 0.05


class Probe(GameLink):
    """Being a `GameLink`, it accepts and refuses exactly what the daemon does."""

    def __init__(self, address: str, task: Task) -> None:
        super().__init__(address, task)
        self.muted = False
        self._inbox: deque[GameMessage] = deque()
        self._refusal: FaultError | None = None

    @property
    def game_clock_s(self) -> float | None:
        """The least that the game's clock can read now; None if it does not send its clock."""
        return None if self._echo_s is None else self._echo_s + time.monotonic() - self._heard_at

    def listen(self, timeout_s: float) -> Iterator[GameMessage]:
        """Keep up the link, and give each message once. One that is refused raises its fault."""
        deadline = time.monotonic() + timeout_s
        while True:
            # Looking once more after the deadline keeps a slow machine from blaming the game.
            is_over = time.monotonic() >= deadline
            self.poll()
            if refusal := self._refusal:
                self._refusal = None
                raise refusal
            while self._inbox:
                yield self._inbox.popleft()
            if is_over:
                return
            self._socket.poll(_POLL_MS)

    def forget(self) -> None:
        """Pass over all that the game has said so far."""
        self.poll()
        self._inbox.clear()

    def inject(self, message: ControllerMessage) -> None:
        """Send a message just as it is, and leave the desired state alone."""
        if self._peer:
            self._send(self._peer, message)

    def reopened(self, after_s: float = 0.0) -> Self:
        """Close the connection, and listen again as a controller that has just started."""
        self.close()
        time.sleep(after_s)
        for _ in range(_REBIND_TRIES):  # ZeroMQ frees the port in the background.
            with suppress(CohelmError):
                return type(self)(self.address, self._task)
            time.sleep(_REBIND_PAUSE_S)
        raise CohelmError(f"Another program took {self.address} during the check. Run it again.")

    def _read(self, frames: list[bytes]) -> GameMessage:
        try:
            return super()._read(frames)
        except CohelmError as error:
            sent = b" | ".join(frames)[:200].decode(errors="replace")
            self._refusal = FaultError(f"The controller refuses the message {sent!r}.", str(error))
            raise

    def _admit(self, peer: bytes, message: GameMessage) -> None:
        super()._admit(peer, message)
        self._inbox.append(message)

    def _send(self, peer: bytes, message: ControllerMessage) -> bool:
        return self.muted or super()._send(peer, message)
