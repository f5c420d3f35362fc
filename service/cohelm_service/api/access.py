"""Who may use the API or the game: holders of a token, and no other web page."""

import secrets
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cohelm_service.addresses import LOCAL_NAMES
from cohelm_service.private_files import lasting_secret

MAX_BODY_BYTES = 16_384
_PARTICIPANTS_PATHS = ("/participant/", "/api/participant/")
_RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def new_token() -> str:
    return secrets.token_urlsafe(24)


def is_token(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(), token.encode())


def with_token(url: str, token: str) -> str:
    """The token rides in the fragment, which browsers never send and servers never log."""
    return f"{url}/#token={token}"


def folder_token(folder: Path, name: str = "token") -> str:
    """A token of the data folder's. It lasts, so that an open page outlives a restart."""
    return lasting_secret(folder / name, new_token)


class LocalOnly:
    """Refuses what a foreign page could send, by a rebound name or across origins.

    Plain HTTP must not carry the operator's token between machines, so an address that others can
    reach serves only the participant.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _RESPONSE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    names = list(LOCAL_NAMES)
    if f"{scope['path']}/".startswith(_PARTICIPANTS_PATHS):
        names.append(scope["server"][0])
    if host.partition(":")[0] not in names:
        advice = f"Use {' or '.join(dict.fromkeys(names))} as the host."
        return JSONResponse({"detail": advice}, 403)
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return JSONResponse({"detail": "Requests from other web pages are refused."}, 403)
    if "transfer-encoding" in headers:
        return JSONResponse({"detail": "Give the body's Content-Length."}, 411)
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return JSONResponse({"detail": f"A body may hold {MAX_BODY_BYTES} bytes at most."}, 413)
    return None
