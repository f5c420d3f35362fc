"""What the sensor check and a training cost a live mission, with a simulated player.

python -m tests.benchmarks.background
"""

import json
import os
import secrets
import statistics
import tempfile
import time

from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.processes import serving, started, wait_until

POLL_EVERY_S = 0.25
MISSIONS_TO_TRAIN_ON = 16


def record_missions(served):
    with started("game", "--headless", "--speed=2000", "--link", served.link):
        for number in range(MISSIONS_TO_TRAIN_ON):
            wait_until(lambda: served.get("sensors")["ok"])
            served.post("baseline")
            served.wait_for_idle()
            served.post("start", policy="random", participant=f"P{number // 2}", seed=number)
            served.wait_for_idle()
    wait_until(lambda: not any(each["name"] for each in served.get("sensors")["streams"]))


def keep_training(served):
    run = served.get("training")["runs"][-1:]
    assert not run or run[0]["state"] != "failed", run
    if not run or run[0]["state"] != "running":
        served.post("training", name=secrets.token_hex(4))


def play(served, game, title, polled, training=False):
    wait_until(lambda: served.get("sensors")["ok"])
    served.post("baseline")
    served.wait_for_idle()
    served.post("start", policy="auto-on")
    answers_ms = []
    while served.get("status")["phase"] == "mission":
        if training:
            keep_training(served)
        if polled:
            asked_at = time.perf_counter()
            served.get("sensors")
            answers_ms.append(1000 * (time.perf_counter() - asked_at))
        time.sleep(POLL_EVERY_S)
    outcome = json.loads(game.stdout.readline())
    windows = served.get(f"missions/{outcome['mission']}/review")["windows"]
    check = f"; a check answers in {statistics.median(answers_ms):.0f} ms" if polled else ""
    print(
        f"{title}: {outcome['commands']} commands for {len(windows)} windows, latency p50 "
        f"{outcome['latency_ms']['p50']:.1f} ms, p99 {outcome['latency_ms']['p99']:.1f} ms{check}",
        flush=True,
    )


def main():
    os.environ[SESSION_VARIABLE] = f"cohelm-bench-{secrets.token_hex(4)}"
    with tempfile.TemporaryDirectory() as folder, serving(folder, "--bundle=demo") as served:
        record_missions(served)
        with started("game", "--headless", "--speed=20", "--link", served.link) as game:
            play(served, game, "Alone", polled=False)
            play(served, game, "With the sensor check at 4 Hz", polled=True)
            play(served, game, "With the check and a training", polled=True, training=True)


if __name__ == "__main__":
    main()
