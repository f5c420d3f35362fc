"""The two pages that may frame, or be framed by, another program's."""

from pathlib import Path

from starlette.responses import Response
from starlette.types import Scope

from cohelm_service.api.pages import Pages

_THIS_MACHINE = "http://127.0.0.1:* http://localhost:*"
MAY_FRAME = f"default-src 'self'; frame-src {_THIS_MACHINE}; frame-ancestors 'none'"


def may_be_framed(controller: str) -> str:
    """For the game, whose page does nothing for a framer that does not already hold its token."""
    return f"default-src 'self'; frame-ancestors {_THIS_MACHINE} http://{controller}:*"


class PagesUnder(Pages):
    """Pages with a content security policy of their own."""

    def __init__(self, policy: str, folder: Path) -> None:
        super().__init__(folder)
        self._policy = policy

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["content-security-policy"] = self._policy
        return response
