"""A lab of two machines. Its test runs this in a new network namespace, which is the daemon's."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import numpy as np
import pyxdf
from playwright.sync_api import sync_playwright

from tests.processes import COHELM, Served, started, wait_until

DAEMON, BOOTH = "10.77.0.1", "10.77.0.2"
CLOCK_AHEAD_S = 5000


def shell(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@contextmanager
def running(*command):
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def booth():
    """A machine with its own name and clock, on a cable. Gives what runs a command there."""
    own = ["unshare", "--net", "--uts", "--time", f"--monotonic={CLOCK_AHEAD_S}"]
    with running(*own, "sh", "-c", "hostname booth && echo && exec cat") as holder:
        holder.stdout.readline()
        clock = f"--time=/proc/{holder.pid}/ns/time_for_children"
        there = ["nsenter", f"--target={holder.pid}", "--net", "--uts", clock]
        shell(*f"ip link add near type veth peer far netns {holder.pid}".split())
        for place, device, address in (([], "near", DAEMON), (there, "far", BOOTH)):
            setup = f"ip address add {address}/24 dev {device} && ip link set {device} up"
            shell(*place, "sh", "-c", f"ip link set lo up && {setup}")
        yield there


def check_pages(there, folder, announced):
    """The participant's page comes from the daemon, and frames the game's from the booth."""
    launcher = folder / "browser"
    launcher.write_text(f'#!/bin/sh\nexec {" ".join(there)} {shutil.which("chromium")} "$@"\n')
    launcher.chmod(0o755)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=launcher, args=["--disable-quic"])
        page = browser.new_page()
        page.set_default_timeout(60_000)
        with page.expect_websocket() as opened:
            page.goto(announced["participant"])
        opened.value.wait_for_event("framereceived")
        assert page.url.startswith(f"http://{DAEMON}:")
        assert opened.value.url.startswith("ws://127.0.0.1:")
        assert page.goto(f"http://{DAEMON}:8577/").status == 403
        assert page.goto(f"http://{DAEMON}:8577/api/status").status == 403
        assert page.goto(f"http://{DAEMON}:8577/api/participant/game").status == 401
        browser.close()


def check_a_cut_cable(there, daemon):
    def samples(status):
        return [each["samples"] for each in status["streams"]["roles"]]

    daemon.post("start", policy="manual-on")
    daemon.wait_for(lambda status: status["game"]["acknowledged"] and all(samples(status)))
    shell(*there, "ip", "link", "set", "far", "down")
    cut = daemon.wait_for(lambda status: not (status["game"]["connected"] or any(samples(status))))
    assert "No game is on the link, so commands reach nothing." in cut["alerts"]
    assert not daemon.post("override", action="auto-off")["game"]["acknowledged"]
    shell(*there, "ip", "link", "set", "far", "up")
    back = daemon.wait_for(lambda status: status["game"]["acknowledged"] and all(samples(status)))
    assert back["phase"] == "mission"
    assert back["game"]["settings"] == {"mode": "auto", "alarms": "off"}
    for role in back["streams"]["roles"]:
        assert role["stream"]["host"] == "booth"
        assert abs(role["offset_s"] + CLOCK_AHEAD_S) < 1, role

    recorded, _ = pyxdf.load_xdf(daemon.post("stop")["mission"]["recording"])
    stamps = np.concatenate([stream["time_stamps"] for stream in recorded])
    assert np.ptp(stamps) < CLOCK_AHEAD_S / 2, "some samples are on the booth's clock"


def main(folder):
    os.environ["COHELM_GAME_KEY"] = str(folder / "game.key")
    with ExitStack() as stack:
        there = stack.enter_context(booth())
        key = shell(*there, *COHELM, "key").strip()
        (folder / "lab.toml").write_text(
            f'lsl_peers = ["{BOOTH}"]\nlisten = "{DAEMON}"\n'
            f'link = "tcp://{DAEMON}:5577"\nallowed_games = ["{key}"]\n'
        )
        serve = stack.enter_context(
            started("serve", "--config", folder / "lab.toml", "--data", folder / "data")
        )
        announced = json.loads(serve.stdout.readline())
        headers = {"authorization": f"Bearer {announced['token']}"}
        http = httpx.Client(base_url=announced["url"], headers=headers, timeout=60, trust_env=False)
        daemon = Served(serve, announced, stack.enter_context(http))
        stack.enter_context(running(*there, *COHELM, "game", "--simulated", "--link", daemon.link))
        wait_until(lambda: daemon.get("participant/game")["url"], timeout_s=200)
        daemon.wait_for(lambda status: all(each["stream"] for each in status["streams"]["roles"]))
        check_pages(there, folder, announced)
        check_a_cut_cable(there, daemon)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
