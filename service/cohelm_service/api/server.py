"""Running a web application on this machine, in a thread beside its owner."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from cohelm_models.errors import CohelmError

_HOST = "127.0.0.1"


@contextmanager
def serving(app: ASGIApp, port: int) -> Iterator[str]:
    """Serve while the block runs, and give it the address."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise CohelmError(f"Port {port} is not free ({error.strerror}). Give another.") from None
    # Accepted connections inherit this; without it a reply's body waits 40 ms behind its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    )
    thread = threading.Thread(target=server.run, args=([listener],), name="http")
    thread.start()
    try:
        yield f"http://{_HOST}:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
