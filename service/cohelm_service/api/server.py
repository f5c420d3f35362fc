"""Running a web application on this machine, in a thread beside its owner."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ipaddress import AddressValueError, IPv4Address

import uvicorn
from starlette.types import ASGIApp

from cohelm_models.errors import CohelmError
from cohelm_service.addresses import EVERY_ADDRESS, LOOPBACK


@contextmanager
def serving(app: ASGIApp, port: int, listen: str = LOOPBACK) -> Iterator[str]:
    """Serve while the block runs, and give it the address on this machine."""
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    )
    with listening(port, listen) as listeners:
        thread = threading.Thread(target=server.run, args=(listeners,), name="http")
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listeners[0].getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def listening(port: int, listen: str) -> Iterator[list[socket.socket]]:
    """Sockets that answer on loopback and at `listen`, under one port."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(listener(listen, port))]
        if listen not in (LOOPBACK, EVERY_ADDRESS):
            listeners.append(stack.enter_context(listener(LOOPBACK, listeners[0].getsockname()[1])))
        yield listeners


def listener(host: str, port: int) -> socket.socket:
    try:
        opened = socket.create_server((str(IPv4Address(host)), port))
    except (OSError, AddressValueError) as error:
        if isinstance(error, OSError) and error.errno != errno.EADDRNOTAVAIL:
            reason = str(error.strerror).partition(" (")[0]
            raise CohelmError(f"Port {port} is not free ({reason}). Give another.") from None
        raise CohelmError(
            f"{host} is not an IPv4 address of this machine. Give one that `ipconfig` or "
            "`ip address` shows."
        ) from None
    # Accepted connections inherit this; without it a reply's body waits 40 ms behind its header.
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return opened
