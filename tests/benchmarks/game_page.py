"""The game page's frame rate, and the delay from a key to the frame that shows its effect.

A practice is played in headless Chromium, which draws in software. The delay runs from the key
event's own stamp, through the game's process, to the end of the browser's rendering of the frame
that shows it. It leaves out the keyboard, the compositor and the monitor.
"""

import json
import os
import random
import shutil
import time

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.processes import started
from tests.service.game.driving import NEAR_FIRE_SEED, NEAR_TREE, approach

SIZES = ((1280, 720), (1920, 1080))
PRESSES = 60
PROBES = """() => {
  window.frameStamps = [];
  window.delays = [];
  const count = (stamp) => { frameStamps.push(stamp); requestAnimationFrame(count); };
  requestAnimationFrame(count);

  let pressedAt = null;
  addEventListener("keydown", (event) => { pressedAt = event.timeStamp; });
  new MutationObserver(() => {
    if (pressedAt === null) return;
    const since = pressedAt;
    pressedAt = null;
    // The robot moves while a frame is being made, so the next task follows that frame.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => delays.push(performance.now() - since);
    port2.postMessage(null);
  }).observe(document.getElementById("map-robot"), { attributes: true });
  document.getElementById("alarm").style.visibility = "hidden";
}"""


def measure(browser, width, height):
    """Intervals between frames, and delays, both in ms, with a burning tree filling the view."""
    pause = random.Random(0)
    with started("game", f"--seed={NEAR_FIRE_SEED}", "--link=tcp://127.0.0.1:0") as game:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(json.loads(game.stdout.readline())["game"])
        page.click("#idle .start")
        approach(page, NEAR_TREE)
        page.evaluate(PROBES)
        for press in range(PRESSES):
            page.keyboard.press(("ArrowLeft", "ArrowRight")[press % 2], delay=100)
            time.sleep(pause.uniform(0.2, 0.3))
        stamps, delays = page.evaluate("[frameStamps, delays]")
        page.close()
    return np.diff(stamps), np.array(delays)


def main():
    os.environ.setdefault(SESSION_VARIABLE, f"cohelm-benchmark-{os.getpid()}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, height in SIZES:
            intervals, delays = measure(browser, width, height)
            median, slow = np.percentile(delays, [50, 95])
            print(
                f"{width} x {height}: {1000 / intervals.mean():.1f} frames a second "
                f"(95 % within {np.percentile(intervals, 95):.0f} ms); key to screen "
                f"median {median:.0f} ms, 95 % within {slow:.0f} ms, over {len(delays)} presses; "
                f"load {psutil.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
            )


if __name__ == "__main__":
    main()
