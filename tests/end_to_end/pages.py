"""Working the console and the participant's page as people do."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

expect.set_options(timeout=60_000)

_CHOOSE = """(questions, point) => questions.map((question) => {
    const options = question.querySelectorAll("input");
    const chosen = options[point % options.length];
    chosen.click();
    return [chosen.name, chosen.value];
})"""


class Console:
    def __init__(self, page):
        self.page = page
        self.next = page.locator("#next")

    def open(self, tab):
        self.page.locator("#tabs").get_by_role("link", name=tab).click()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def confirm(self, text=None):
        """Accept the open dialog, with this in its one field."""
        dialog = self.page.locator("dialog").first.element_handle()
        if text:
            dialog.query_selector("input, textarea").fill(text)
        dialog.query_selector("button.primary").click()
        dialog.wait_for_element_state("hidden")

    def reaches(self, step, stage="ready"):
        self.page.wait_for_selector(f"#step-head[data-step='{step}'][data-stage='{stage}']")

    def go_on(self, step, stage="ready"):
        """Take the next action of this step, once nothing blocks it."""
        self.reaches(step, stage)
        self.page.click("#next.primary")

    def rest(self, step):
        self.go_on(step)
        self.go_on(step, "review")

    def add_note(self, text):
        self.press("Add a note")
        self.confirm(text)


def fill_in(page, point):
    """Give every question of the form its answer of this rank, and send it. Returns the answers."""
    form = page.wait_for_selector(".cohelm-form")
    given, has_more = {}, True
    while has_more:
        given |= dict(form.eval_on_selector_all("section:not([hidden]) fieldset", _CHOOSE, point))
        has_more = form.query_selector("section:not([hidden]) + section[hidden]")
        page.click(".cohelm-form [type=submit]")
    form.wait_for_element_state("hidden")
    return given


@contextmanager
def held_mid_mission(game, served, start):
    """Calls `start`, and freezes the accelerated game after a window, so it waits for the test."""
    process = psutil.Process(game.pid)

    def freeze():
        served.wait_for(lambda s: s["phase"] == "mission" and s["mission"]["window"] is not None)
        process.suspend()

    try:
        # In a thread, since the browser may be slower than a whole mission.
        with ThreadPoolExecutor() as pool:
            frozen = pool.submit(freeze)
            start()
            frozen.result()
        yield
    finally:
        process.resume()


def same_addresses(served):
    """The options that bring a daemon back where the browser and the game expect it."""
    return f"--port={urlsplit(served.console).port}", f"--link={served.link}"
