import json

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from cohelm_service.game.frame import Frame
from cohelm_service.game.page_server import SUBPROTOCOL
from tests.processes import wait_until


def join(served, offered=None, **options):
    address, token = served.url.replace("http", "ws", 1).split("#token=")
    subprotocols = [SUBPROTOCOL, token] if offered is None else offered
    return connect(f"{address}play", subprotocols=subprotocols or None, proxy=None, **options)


def screen_sent_to(socket):
    while "frame" not in (message := json.loads(socket.recv())):
        pass
    return message["frame"]["screen"]


def test_a_page_that_joins_late_gets_the_present_frame_and_then_each_change(served):
    served.show(Frame("rest"))
    with join(served) as socket:
        assert screen_sent_to(socket) == "rest"
        served.show(Frame("idle"))
        assert screen_sent_to(socket) == "idle"


@pytest.mark.parametrize(
    "fault",
    [
        {"offered": []},
        {"offered": [SUBPROTOCOL]},
        {"offered": [SUBPROTOCOL, "wrong"]},
        {"origin": "http://127.0.0.1:1"},
    ],
    ids=str,
)
def test_the_handshake_needs_the_token_and_the_pages_own_origin(served, fault):
    with pytest.raises(InvalidStatus, match="403"), join(served, **fault):
        pass


def test_the_page_is_served_to_local_names_only_and_may_load_nothing_remote(served):
    with httpx.Client(trust_env=False) as http:
        assert "default-src 'self'" in http.get(served.url).headers["content-security-policy"]
        assert http.get(served.url, headers={"host": "rebound.invalid"}).status_code == 403


def test_nonsense_keeps_the_connection_and_its_loss_releases_the_keys(served):
    with join(served) as socket:
        for message in (b"\xff\x00", "{", "x" * 100_000, '{"arrows": ["front"]}'):
            socket.send(message)
        assert wait_until(lambda: served.controls.take_hands().arrows) == ["front"]
    wait_until(lambda: not served.controls.take_hands().arrows)


def test_a_flooding_page_is_cut_off_and_another_plays_on(served):
    def flood(socket):
        while True:
            socket.send('{"key": "space"}')

    with join(served) as calm, join(served) as flooding:
        with pytest.raises(ConnectionClosed):
            flood(flooding)
        calm.send('{"click": "push"}')
        assert wait_until(lambda: served.controls.take_hands().clicks) == ["push"]
