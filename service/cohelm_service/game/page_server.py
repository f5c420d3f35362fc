"""The game's page, and the WebSocket over which it gets frames and sends keys and clicks."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.routing import Mount, Router, WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from cohelm_service.addresses import LOOPBACK
from cohelm_service.api.access import LocalOnly, is_token, new_token, with_token
from cohelm_service.api.pages import Pages, may_be_framed
from cohelm_service.api.server import serving
from cohelm_service.game.controls import Controls
from cohelm_service.game.frame import Frame

SUBPROTOCOL = "cohelm-game"
"""A page offers this and then its token, since a browser can add no header to a handshake."""
_PAGE = Path(__file__).parent / "page"
_MAX_MESSAGES_A_SECOND = 200


class PageServer:
    """`show` is for the game's thread and never waits: a slow page skips frames.

    Without `controls`, pages only watch.
    """

    def __init__(self, setup: Mapping[str, Any], controls: Controls | None) -> None:
        self._setup = setup
        self._controls = controls
        self._token = new_token()
        self._frame = Frame()
        self._wakers: list[Callable[[], object]] = []

    @contextmanager
    def open(self, port: int, listen: str = LOOPBACK, controller: str = LOOPBACK) -> Iterator[str]:
        """Serve while the block runs, and give it the page's address.

        The participant's page may frame it, from this machine or from the `controller` host.
        """
        pages = Pages(_PAGE, may_be_framed(controller))
        routes = [WebSocketRoute("/play", self._attend), Mount("/", pages)]
        with serving(LocalOnly(Router(routes)), port, listen) as url:
            yield with_token(url, self._token)

    def show(self, frame: Frame) -> None:
        if frame != self._frame:
            self._frame = frame
            for wake in tuple(self._wakers):
                wake()

    async def _attend(self, page: WebSocket) -> None:
        offered = page.scope["subprotocols"]
        if not (len(offered) == 2 and is_token(offered[1], self._token)):
            await page.close(WS_1008_POLICY_VIOLATION)
            return
        await page.accept(SUBPROTOCOL)
        sending = asyncio.create_task(self._send_frames(page))
        try:
            await self._listen(page)
        finally:
            sending.cancel()
            if self._controls:
                self._controls.release(id(page))

    async def _send_frames(self, page: WebSocket) -> None:
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(changed.set)

        self._wakers.append(wake)
        try:
            with suppress(WebSocketDisconnect, RuntimeError):  # Both mean that the page has gone.
                await page.send_json({"setup": self._setup})
                while True:
                    changed.clear()
                    await page.send_json({"frame": asdict(self._frame)})
                    await changed.wait()
        finally:
            self._wakers.remove(wake)

    async def _listen(self, page: WebSocket) -> None:
        second = heard = 0
        while (message := await page.receive())["type"] == "websocket.receive":
            now = int(time.monotonic())
            second, heard = now, heard + 1 if now == second else 1
            if heard > _MAX_MESSAGES_A_SECOND:
                # No hand is this fast, and reading on would take the interpreter from the game.
                await page.close(WS_1008_POLICY_VIOLATION, "Too many messages.")
                return
            if self._controls:
                self._controls.hear(id(page), message.get("text") or "")
