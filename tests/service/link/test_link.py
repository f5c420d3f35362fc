import json
import time
from contextlib import closing

import pytest
import zmq
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cohelm_models.errors import CohelmError
from cohelm_service.link import server
from cohelm_service.link.client import GameClient
from cohelm_service.link.protocol import Ack, End
from cohelm_service.link.server import GameLink
from tests.processes import wait_until
from tests.streams import TASK

AUTO, MANUAL = TASK.actions["auto-off"], TASK.actions["manual-on"]


@pytest.fixture
def link():
    with closing(GameLink("tcp://127.0.0.1:0", TASK)) as opened:
        yield opened


@pytest.fixture
def raw(link):
    """A bare socket in the game's place."""
    with zmq.Context.instance().socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(link.address)
        yield socket


def next_command(link, client):
    return wait_until(lambda: (link.poll(), client.poll())[1])


def answer_to(link, raw, *frames):
    raw.send_multipart(frames)
    while True:
        wait_until(lambda: (link.poll(), raw.poll(1))[1])
        if (message := json.loads(raw.recv()))["type"] != "heartbeat":
            return message


def test_a_late_game_gets_only_the_current_state(link):
    for window in range(3):
        link.command("mission", "m", window, AUTO)
    with GameClient(link.address, "late") as client:
        command = next_command(link, client)
        assert (command.seq, command.mission, command.window, command.settings) == (3, "m", 2, AUTO)
        client.acknowledge(command, MANUAL, elapsed_s=31)
        client.report_end("m", "heat", 4)
        reports = []
        wait_until(lambda: reports.extend(link.poll()) or isinstance([0, *reports][-1], End))
    assert isinstance(reports[0], Ack)
    assert (reports[0].applied, reports[0].elapsed_s, reports[-1].score) == (MANUAL, 31, 4)
    assert (link.game_name, link.acknowledged_seq) == ("late", 3)


def test_a_restarted_game_takes_over_with_the_state_of_that_moment(link):
    with GameClient(link.address) as first:
        next_command(link, first)
    link.command("mission", "m", 0, AUTO)
    link.command("mission", "m", 1, MANUAL)
    with GameClient(link.address) as second:
        assert next_command(link, second).window == 1


def test_a_game_follows_a_restarted_controller(link):
    link.command("mission", "m", 7, AUTO)
    with GameClient(link.address) as client:
        before = next_command(link, client)
        link.close()

        def bind_again():
            try:
                return GameLink(link.address, TASK)
            except CohelmError:
                return None

        with closing(wait_until(bind_again)) as restarted:
            after = next_command(restarted, client)
    assert after.controller != before.controller
    assert (after.seq, after.phase) == (0, "idle")


def test_a_frozen_game_never_applies_what_waited_for_it(link):
    with GameClient(link.address) as client:
        client.acknowledge(next_command(link, client))
        wait_until(link.poll)
        link.command("mission", "m", 0, AUTO)
        time.sleep(server.QUIET_AFTER_S + 0.1)
        assert not link.connected
        link.command("mission", "m", 1, MANUAL)
        assert client.poll() is None
        assert client.controller_quiet
        assert next_command(link, client).window == 1
        assert not client.controller_quiet


def test_a_second_game_is_refused(link, raw, monkeypatch):
    monkeypatch.setattr(server, "QUIET_AFTER_S", 1000)
    with GameClient(link.address, "first") as client:
        next_command(link, client)
        answer = answer_to(link, raw, b'{"protocol": 1, "type": "hello"}')
    assert "Another game" in answer["message"]
    assert link.game_name == "first"


def test_an_unacknowledged_command_is_repeated(link, raw):
    first = answer_to(link, raw, b'{"protocol": 1, "type": "hello", "sent_s": 1}')
    again = answer_to(link, raw, b'{"protocol": 1, "type": "heartbeat", "sent_s": 2}')
    assert first["type"] == "command"
    assert again == first | {"echo_s": 2}


@pytest.mark.parametrize(
    ("frames", "complaint"),
    [
        ([b"\xff\x00"], "Unreadable"),
        ([b"", b"{}"], "one frame"),
        ([b'{"type": "hello"}'], '"protocol": 1'),
        ([b'{"protocol": 2, "type": "hello"}'], '"protocol": 1'),
        ([b'{"protocol": 1, "type": "ack", "applied": {}}'], "seq"),
        ([b'{"protocol": 1, "type": "ack", "seq": 0, "applied": {"mode": "x"}}'], "manual or auto"),
        ([b'{"protocol": 1, "type": "end", "mission": "m", "cause": "x", "score": 1}'], "battery"),
    ],
)
def test_a_faulty_message_is_refused_with_the_cause(link, raw, frames, complaint):
    assert complaint in answer_to(link, raw, *frames)["message"]
    assert not link.connected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(max_size=200) | st.text(max_size=50).map(lambda t: json.dumps({t: t}).encode()))
def test_noise_is_refused_and_stops_nothing(link, raw, noise):
    assert answer_to(link, raw, noise)["type"] == "error"


def test_a_port_in_use_is_named(link):
    with pytest.raises(CohelmError, match=f"cannot listen on {link.address}"):
        GameLink(link.address, TASK)
