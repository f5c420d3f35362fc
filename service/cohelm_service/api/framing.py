"""The two pages that may frame, or be framed by, another program on this machine."""

from pathlib import Path

from starlette.responses import Response
from starlette.types import Scope

from cohelm_service.api.pages import Pages

_THIS_MACHINE = "http://127.0.0.1:* http://localhost:*"
MAY_BE_FRAMED = f"default-src 'self'; frame-ancestors {_THIS_MACHINE}"
"""For the game, whose page does nothing for a framer that does not already hold its token."""
MAY_FRAME = f"default-src 'self'; frame-src {_THIS_MACHINE}; frame-ancestors 'none'"


class PagesUnder(Pages):
    """Pages with a content security policy of their own."""

    def __init__(self, policy: str, folder: Path) -> None:
        super().__init__(folder)
        self._policy = policy

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["content-security-policy"] = self._policy
        return response
