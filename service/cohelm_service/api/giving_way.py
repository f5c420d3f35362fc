"""Keeping the API's readers out of the control loop's way."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

from cohelm_service.missions.run_up import RunUp


class GivingWay:
    """A read that comes as a window closes is answered after the decision. Orders never wait."""

    def __init__(self, app: ASGIApp, run_up: RunUp) -> None:
        self._app = app
        self._run_up = run_up

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "GET" and (over := self._run_up.over):
            await asyncio.wrap_future(over)
        await self._app(scope, receive, send)
