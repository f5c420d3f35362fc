"""The last moments of a window: who waits, and that nobody is kept waiting for long."""

import asyncio
import gc

import pytest

from cohelm_service.api.giving_way import GivingWay
from cohelm_service.missions.run_up import RunUp
from tests.service.missions.test_mission import Bench
from tests.streams import NUMBERS, ecg


@pytest.fixture
def bench(tmp_path):
    """A second short of its first window's end."""
    bench = Bench(tmp_path / "m.xdf")
    bench.play(1, 9)
    yield bench
    bench.mission.finish("stopped")


@pytest.fixture
def run_up():
    run_up = RunUp()
    yield run_up
    run_up.end()


def hear_heart(bench, run_up, start_s, end_s):
    bench.mission.push("heart", *ecg(start_s, end_s), 0.0)
    run_up.follow(bench.mission, bench.now_s)


def test_it_lasts_from_just_before_the_window_ends_until_the_decision(bench, run_up):
    hear_heart(bench, run_up, 9, 9.5)
    assert (run_up.over, bench.mission.awaited_role()) == (None, NUMBERS.role)
    hear_heart(bench, run_up, 9.5, 9.9)
    over = run_up.over
    assert (over.done(), gc.isenabled(), bench.mission.awaited_role()) == (False, False, "heart")
    hear_heart(bench, run_up, 9.9, 10)
    assert (over.done(), bench.mission.awaited_role()) == (False, NUMBERS.role)
    bench.play(10, 10, heart=False)
    run_up.follow(bench.mission, bench.now_s)
    assert (over.done(), gc.isenabled(), run_up.over) == (True, True, None)


def test_a_paused_game_gets_one_run_up_and_a_stopped_mission_ends_it(bench, run_up):
    hear_heart(bench, run_up, 9, 9.9)
    for now_s, is_on in ((9.5, True), (10, False), (10.1, False)):
        run_up.follow(bench.mission, now_s)
        assert (run_up.over is not None, gc.isenabled()) == (is_on, not is_on)

    again = RunUp()
    again.follow(bench.mission, 11)
    over = again.over
    again.follow(None, 11)
    assert over.done()


def test_reads_wait_for_the_decision_and_orders_do_not(bench, run_up):
    hear_heart(bench, run_up, 9, 9.9)
    answered = []

    async def answer(scope, *_):
        answered.append(scope["method"])

    async def ask():
        app = GivingWay(answer, run_up)
        read, dropped = (asyncio.create_task(app({"method": "GET"}, None, None)) for _ in "ab")
        await asyncio.create_task(app({"method": "POST"}, None, None))
        dropped.cancel()
        await asyncio.wait([dropped])
        assert answered == ["POST"]
        run_up.end()
        await read

    asyncio.run(ask())
    assert answered == ["POST", "GET"]
