"""A person's keys and clicks, on their way from the pages' thread to the game's."""

import threading
from collections.abc import Hashable

from pydantic import BaseModel, ValidationError

from cohelm_models.firefighter.game import ARROWS, CLICKS, KEYS, MAX_WAITING_PRESSES, Hands

REQUESTS = START, SWAP_MODE, DISMISS = ("start", "swap-mode", "dismiss")
"""The page's own buttons, which are no part of a mission and are never recorded."""
_MAX_MESSAGE_LENGTH = 256


class _Input(BaseModel):
    arrows: list[str] | None = None
    """All that are now held, oldest first."""
    key: str | None = None
    click: str | None = None
    request: str | None = None


class Controls:
    """Safe for any thread. Whatever is malformed, unknown or too much is dropped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: dict[Hashable, list[str]] = {}
        self._tapped: list[str] = []
        self._keys: list[str] = []
        self._clicks: list[str] = []
        self._requests: list[str] = []

    def hear(self, page: Hashable, message: str) -> None:
        if len(message) > _MAX_MESSAGE_LENGTH:
            return
        try:
            heard = _Input.model_validate_json(message)
        except ValidationError:
            return
        with self._lock:
            if heard.arrows is not None:
                self._hold(page, [arrow for arrow in heard.arrows if arrow in ARROWS])
            for token, known, waiting in (
                (heard.key, KEYS, self._keys),
                (heard.click, CLICKS, self._clicks),
                (heard.request, REQUESTS, self._requests),
            ):
                if token and token in known and len(waiting) < MAX_WAITING_PRESSES:
                    waiting.append(token)

    def release(self, page: Hashable) -> None:
        """Let go of the arrows of a page that has gone."""
        with self._lock:
            self._held.pop(page, None)

    def take_hands(self) -> Hands:
        """What is held, and what was pressed since the last call."""
        with self._lock:
            held = [arrow for arrows in self._held.values() for arrow in arrows]
            hands = Hands(held or self._tapped, self._keys, self._clicks)
            self._tapped, self._keys, self._clicks = [], [], []
        return hands

    def take_requests(self) -> list[str]:
        with self._lock:
            requests, self._requests = self._requests, []
        return requests

    def _hold(self, page: Hashable, arrows: list[str]) -> None:
        before = self._held.pop(page, [])
        self._held[page] = arrows
        # An arrow that goes down and up between two steps still counts for one.
        self._tapped = [arrow for arrow in arrows if arrow not in before] or self._tapped
