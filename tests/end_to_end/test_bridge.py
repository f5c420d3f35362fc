"""Recorded missions, sent as the original game sends them, to a real bridge and a real daemon."""

import json
import random
from contextlib import ExitStack, closing
from itertools import pairwise
from types import SimpleNamespace

import pandas as pd
import pytest

from cohelm_models.bundle import load_bundle
from cohelm_offline.importing.sources import import_windows
from cohelm_offline.replaying import replay
from tests.processes import run, serving, started, wait_until
from tests.service.bridge.stand_in import CODES, ActionPort, connect, message, recorded_missions

SEED = 7
GAME_FEATURES = ["nav", "space", "tank", "fires", "dtank", "battery", "temperature", "ground_tank"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with ExitStack() as stack:
        game = stack.enter_context(closing(ActionPort()))
        game.open()
        daemon = stack.enter_context(serving(folder, "--bundle=demo"))
        (folder / "bridge.toml").write_text(
            f'message_port = 0\nmarker_port = 0\nlink = "{daemon.link}"\nquit_after_s = 5\n'
            f"[actions]\nport = {game.port}\n[actions.codes]\n"
            + "".join(f"{action} = {code}\n" for action, code in CODES.items()),
            encoding="utf-8",
        )
        bridge = stack.enter_context(started("bridge", "--config", folder / "bridge.toml"))
        port = json.loads(bridge.stdout.readline())["message_port"]
        daemon.wait_for_streams("nodejsFloat", "nodejsString")
        wait_until(game.actions)
        yield SimpleNamespace(daemon=daemon, game=game, wire=stack.enter_context(connect(port)))


def play(lab, messages):
    """Send a mission in random pieces. The game pauses early in each window, for its action.

    So every window's last message comes joined to the next window's first.
    """
    dice, before = random.Random(SEED), len(lab.game.actions())

    def told(count):
        return wait_until(lambda: len(heard := lab.game.actions()[before:]) >= count and heard)

    lab.daemon.post("start", policy="random", seed=SEED)
    told(1)
    for start, end in pairwise([0, *range(3, len(messages), 10), len(messages)]):
        wire = "".join(messages[start:end]).encode()
        for piece in pairwise([0, *sorted(dice.sample(range(len(wire)), 3)), len(wire)]):
            lab.wire.sendall(wire[slice(*piece)])
        told(2 + end // 10)
    mission = lab.daemon.wait_for_idle()["mission"]
    return mission, lab.daemon.get("decisions"), told(3 + len(messages) // 10)


def check_against_record(lab, record, messages):
    """The live mission must be the one that `import` and `replay` make of its record file."""
    mission, decisions, told = play(lab, messages)
    expected = import_windows([record]).frame
    live = pd.DataFrame(decision["applied"] | decision["features"] for decision in decisions)
    assert live["mode"].tolist() == expected["mode"].tolist()
    pd.testing.assert_frame_equal(live[GAME_FEATURES], expected[GAME_FEATURES], check_dtype=False)
    assert mission["end"] == expected["end"].iloc[0]

    actions = [decision["action"] for decision in decisions]
    # The opening is sent at the daemon's start and at the game's, and the idle state at the end.
    assert told == ["manual-on", "manual-on", *actions, "manual-on"]
    assert len(set(actions)) > 1
    assert live["alarms"].tolist() == [action.split("-")[1] for action in told[1:-2]]
    assert not any(decision["acknowledgement"] for decision in decisions)
    replayed = replay(mission["recording"], load_bundle("demo"))
    assert replayed["action"].tolist() == actions
    assert replayed["belief"].tolist() == [decision["belief"] for decision in decisions]
    return mission, expected


def write_record(path, rows):
    path.write_text("".join(f"{', '.join(row)}\n" for row in rows), encoding="utf-8")
    return path


def test_a_record_file_with_14_fields(lab, real_data):
    record = real_data / "missions/records/record_m0446.txt"
    lines = record.read_text(encoding="utf-8").splitlines()[3:]
    messages = [f"{line.replace(', ', ' ')} '-1' '-1'" for line in lines]
    mission, _ = check_against_record(lab, record, messages)
    assert mission["end"] == "heat"


def test_a_whole_recorded_mission_with_all_16_fields(lab, real_data, tmp_path):
    rows = next(
        rows
        for rows in recorded_missions(real_data)
        if rows[-1][0] == "0" and any("keyboard" in row[15] for row in rows)
    )
    record = write_record(tmp_path / "record_whole.txt", rows)
    mission, expected = check_against_record(lab, record, [" ".join(row) for row in rows[1:]])
    assert (mission["end"], mission["window"]) == ("time", 59)
    assert mission["score"] == expected["fires"].sum() > 0


def test_an_invented_mission_that_the_player_quits(lab, tmp_path):
    messages = [
        message(600 - at, auto=at // 10 % 2, keys=["front"] * at, trees=f"{at % 2}00000000")
        for at in range(1, 48)
    ]
    record = write_record(tmp_path / "record_quit.txt", (each.split() for each in messages))
    mission, _ = check_against_record(lab, record, messages)
    assert (mission["end"], mission["score"]) == ("quit", 23)


def test_half_a_code_table_stops_the_command(tmp_path):
    (tmp_path / "bridge.toml").write_text("[actions.codes]\nauto-on = 1\n", encoding="utf-8")
    finished = run("bridge", "--config", tmp_path / "bridge.toml")
    assert finished.returncode == 1
    assert "there is no code for manual-on, manual-off, auto-off" in finished.stderr
