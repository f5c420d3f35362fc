"""The controller's end of the game link."""

import math
import re
import secrets
import time
from collections.abc import Collection, Mapping

import zmq
from pydantic import ValidationError

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.task import Task
from cohelm_service.link.keys import Authenticator, public_key
from cohelm_service.link.protocol import (
    DEFAULT_ADDRESS,
    GAME_MESSAGE,
    HEARTBEAT_S,
    MAX_MESSAGE_BYTES,
    PROTOCOL,
    QUIET_AFTER_S,
    Ack,
    Command,
    ControllerHeartbeat,
    ControllerMessage,
    End,
    GameHeartbeat,
    GameMessage,
    Hello,
    Phase,
    Refusal,
)
from cohelm_service.link.sockets import EARLIER_FRAME, LAST_FRAME, has_message

_MESSAGES_A_POLL = 100


def check_address(address: str, is_guarded: bool) -> None:
    if not re.fullmatch(r"tcp://[\d.]+:\d{1,5}", address):
        raise CohelmError(f"{address} is not an address like {DEFAULT_ADDRESS}.")
    if not (address.startswith("tcp://127.0.0.1:") or is_guarded):
        raise CohelmError(
            f"Other machines could reach {address}, so it needs encryption. List the games' "
            "keys, from `cohelm key` on their machines, as allowed_games in the configuration."
        )


class GameLink:
    """Holds one desired state, and keeps one game up to date with it.

    Nothing is ever queued for a game that is absent or silent: when it speaks again, it gets the
    state of that moment. The link belongs to one thread, and no call blocks.
    """

    def __init__(
        self, address: str, task: Task, secret: bytes | None = None, allowed: Collection[str] = ()
    ) -> None:
        """With a `secret` key the link is encrypted, and open only to the `allowed` keys."""
        check_address(address, is_guarded=bool(secret and allowed))
        self._task = task
        # A context has room for one authenticator.
        self._context = zmq.Context()
        self._socket: zmq.Socket[bytes] = self._context.socket(zmq.ROUTER)
        self._socket.set(zmq.ROUTER_MANDATORY, 1)
        self._socket.set(zmq.ROUTER_HANDOVER, 1)
        self._socket.set(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        keys = set(map(bytes.fromhex, allowed))
        self.authenticator = Authenticator(self._socket, secret, keys) if secret else None
        try:
            self._socket.bind(address)
        except zmq.ZMQError as error:
            self.close()
            raise CohelmError(f"The game link cannot listen on {address}: {error}.") from None
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)
        """What a game connects to."""
        if secret:
            self.address += f"#{public_key(secret).hex()}"
        self.game_name: str | None = None
        self.game_page: str | None = None
        self.duration_s: float | None = None
        """Set before a rest or a mission of a length of its own, and forgotten when idle."""
        self.state = Command(
            controller=secrets.token_hex(4),
            seq=0,
            phase="idle",
            mission=None,
            window=None,
            settings=task.start_settings,
        )
        self.acknowledged_seq = -1
        self._peer: bytes | None = None
        self._echo_s: float | None = None
        self._heard_at = self._spoke_at = -math.inf

    @property
    def connected(self) -> bool:
        return self._peer is not None and time.monotonic() - self._heard_at < QUIET_AFTER_S

    def command(
        self, phase: Phase, mission: str | None, window: int | None, settings: Mapping[str, str]
    ) -> int:
        """Replace the desired state, and get its sequence number."""
        if phase == "idle":
            self.duration_s = None
        self.state = Command(
            controller=self.state.controller,
            seq=self.state.seq + 1,
            phase=phase,
            mission=mission,
            window=window,
            settings=dict(settings),
            duration_s=self.duration_s,
        )
        self._tell_game(self.state)
        return self.state.seq

    def poll(self) -> list[Ack | End]:
        """Answer the game, and return what it has reported."""
        if self.authenticator:
            self.authenticator.answer()
        reports = []
        for _ in range(_MESSAGES_A_POLL):
            if not has_message(self._socket):
                break
            peer, *frames = self._socket.recv_multipart()
            try:
                message = self._read(frames)
                self._admit(peer, message)
            except CohelmError as error:
                self._send(peer, Refusal(message=str(error)))
                continue
            if isinstance(message, Ack | End):
                reports.append(message)
        if time.monotonic() - self._spoke_at >= HEARTBEAT_S:
            self._tell_game(ControllerHeartbeat())
        return reports

    def close(self) -> None:
        # The last command tells the game that its mission is over, so it gets a moment to leave.
        self._context.destroy(linger=200)

    def _read(self, frames: list[bytes]) -> GameMessage:
        if len(frames) != 1:
            raise CohelmError("Send each message as one frame, from a DEALER socket.")
        try:
            message = GAME_MESSAGE.validate_json(frames[0])
        except ValidationError as error:
            raise CohelmError(f"Unreadable message: {describe_faults(error)[:500]}") from None
        if message.protocol != PROTOCOL or "protocol" not in message.model_fields_set:
            raise CohelmError(f'Every message must have "protocol": {PROTOCOL}.')
        if isinstance(message, End) and message.cause not in self._task.end_causes:
            raise CohelmError(f"The cause must be one of: {', '.join(self._task.end_causes)}.")
        if isinstance(message, Ack):
            for name, setting in self._task.settings.items():
                if message.applied.get(name, setting.values[0]) not in setting.values:
                    raise CohelmError(f"{name} must be {' or '.join(setting.values)}.")
        return message

    def _admit(self, peer: bytes, message: GameMessage) -> None:
        """Take any game for the current one, unless another is still there."""
        # A send fails at once if that game's connection has closed, which frees its place.
        if peer != self._peer and self._tell_game(ControllerHeartbeat()):
            raise CohelmError("Another game is connected to this controller.")
        if peer != self._peer:
            self.game_name = self.game_page = None
            self.acknowledged_seq = -1
        was_away = not self.connected
        self._peer, self._heard_at, self._echo_s = peer, time.monotonic(), message.sent_s
        if isinstance(message, Hello):
            self.game_name, self.game_page = message.game, message.page
        if isinstance(message, Ack) and message.mission == self.state.mission:
            self.acknowledged_seq = message.seq
        is_behind = self.acknowledged_seq != self.state.seq
        if (
            was_away
            or isinstance(message, Hello)
            or (is_behind and isinstance(message, GameHeartbeat))
        ):
            self._tell_game(self.state)

    def _tell_game(self, message: ControllerMessage) -> bool:
        self._spoke_at = time.monotonic()
        if self._peer is None or not self.connected:
            return False
        if not self._send(self._peer, message.model_copy(update={"echo_s": self._echo_s})):
            self._peer = None
        return self._peer is not None

    def _send(self, peer: bytes, message: ControllerMessage) -> bool:
        try:
            self._socket.send(peer, EARLIER_FRAME)
            self._socket.send(message.model_dump_json().encode(), LAST_FRAME)
        except zmq.ZMQError:
            return False
        return True
