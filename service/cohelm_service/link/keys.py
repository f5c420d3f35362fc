"""CURVE keys for a link that leaves this machine. People see them in hex, which shells accept."""

import os
import re
import secrets
from pathlib import Path

import zmq
from zmq.utils import z85

from cohelm_models.errors import CohelmError
from cohelm_service.addresses import LOCAL_NAMES, host_of
from cohelm_service.link.sockets import has_message
from cohelm_service.private_files import lasting_secret

KEY_PATTERN = "^[0-9a-fA-F]{64}$"
GAME_KEY_VARIABLE = "COHELM_GAME_KEY"
_RETRY_MS = 1000


def game_key_file() -> Path:
    return Path(os.environ.get(GAME_KEY_VARIABLE) or Path.home() / ".cohelm" / "game.key")


def secret_key(path: Path) -> bytes:
    """The key in that file, which is made on first use."""
    return parse_key(lasting_secret(path, lambda: secrets.token_hex(32)), f"The file {path}")


def public_key(secret: bytes) -> bytes:
    return bytes(z85.decode(zmq.curve_public(z85.encode(secret))))


def parse_key(text: str, where: str) -> bytes:
    if not re.fullmatch(KEY_PATTERN, text):
        raise CohelmError(f"{where} does not hold a key, which is 64 hexadecimal digits.")
    return bytes.fromhex(text)


def check_keyed(address: str) -> None:
    """Refuse a controller on another machine that could not prove who it is."""
    if host_of(address) not in LOCAL_NAMES and "#" not in address:
        raise CohelmError(
            f"{address} is not an address on this machine, so it needs the controller's key. Give "
            "the whole address that `cohelm serve` prints, with the # and what follows it."
        )


def secure_client(socket: "zmq.Socket[bytes]", address: str) -> str:
    """Encrypt if the address ends in `#` and the controller's key. Gives the address without it."""
    endpoint, has_key, key = address.partition("#")
    if host_of(address) not in LOCAL_NAMES:
        check_keyed(address)
        # After a cut cable, TCP alone would wait up to minutes before it tried again.
        socket.set(zmq.HEARTBEAT_IVL, _RETRY_MS)
        socket.set(zmq.HEARTBEAT_TIMEOUT, 3 * _RETRY_MS)
        socket.set(zmq.CONNECT_TIMEOUT, _RETRY_MS)
    if has_key:
        socket.set(zmq.CURVE_SERVERKEY, parse_key(key, "The address, after its #,"))
        secret = secret_key(game_key_file())
        socket.set(zmq.CURVE_SECRETKEY, secret)
        socket.set(zmq.CURVE_PUBLICKEY, public_key(secret))
    return endpoint


class Authenticator:
    """Lets only listed games through CURVE's handshake, by ZeroMQ's authentication protocol."""

    def __init__(self, guarded: "zmq.Socket[bytes]", secret: bytes, allowed: set[bytes]) -> None:
        guarded.set(zmq.CURVE_SERVER, 1)
        guarded.set(zmq.CURVE_SECRETKEY, secret)
        guarded.set(zmq.ZAP_DOMAIN, b"cohelm")
        self._allowed = allowed
        self._requests: zmq.Socket[bytes] = guarded.context.socket(zmq.REP)
        self._requests.bind("inproc://zeromq.zap.01")
        self.last_refused: str | None = None
        """The key of the last game turned away, until one is let in."""

    def answer(self) -> None:
        """Judge one waiting handshake, so that a flood of them cannot hold up the control loop."""
        if has_message(self._requests):
            version, request_id, *_, key = self._requests.recv_multipart()
            self.last_refused = None if key in self._allowed else key.hex()
            status = b"400" if self.last_refused else b"200"
            self._requests.send_multipart([version, request_id, status, b"", b"", b""])
