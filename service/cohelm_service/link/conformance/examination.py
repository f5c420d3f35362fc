"""The checks, in the order in which a game is put through them."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from cohelm_models.task import Task
from cohelm_service.link.conformance.findings import DoubtError, FaultError, Finding
from cohelm_service.link.conformance.probe import Probe
from cohelm_service.link.protocol import (
    QUIET_AFTER_S,
    Ack,
    Command,
    End,
    GameHeartbeat,
    GameMessage,
    Hello,
    Phase,
    Refusal,
)

UNSEEN = "whether the game really takes its safe state and the settings it names; its LSL streams"
"""What the link does not show, and so is not checked."""

_PATIENCE_S = QUIET_AFTER_S
"""For any answer. After this long, the daemon would take the game for gone."""
_ABSENCE_S = 2.0
_IN_TRANSIT_S = 0.5
_ESSENTIAL = ("hello", "commands", "heartbeat")
"""The later checks rest on these."""

_Message = TypeVar("_Message", bound=GameMessage)


class _LaterCommand(Command):
    added_later: str = "A key that a later controller might send."


class Examination:
    """Plays the controller for one game. `wait_s` is for what a person may have to do."""

    def __init__(
        self, address: str, task: Task, wait_s: float, prompt: Callable[[str], None]
    ) -> None:
        self._probe = Probe(address, task)
        self.address = self._probe.address
        self.game_name: str | None = None
        self._task = task
        self._wait_s = wait_s
        self._prompt = prompt
        self._applied: dict[str, dict[str, str]] = {}
        """What the game acknowledged, by the action that was asked for."""

    def findings(self) -> Iterator[Finding]:
        checks = {
            "hello": self._hello,
            "commands": self._commands,
            "settings": self._settings,
            "heartbeat": self._heartbeat,
            "repeats": self._repeats,
            "unknown keys": self._unknown_keys,
            "stale commands": self._stale_commands,
            "late commands": self._late_commands,
            "silence": self._silence,
            "reconnection": self._reconnection,
            "restart": self._restart,
            "end": self._end,
        }
        can_go_on = True
        for name, check in checks.items():
            finding = _run(name, check) if can_go_on else Finding(name, "skipped")
            can_go_on &= name not in _ESSENTIAL or finding.verdict == "passed"
            yield finding

    def close(self) -> None:
        self._probe.close()

    def _hello(self) -> None:
        self._prompt(f"Waiting for a game at {self.address}")
        self._probe.muted = True
        if not next(self._probe.listen(self._wait_s), None):
            raise FaultError(
                f"No game spoke within {self._wait_s:g} s.",
                f"Connect a DEALER socket to {self.address}, and send `hello` every second.",
            )
        fault = FaultError(
            "The game did not keep saying `hello` while it had no answer.",
            "Send `hello` at least once a second until a command arrives: the first may be lost.",
        )
        self.game_name = self._expect(Hello, fault, QUIET_AFTER_S + _PATIENCE_S).game
        self._probe.muted = False

    def _commands(self) -> None:
        self._order("idle", None, None, self._task.start_settings)
        self._order("rest", _new_id(), None, self._task.start_settings)
        mission = _new_id()
        self._order("mission", mission, None, self._task.start_settings)
        # The last is not the safe state, so that the way back from silence shows.
        safe = self._task.safe_settings
        actions = sorted(self._task.actions.items(), key=lambda action: action[1] != safe)
        for window, (action, settings) in enumerate(actions):
            self._applied[action] = self._order("mission", mission, window, settings).applied

    def _settings(self) -> None:
        for action, applied in self._applied.items():
            if not self._task.actions[action].items() <= applied.items():
                raise DoubtError(
                    f"Asked for {action}, the game acknowledged {applied}.",
                    "Apply every setting before acknowledging, unless the game cannot.",
                )

    def _heartbeat(self) -> None:
        self._probe.forget()
        self._until_heartbeat()
        self._until_heartbeat()

    def _repeats(self) -> None:
        self._probe.forget()
        self._probe.inject(self._probe.state)
        self._expect_ack(
            "A repeated command was not acknowledged again.",
            "When `seq` is the one that the game has, repeat the `ack`: the first was lost.",
        )

    def _unknown_keys(self) -> None:
        self._probe.inject(Refusal(message="Part of the conformance check. Nothing is wrong."))
        plain = self._variant(seq_step=2)  # The one between is kept for the next check.
        self._impose(_LaterCommand(**dict(plain)))
        try:
            self._expect_ack(
                "After an `error` message, a command with an extra key was not acknowledged.",
                "Log an `error` and carry on, and ignore keys that the game does not know.",
            )
        finally:
            self._impose(plain)

    def _stale_commands(self) -> None:
        if self._is_obeyed(self._variant(seq_step=-1)):
            raise FaultError(
                "The game obeyed a command that was older than the one it had.",
                "Drop a command whose `seq` is below the highest from the same `controller`.",
            )

    def _late_commands(self) -> None:
        if (clock_s := self._probe.game_clock_s) is None:
            raise DoubtError(
                "The game sends no `sent_s`, so it cannot tell when a command has been held up.",
                "Put the game's monotonic clock, in seconds, in every message as `sent_s`.",
            )
        is_obeyed = self._is_obeyed(self._variant(seq_step=1, echo_s=clock_s - 2 * QUIET_AFTER_S))
        self._impose(self._variant(seq_step=2))
        if is_obeyed:
            raise FaultError(
                f"The game obeyed a command that had been held up for {2 * QUIET_AFTER_S:g} s.",
                f"Drop a message whose `echo_s` is over {QUIET_AFTER_S:g} s behind the clock that "
                "gives `sent_s`, which counts seconds.",
            )

    def _silence(self) -> None:
        self._prompt("The controller now goes quiet. Watch the game take its safe state.")
        self._probe.forget()
        self._probe.muted = True
        fault = FaultError(
            "The controller went quiet, and the game did not say `hello` again.",
            f"After {QUIET_AFTER_S:g} s without a message, take the safe state and send `hello`.",
        )
        self._expect(Hello, fault, QUIET_AFTER_S + _PATIENCE_S)

    def _reconnection(self) -> None:
        before, clock_s = self._probe.state, self._probe.game_clock_s
        self._probe = self._probe.reopened(after_s=_ABSENCE_S)
        self._probe.state = before
        if not (first := next(self._probe.listen(_PATIENCE_S), None)):
            raise FaultError(
                "The connection was closed and offered again, and the game did not come back.",
                "Keep the socket, which reconnects by itself, and carry on when a send fails.",
            )
        fix = "After a silence, apply the answer to `hello` even if its `seq` is not new."
        ack = self._expect_ack("The game did not acknowledge the state that it came back to.", fix)
        if ack.applied != self._applied[self._task.action_of(before.settings)]:
            raise FaultError(f"The controller is back, but the game stays in {ack.applied}.", fix)
        if clock_s and first.sent_s and first.sent_s < clock_s + _ABSENCE_S - _IN_TRANSIT_S:
            raise FaultError(
                "The game delivered a message that had waited for the absent controller.",
                "Set IMMEDIATE on the socket before connecting, and send without blocking.",
            )

    def _restart(self) -> None:
        self._probe = self._probe.reopened()
        self._expect_ack(
            "The game ignored a controller that had restarted, and counts from 0 again.",
            "When `controller` changes, forget the last `seq`.",
        )

    def _end(self) -> None:
        mission = _new_id()
        self._probe.command("mission", mission, None, self._task.start_settings)
        self._prompt("A new mission is starting. End it in the game: quit, lose or play it out.")
        fault = FaultError(
            f"No `end` for the mission {mission} came within {self._wait_s:g} s.",
            "When a mission is over, send `end` with the `mission` of the command that began it.",
        )
        self._expect(End, fault, self._wait_s, lambda end: end.mission == mission)
        fault = FaultError(
            "The game sent `end` only once.",
            "Repeat `end` every second until a command names another mission or none.",
        )
        self._expect(End, fault, _PATIENCE_S, lambda end: end.mission == mission)
        self._order("idle", None, None, self._task.start_settings)
        said = self._until_heartbeat() + self._until_heartbeat()
        if any(isinstance(message, End) for message in said):
            raise FaultError(
                "The game went on sending `end` after the controller had moved on.",
                "Stop repeating `end` once a command names another mission or none.",
            )

    def _order(
        self, phase: Phase, mission: str | None, window: int | None, settings: Mapping[str, str]
    ) -> Ack:
        self._probe.command(phase, mission, window, settings)
        return self._expect_ack(
            f"A command in the phase `{phase}` was not acknowledged within {_PATIENCE_S:g} s.",
            "In every phase, answer a command with an `ack` that has its `seq` and `mission`.",
        )

    def _impose(self, state: Command) -> None:
        self._probe.state = state
        self._probe.inject(state)

    def _variant(self, seq_step: int, **changes: Any) -> Command:
        state = self._probe.state
        return state.model_copy(update={"seq": state.seq + seq_step, **changes})

    def _is_obeyed(self, command: Command) -> bool:
        """Send what the game should drop, and listen for its `ack`."""
        self._probe.forget()
        self._probe.inject(command.model_copy(update={"settings": self._task.safe_settings}))
        said = self._overhear()
        return any(isinstance(message, Ack) and message.seq == command.seq for message in said)

    def _overhear(self) -> list[GameMessage]:
        """What the game says until a heartbeat shows that its loop has come round again."""
        since, said = time.monotonic(), self._until_heartbeat()
        while time.monotonic() - since < _IN_TRANSIT_S:
            said += self._until_heartbeat()
        return said

    def _until_heartbeat(self) -> list[GameMessage]:
        said: list[GameMessage] = []
        for message in self._probe.listen(_PATIENCE_S):
            if isinstance(message, GameHeartbeat):
                return said
            said.append(message)
        raise FaultError(
            f"No `heartbeat` came for {_PATIENCE_S:g} s, so the game counts as gone.",
            "Once a command has arrived, send `heartbeat` every second from the game's main loop.",
        )

    def _expect_ack(self, problem: str, fix: str) -> Ack:
        state = self._probe.state
        ack = self._expect(Ack, FaultError(problem, fix), holds=lambda ack: ack.seq == state.seq)
        if ack.mission != state.mission:
            raise FaultError(
                f"The `ack` of a command for the mission {state.mission} names {ack.mission}.",
                "Copy `mission` from the command, or the controller does not count the `ack`.",
            )
        return ack

    def _expect(
        self,
        kind: type[_Message],
        fault: FaultError,
        timeout_s: float = _PATIENCE_S,
        holds: Callable[[_Message], bool] = lambda _: True,
    ) -> _Message:
        for message in self._probe.listen(timeout_s):
            if isinstance(message, kind) and holds(message):
                return message
        raise fault


def _run(name: str, check: Callable[[], None]) -> Finding:
    try:
        check()
    except FaultError as fault:
        return Finding(name, fault.verdict, fault.problem, fault.fix)
    return Finding(name, "passed")


def _new_id() -> str:
    return f"conformance-{secrets.token_hex(2)}"
