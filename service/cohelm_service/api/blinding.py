"""The one place where a blind study's conditions are kept out of the API's replies."""

import json
import re
from collections.abc import Callable
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cohelm_models.errors import CohelmError

HIDDEN_KEYS = frozenset({
    "policy", "condition", "conditions", "belief", "evidence", "observation", "doubted",
    "action", "settings", "applied", "acknowledged", "probabilities", "probability", "fallback",
    # Key presses show who drives, and an extra command shows a policy that falls back.
    "features", "measures", "seq",
    # Only some policies learn of a person, and their weights make a recording larger.
    "weights", "carried_over", "bytes",
})  # fmt: skip
_DECLARED_KEYS = frozenset({"task", "bundles", "form", "ratings", "choices", "scores", "levels"})
"""What lies under these is the same in every condition, or is named by the lab."""
_HIDDEN_EVENTS = ("incident", "acknowledged")
_HIDDEN_ROUTES = re.compile(r"/api/(health|missions/[^/]*/drivers)")


async def refuse_if_revealing(request: Request) -> None:
    """For the routes of which masking would leave nothing."""
    if request.app.state.manager.blinded and _HIDDEN_ROUTES.fullmatch(request.scope["path"]):
        raise CohelmError("This would reveal the conditions, and the study is blind.")


def masked(value: Any) -> Any:
    if isinstance(value, list):
        return [masked(each) for each in value if not _is_incident(each)]
    if not isinstance(value, dict):
        return value
    if "neutral_alerts" in value:
        value = value | {"alerts": value["neutral_alerts"]}
    return {key: _masked_field(key, each) for key, each in value.items()}


def _masked_field(key: str, value: Any) -> Any:
    if key == "acknowledged" and isinstance(value, bool):
        return value  # Whether the game answered, and not what.
    if key in HIDDEN_KEYS:
        return None
    return value if key in _DECLARED_KEYS else masked(value)


def _is_incident(value: Any) -> bool:
    return isinstance(value, dict) and value.get("kind") == "incident"


def _masked_event(chunk: bytes) -> bytes:
    head, found, data = chunk.partition(b"\ndata: ")
    if not found:
        return chunk
    if (event := json.loads(data))["event"] in _HIDDEN_EVENTS:
        return b""
    return head + found + json.dumps(masked(event)).encode() + b"\n\n"


class Blinding:
    """It works on what leaves, so a route need know nothing of it."""

    def __init__(self, app: ASGIApp, is_blind: Callable[[], bool]) -> None:
        self._app = app
        self._is_blind = is_blind

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: Message | None = None
        is_stream = False

        async def send_masked(message: Message) -> None:
            nonlocal held, is_stream
            if message["type"] == "http.response.start":
                kind = Headers(scope=message).get("content-type", "")
                is_stream = kind.startswith("text/event-stream")
                if message["status"] < 300 and kind == "application/json" and self._is_blind():
                    held = message
                    return
            elif held:
                message["body"] = json.dumps(masked(json.loads(message["body"]))).encode()
                MutableHeaders(scope=held)["content-length"] = str(len(message["body"]))
                await send(held)
            elif is_stream and self._is_blind():
                message["body"] = _masked_event(message.get("body", b""))
            await send(message)

        is_api = scope.get("path", "").startswith("/api/")
        await self._app(scope, receive, send_masked if is_api else send)
