"""A game's end of the link. It keeps every rule of docs/game-link.md, so that a game need not."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Self

import zmq
from pydantic import ValidationError

from cohelm_models.errors import CohelmError
from cohelm_service.link.keys import secure_client
from cohelm_service.link.protocol import (
    CONTROLLER_MESSAGE,
    DEFAULT_ADDRESS,
    HEARTBEAT_S,
    MAX_MESSAGE_BYTES,
    PROTOCOL,
    QUIET_AFTER_S,
    Ack,
    Command,
    End,
    GameHeartbeat,
    GameMessage,
    Hello,
    Refusal,
)
from cohelm_service.link.sockets import LAST_FRAME, has_message

_HELLO_EVERY_S = 0.1


class GameClient:
    """Call `poll` from the game loop, at least once a second, and acknowledge what it returns.

    The controller may start before or after the game, and either may restart.
    """

    def __init__(
        self, address: str = DEFAULT_ADDRESS, game: str = "python", page: str | None = None
    ) -> None:
        self._hello = Hello(game=game, page=page)
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.set(zmq.IMMEDIATE, 1)  # Queue nothing for an absent controller.
        self._socket.set(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        try:
            self._socket.connect(secure_client(self._socket, address))
        except CohelmError:
            self._socket.close(linger=0)
            raise
        except zmq.ZMQError:
            self._socket.close(linger=0)
            raise CohelmError(f"{address} is not an address like {DEFAULT_ADDRESS}.") from None
        self._heard_at = self._beat_at = -math.inf
        self._newest: Command | None = None
        self._follows_newest = False
        """False once the game has left the newest command for its safe state."""
        self._ack: Ack | None = None
        """The answer to the newest command."""
        self._end: End | None = None
        self.refusal: str | None = None
        """What has gone wrong since the last new command: that another game is connected, say."""

    @property
    def quiet_s(self) -> float:
        """How long ago the controller was last heard."""
        return time.monotonic() - self._heard_at

    @property
    def controller_quiet(self) -> bool:
        """Whether the game should be in its safe state. `poll` gives the way out of it."""
        return self.quiet_s >= QUIET_AFTER_S

    def poll(self, timeout_s: float = 0.0) -> Command | None:
        """The newest command, if there is one to apply; waits up to `timeout_s` for it."""
        deadline = time.monotonic() + timeout_s
        wait_s = 0.0
        while True:
            command = self._receive(wait_s)
            self._keep_alive()
            left_s = deadline - time.monotonic()
            if command or left_s <= 0:
                return command
            wait_s = min(left_s, _HELLO_EVERY_S)

    def acknowledge(
        self,
        command: Command,
        applied: Mapping[str, str] | None = None,
        elapsed_s: float | None = None,
    ) -> None:
        """Say which settings are now in force (by default those asked for), and since when."""
        settings = dict(command.settings if applied is None else applied)
        self._ack = Ack(
            mission=command.mission, seq=command.seq, applied=settings, elapsed_s=elapsed_s
        )
        self._send(self._ack)

    def report_end(
        self, mission: str, cause: str, score: float, elapsed_s: float | None = None
    ) -> None:
        """Say that a mission is over. `poll` repeats it until the controller has moved on."""
        self._end = End(mission=mission, cause=cause, score=score, elapsed_s=elapsed_s)
        self._send(self._end)

    def close(self) -> None:
        self._socket.close(linger=500)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _frames(self, wait_s: float) -> Iterator[bytes]:
        """All that has come. Waiting in `recv` wakes the game sooner than a poll would."""
        if wait_s:
            self._socket.set(zmq.RCVTIMEO, math.ceil(1000 * wait_s))
            try:
                yield self._socket.recv()
            except zmq.Again:
                return
        while has_message(self._socket):
            yield self._socket.recv()

    def _receive(self, wait_s: float) -> Command | None:
        frames = list(self._frames(wait_s))
        if self.controller_quiet:
            self._follows_newest = False
        fresh = None
        for frame in frames:
            try:
                message = CONTROLLER_MESSAGE.validate_json(frame)
            except ValidationError:
                continue
            if isinstance(message, Refusal):
                self.refusal = message.message
            elif message.protocol != PROTOCOL:
                self.refusal = f"It speaks protocol {message.protocol}, and this game {PROTOCOL}."
            elif message.echo_s is None or time.monotonic() - message.echo_s < QUIET_AFTER_S:
                self._heard_at = time.monotonic()
                if isinstance(message, Command) and self._take(message):
                    fresh = message
        return fresh

    def _take(self, command: Command) -> bool:
        """Whether the game has to apply this command, which is then the newest."""
        if self._newest and command.controller == self._newest.controller:
            if command.seq < self._newest.seq:
                return False
            if command.seq == self._newest.seq and self._follows_newest:
                if self._ack:
                    self._send(self._ack)  # A repeat means that the first answer was lost.
                return False
        self._newest, self._follows_newest = command, True
        self._ack = self.refusal = None
        return True

    def _keep_alive(self) -> None:
        every_s = HEARTBEAT_S if self._follows_newest else _HELLO_EVERY_S
        if time.monotonic() - self._beat_at >= every_s:
            self._beat_at = time.monotonic()
            self._send(GameHeartbeat() if self._follows_newest else self._hello)
            if self._end and self._newest and self._end.mission == self._newest.mission:
                self._send(self._end)

    def _send(self, message: GameMessage) -> None:
        stamped = message.model_copy(update={"sent_s": time.monotonic()})
        with suppress(zmq.Again):
            self._socket.send(stamped.model_dump_json().encode(), LAST_FRAME)
