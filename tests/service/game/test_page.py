"""The page alone, shown frames that would take minutes to reach by playing."""

from dataclasses import replace

import pytest

from cohelm_models.firefighter.game import Game
from cohelm_service.game.frame import STOPPED, Frame
from tests.processes import wait_until
from tests.streams import TASK


def mission(**changes):
    return Frame("mission", replace(Game(0).scene, **changes))


@pytest.fixture(autouse=True)
def slow_animation(page):
    """With no graphics card, 60 frames a second take the processor from everything else."""
    page.add_init_script("requestAnimationFrame = (draw) => setTimeout(draw, 250)")


@pytest.fixture
def playing(served, page):
    served.show(mission())
    page.goto(served.url)
    page.wait_for_selector("#mission")
    return page


def presses_until(served, last):
    heard = []

    def has_come():
        hands = served.controls.take_hands()
        heard.extend([*hands.keys, *hands.clicks])
        return last in heard

    wait_until(has_come)
    return heard


def test_the_panels_are_the_areas_of_interest_and_every_ending_has_its_screen(served, playing):
    for width, height in ((1280, 720), (1920, 1080), (1280, 1024), (2560, 1080)):
        playing.set_viewport_size({"width": width, "height": height})
        for name, area in TASK.areas.items():
            panel = playing.locator(f'[data-area="{name}"]')
            x, y, across, down = map(panel.bounding_box().get, ("x", "y", "width", "height"))
            assert (x, x + across) == pytest.approx([width * at for at in area.x], abs=0.1)
            assert (y, y + down) == pytest.approx([height * at for at in area.y], abs=0.1)
            spill = "(p) => [p.scrollWidth - p.clientWidth, p.scrollHeight - p.clientHeight]"
            assert panel.evaluate(spill) == [0, 0]

    served.show(replace(mission(remaining_s=590), duration_s=300))
    playing.wait_for_selector("#time:text-is('4:50')")

    titles = set()
    for score, ending in enumerate((*TASK.end_causes, STOPPED), start=1):
        served.show(replace(mission(score=score), screen="end", ending=ending))
        playing.wait_for_selector(f"#end-score:text-is('{score}')")
        titles.add(playing.inner_text("#end-title"))
    assert len(titles) == 5
    served.show(Frame("rest"))
    playing.wait_for_selector("#rest svg")


def test_keys_and_clicks_become_the_originals_tokens(served, playing):
    def strike(key, code, **more):
        playing.dispatch_event("body", "keydown", {"key": key, "code": code, **more})

    for key in ("s", "d", "Space", "x"):
        playing.keyboard.press(key)
    strike("a", "KeyQ")  # AZERTY
    strike("q", "KeyA")
    strike("S", "KeyS")  # Caps Lock
    strike("\N{CYRILLIC SMALL LETTER VE}", "KeyD")
    strike(" ", "Space", repeat=True)
    strike("s", "KeyS", ctrlKey=True)
    playing.keyboard.press("e")
    assert presses_until(served, "push") == [
        *("minus", "plus", "space", "otherkeyDown", "otherkeyUp"),
        *("wrench", "otherkeyDown", "minus", "plus", "push"),
    ]

    playing.click('#tools [data-click="wrench"]')
    playing.click("#quit")  # One click is not enough.
    playing.click("#map")
    served.show(mission(alarm="<b>The battery is low</b>"))
    playing.click("#alarm button")
    assert presses_until(served, "removeAlarm") == ["wrench", "otherClick", "removeAlarm"]
    assert playing.inner_text("#alarm-text") == "<b>The battery is low</b>"
    assert playing.locator("#alarm").bounding_box() == {"x": 0, "y": 0, **playing.viewport_size}

    playing.keyboard.down("ArrowUp")
    playing.keyboard.down("ArrowLeft")
    wait_until(lambda: served.controls.take_hands().arrows == ["front", "left"])
    playing.evaluate("dispatchEvent(new Event('blur'))")
    wait_until(lambda: not served.controls.take_hands().arrows)


def test_a_wrong_token_is_explained_and_the_right_one_gets_in(served, page):
    page.goto(f"{served.url}x")
    page.wait_for_selector("text=with its token")
    page.goto(served.url)
    page.wait_for_selector("#idle")
    assert page.inner_text("#idle .waiting") == "Waiting for the operator…"
