"""A real bridge between a stand-in for the game and the daemon's end of the link, turn by turn."""

import time
from contextlib import ExitStack, closing

import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.firefighter.original import MARKERS
from cohelm_models.task import firefighter_task
from cohelm_service.bridge.config import BridgeConfig
from cohelm_service.bridge.relay import Bridge
from cohelm_service.bridge.steering import MESSAGES_TO_OBEY
from cohelm_service.bridge.tcp import MAX_CONNECTIONS
from cohelm_service.link.protocol import HEARTBEAT_S
from cohelm_service.link.server import GameLink
from cohelm_service.streams.lsl import lsl
from tests.processes import wait_until
from tests.service.bridge.stand_in import CODES, ActionPort, connect, message

TASK = firefighter_task()


class Bench:
    def __init__(self, stack, actions="tcp", **settings):
        self.stack = stack
        self.link = stack.enter_context(closing(GameLink("tcp://127.0.0.1:0", TASK)))
        self.game = stack.enter_context(closing(ActionPort()))
        ways = {"tcp": {"codes": CODES, "port": self.game.port}, "lsl": {"codes": CODES}}
        config = BridgeConfig(
            message_port=0,
            marker_port=0,
            link=self.link.address,
            actions=ways.get(actions),
            **settings,
        )
        self.notices, self.reports = [], []
        self.daemon_is_hung = False
        self.bridge = stack.enter_context(closing(Bridge(config, self.notices.append)))

    def until(self, holds):
        def turn():
            self.bridge.turn()
            if not self.daemon_is_hung:
                self.reports += self.link.poll()
            return holds()

        return wait_until(turn)

    def run_for(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def connect(self, listener=None):
        return self.stack.enter_context(connect((listener or self.bridge.messages).port))

    def subscribe(self, name):
        [info] = lsl().resolve_byprop("name", name, timeout=60)
        inlet = lsl().StreamInlet(info, recover=False)
        inlet.open_stream(60)
        self.stack.callback(inlet.close_stream)
        samples = []

        def first_channel():
            samples.extend(sample[0] for sample in inlet.pull_chunk(max_samples=16)[0])
            return samples

        return first_channel

    def start_mission(self, action):
        self.game.open()
        self.until(lambda: self.game.actions() == ["manual-on"])
        self.order(action)

    def order(self, action):
        self.expect(action, lambda: self.link.command("mission", "m", 0, TASK.actions[action]))

    def expect(self, action, cause):
        before = self.game.actions()
        cause()
        assert self.until(lambda: self.game.actions()[len(before) :]) == [action]

    def has_said(self, words):
        return any(words in notice for notice in self.notices)


@pytest.fixture
def bench():
    """Outlets last as long as their bridge, so each test's is emptied after it."""
    made = []
    with ExitStack() as stack:
        yield lambda **settings: made.append(Bench(stack, **settings)) or made[-1]
    for each in made:
        vars(each).clear()


def test_without_a_table_it_publishes_and_steers_nothing(bench):
    it = bench(actions=None)
    it.game.open()
    clocks, markers = it.subscribe("nodejsFloat"), it.subscribe("nodejsMarkers")
    it.connect().sendall((message(599) + message(598)).encode())
    it.connect(it.bridge.markers).sendall("".join(MARKERS).encode())
    it.until(lambda: clocks() == [599, 598] and markers() == list(MARKERS))
    assert not it.link.connected
    assert it.game.actions() == []
    assert not lsl().resolve_byprop("name", "POMDPactionStream", timeout=0.3)


def test_it_recovers_from_garbage_visitors_and_a_reconnection(bench):
    it = bench(actions=None)
    clocks, game = it.subscribe("nodejsFloat"), it.connect()
    game.sendall(b"\xff\x00 nonsense" + message(99).encode())
    it.until(lambda: clocks() == [99])
    assert it.has_said("Skipped 10 bytes")

    for _ in range(2 * MAX_CONNECTIONS):
        it.connect().sendall(b"GET / HTTP/1.1\r\n\r\n")
        it.bridge.turn()
    assert len(it.bridge.messages.sockets) <= MAX_CONNECTIONS + 1
    game.sendall((message(98) + message(97)[:1]).encode())
    game.close()
    it.until(lambda: it.has_said("closed its connection"))
    it.connect().sendall(message(96).encode())
    assert it.until(lambda: len(clocks()) == 3 and clocks()) == [99, 98, 96]


def test_each_command_is_sent_once_both_ways_and_never_acknowledged(bench):
    it = bench()
    codes = it.subscribe("POMDPactionStream")
    it.start_mission("auto-off")
    for action in ("auto-off", "manual-off", "auto-on"):
        it.order(action)
    it.run_for(1.5 * HEARTBEAT_S)  # The link repeats its command at every heartbeat.
    sent = ["manual-on", "auto-off", "auto-off", "manual-off", "auto-on"]
    assert it.game.actions() == sent
    it.until(lambda: codes() == [CODES[action] for action in sent])
    assert (it.reports, it.link.acknowledged_seq) == ([], -1)


def test_it_is_on_the_link_only_while_the_game_takes_actions(bench):
    it = bench()
    it.run_for(0.3)
    assert not it.link.connected
    it.start_mission("auto-off")
    it.expect("auto-off", it.game.hang_up)
    assert it.has_said("can no longer be sent actions")


def test_without_a_port_it_waits_for_a_reader_of_the_action_stream(bench):
    it = bench(actions="lsl")
    it.link.command("mission", "m", 0, TASK.actions["auto-on"])
    it.run_for(0.3)
    assert not it.link.connected
    assert it.until(it.subscribe("POMDPactionStream")) == [CODES["auto-on"]]


def test_the_game_is_made_safe_while_the_daemon_is_quiet_and_when_the_bridge_stops(
    bench, monkeypatch
):
    it = bench()
    it.start_mission("manual-off")
    with monkeypatch.context() as impatient:
        impatient.setattr("cohelm_service.link.client.QUIET_AFTER_S", 0.2)
        it.expect("auto-on", lambda: setattr(it, "daemon_is_hung", True))
    it.expect("manual-off", lambda: setattr(it, "daemon_is_hung", False))
    it.bridge.close()
    wait_until(lambda: it.game.actions()[-1] == "auto-on")


def test_a_game_that_starts_late_is_told_again_and_one_that_disobeys_is_reported(bench):
    it = bench()
    clocks, game = it.subscribe("nodejsFloat"), it.connect()

    def play(seconds, auto):
        game.sendall("".join(message(second, auto) for second in seconds).encode())
        it.until(lambda: clocks()[-1:] == [seconds[-1]])

    it.start_mission("auto-off")
    it.expect("auto-off", lambda: play([599], auto=0))
    play(range(598, 590, -1), auto=1)
    play(range(590, 591 - MESSAGES_TO_OBEY, -1), auto=0)
    assert not it.has_said("code table")
    play([580], auto=0)
    assert it.has_said("sent 1 for auto-off, but shows manual. Either the code table is wrong")


def test_a_game_that_falls_silent_has_been_quit(bench):
    it = bench(quit_after_s=0.2)
    it.start_mission("manual-on")
    it.run_for(0.4)
    assert it.reports == []  # The player has yet to start.
    burning = ["110000000", "010000000", "000000001"]
    it.connect().sendall("".join(message(599 - at, trees=burning[at]) for at in range(3)).encode())
    end = it.until(lambda: it.reports)[0]
    assert (end.mission, end.cause, end.score, end.elapsed_s) == ("m", "quit", 2, 3)


def test_a_port_that_is_taken_is_named(bench):
    port = bench(actions=None).bridge.markers.port
    with pytest.raises(CohelmError, match=f"cannot listen for markers on port {port}"):
        Bridge(BridgeConfig(message_port=0, marker_port=port), print)
