"""Serving a folder of pages, and saying which of them may frame another program's."""

from pathlib import Path

from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

_THIS_MACHINE = "http://127.0.0.1:* http://localhost:*"
MAY_FRAME = f"default-src 'self'; frame-src {_THIS_MACHINE}; frame-ancestors 'none'"

# Not `mimetypes`: the Windows registry often calls scripts plain text, which browsers refuse.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def may_be_framed(controller: str) -> str:
    """For the game, whose page does nothing for a framer that does not already hold its token."""
    return f"default-src 'self'; frame-ancestors {_THIS_MACHINE} http://{controller}:*"


class Pages:
    """Held in memory, since a page is dozens of small modules. `policy` replaces the usual CSP."""

    def __init__(self, folder: Path, policy: str | None = None) -> None:
        self._headers = {"content-security-policy": policy} if policy else None
        self._files = {
            f"/{path.relative_to(folder).as_posix()}": (path.read_bytes(), media_type)
            for path in folder.rglob("*")
            if (media_type := _MEDIA_TYPES.get(path.suffix))
        }
        self._files["/"] = self._files["/index.html"]

    @property
    def paths(self) -> list[str]:
        return list(self._files)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response: Response = PlainTextResponse("Not Found", 404)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if scope.get("method") in ("GET", "HEAD") and path in self._files:
            content, media_type = self._files[path]
            response = Response(content, headers=self._headers, media_type=media_type)
        await response(scope, receive, send)
