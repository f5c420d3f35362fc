"""A person at the game's page, with the game and the daemon in processes of their own."""

import json
import subprocess
from contextlib import contextmanager

import pyxdf

from cohelm_models.journal import Decided
from cohelm_models.signals.sources import SIMULATED_SOURCE
from cohelm_offline.importing.reading import read_recording
from tests.processes import COHELM, serving, started, wait_until
from tests.service.game.driving import NEAR_FIRE_SEED, NEAR_TREE, approach, pose, pose_at_rest


def recorded_texts(recording):
    """The source id of the game's text stream, and all that it carried."""
    streams, _ = pyxdf.load_xdf(recording, select_streams=[{"name": "nodejsString"}])
    (texts,) = streams
    return texts["info"]["source_id"][0], str(texts["time_series"])


def wait_for_mode(page, name):
    page.wait_for_selector(f"#mode-name:text-is('{name}')")


def give_up(page):
    def has_ended():
        # One script, so that no alarm can come between the clicks.
        page.evaluate(
            "['#alarm button', '#quit', '#quit'].map((b) => document.querySelector(b).click())"
        )
        return page.is_visible("#end")

    wait_until(has_ended)


def test_a_person_puts_out_a_fire_mends_a_leak_and_hands_over_on_command(page, tmp_path):
    with (
        serving(tmp_path) as served,
        started("game", "--link", served.link, f"--seed={NEAR_FIRE_SEED}") as game,
    ):
        page.goto(json.loads(game.stdout.readline())["game"])
        page.wait_for_selector("#idle >> text=Waiting for the operator")
        served.wait_for_streams("nodejsFloat", "nodejsString")
        served.post("start", policy="manual-off")
        wait_for_mode(page, "Manual")

        approach(page, NEAR_TREE)
        page.locator("#map g:has(.halo)").nth(NEAR_TREE).locator('[href="#flame"]').wait_for()
        page.keyboard.press("Space")
        page.wait_for_selector("#score:text-is('1')")

        leak = page.wait_for_selector(".leak.open")
        token = leak.get_attribute("data-click")
        page.keyboard.press("a")
        page.wait_for_selector(".wrench-held")
        leak.click()
        page.wait_for_selector(f'[data-click="{token}"]:not(.open)')

        before = pose_at_rest(page)
        page.reload()
        page.wait_for_selector("#score:text-is('1')")
        assert pose_at_rest(page) == before

        served.post("override", action="auto-off")
        wait_for_mode(page, "Autonomous")
        assert page.text_content("#announcement") == "The robot has the helm"
        mended_by_s = served.get("status")["mission"]["elapsed_s"] + 2
        served.wait_for(lambda status: status["mission"]["elapsed_s"] >= mended_by_s)
        give_up(page)
        mission = served.wait_for_idle()["mission"]
        assert (mission["end"], mission["score"]) == ("quit", int(page.inner_text("#end-score")))
        source_id, texts = recorded_texts(mission["recording"])
        assert not source_id.startswith(SIMULATED_SOURCE)
        assert all(word in texts for word in ("left", "front", "space", "wrench", token))

        served.post("start", policy="manual-off")
        wait_for_mode(page, "Manual")
        served.process.kill()
        wait_for_mode(page, "Autonomous")
        assert "Safe state: the robot drives itself, alarms on" in page.inner_text("#quiet")


@contextmanager
def demo_in(page, *options):
    command = [*COHELM, "demo", "--json", *map(str, options)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as demo:
        try:
            page.goto(next(line for line in demo.stderr if line.startswith("Game:")).split()[1])
            yield demo
        finally:
            demo.terminate()
            demo.communicate()


def test_the_demo_shows_its_player_marked_as_simulated(page, tmp_path):
    with demo_in(page, "--data", tmp_path, "--speed=8", "--seed=1"):
        page.wait_for_selector("#gaze")
        assert "Simulated player" in page.inner_text("#notices")
        assert not page.is_visible("#quit")
        first_seen = pose(page)
        wait_until(lambda: pose(page) != first_seen)


def test_a_person_plays_the_demo_when_ready_with_no_sensors(page, tmp_path):
    with demo_in(page, "--play", "--data", tmp_path) as demo:
        page.click("#idle >> text=I am ready")
        page.wait_for_selector("#mission")
        assert not page.is_visible("#simulated")
        next(line for line in demo.stderr if line.startswith("window"))
        give_up(page)
        summary = json.loads(demo.stdout.readline())
        assert (summary["simulated"], summary["end"]) == (False, "quit")
        assert summary["windows"] == summary["acknowledged"] >= 1
        assert read_recording(summary["recording"]).entries(Decided)[0].observation is not None
        assert not recorded_texts(summary["recording"])[0].startswith(SIMULATED_SOURCE)
        page.click("#end >> text=I am ready")
        page.wait_for_selector("#mission")
