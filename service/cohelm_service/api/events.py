"""The journal as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from cohelm_models.journal import Entry
from cohelm_service.missions.daemon import Daemon

_MAX_BACKLOG = 1000
_CHECK_EVERY_S = 0.25


async def event_stream(daemon: Daemon) -> AsyncIterator[str]:
    """Ends for a reader that falls far behind, which can then reconnect and ask what it missed."""
    loop = asyncio.get_running_loop()
    backlog: asyncio.Queue[Entry] = asyncio.Queue()

    def enqueue(entry: Entry) -> None:
        if backlog.qsize() < _MAX_BACKLOG:
            backlog.put_nowait(entry)

    def listen(entry: Entry) -> None:
        loop.call_soon_threadsafe(enqueue, entry)

    daemon.listeners.append(listen)
    try:
        yield ": connected\n\n"
        while not daemon.stopping.is_set() and backlog.qsize() < _MAX_BACKLOG:
            try:
                entry = await asyncio.wait_for(backlog.get(), _CHECK_EVERY_S)
            except TimeoutError:
                continue
            yield f"event: {entry.event}\ndata: {entry.model_dump_json()}\n\n"
    finally:
        daemon.listeners.remove(listen)
