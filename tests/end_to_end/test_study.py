"""The thesis's protocol with two conditions, on a bad day. The player is simulated."""

import csv
import hashlib
import re
import socket
from contextlib import ExitStack

from playwright.sync_api import expect

from cohelm_models.firefighter.players.sensors import GAZE_HZ
from cohelm_models.journal import Decided
from cohelm_models.study.reading import read_study
from cohelm_models.study.templating import template_text
from cohelm_offline.analysis.report import analyze
from cohelm_offline.exporting.export import export
from cohelm_offline.importing.reading import read_recording
from tests.end_to_end.pages import Console, fill_in, held_mid_mission, same_addresses
from tests.processes import serving, started, wait_until

NOTE = "<img src=x onerror=alert(1)> =SUM(A1)\nsneezed; “déjà vu”"
NOTE_WHILE_DOWN = "Typed while the daemon was down"
GAME = ("game", "--headless", "--speed=40", "--fast-rest", "--fault=heart-dropout@20")


def gaze_on_disk_s(path):
    streams = (stream.timed for stream in read_recording(path).streams.values())
    return sum(len(each.times_s) for each in streams if each.description.type == "Gaze") / GAZE_HZ


class Day:
    """One participant's session, and all that was seen or given on the way."""

    def __init__(self, page, folder, stack):
        self.page, self.folder, self.stack = page, folder, stack
        self.console = Console(page)
        design = template_text("thesis", 60, pilot=True)
        (folder / "study.toml").write_text(re.sub(r"\n(mdp|random) = .*", "", design), "utf-8")
        self.served = stack.enter_context(serving(folder, "--bundle=demo"))
        self.answers = {}
        self.decided_before_the_break = {}

    def another_tab(self, url):
        tab = self.page.context.browser.new_page(viewport=self.page.viewport_size)
        tab.goto(url)
        return tab

    def begin(self):
        self.page.goto(self.served.console)
        address = self.page.wait_for_selector("#participant-page").evaluate("link => link.href")
        expect(self.page.locator("#page-state")).to_contain_text("Not open")
        self.theirs = self.another_tab(address)
        expect(self.page.locator("#page-state")).to_contain_text("Open")
        self.page.click("#enrol")

    def consent_with_a_slow_double_click(self):
        self.console.go_on("consent")
        self.console.reaches("briefing")
        self.console.next.dispatch_event("click", {"detail": 2})
        self.console.add_note(NOTE)
        expect(self.page.locator("#deviations td.text")).to_have_text(NOTE)
        assert self.served.get("study")["session"]["step"]["id"] == "briefing"
        expect(self.theirs.locator("#text")).to_contain_text("You and a robot")

    def brief_with_a_stale_second_tab(self):
        self.console.next.focus()
        stale = Console(self.another_tab(self.served.console))
        stale.reaches("briefing")
        seen = self.served.get("study")
        stale.page.route("**/api/study", lambda route: route.fulfill(json=seen))
        self.page.keyboard.press("Enter")
        self.console.reaches("sensors")
        stale.next.click()
        expect(stale.page.locator("#refusal")).to_be_visible()
        stale.page.close()
        assert self.served.get("study")["session"]["step"]["id"] == "sensors"

    def overrule_the_sensor_check(self):
        expect(self.page.locator("#checks")).to_contain_text("No heart stream is found")
        self.page.click("#next.blocked")
        self.page.click("dialog button.primary")
        expect(self.page.locator("dialog input:invalid")).to_be_visible()
        self.console.confirm("The sensors are on their way")
        self.game = self.stack.enter_context(started(*GAME, "--link", self.served.link))

    def answer(self, step):
        self.console.reaches(step)
        self.answers[step] = fill_in(self.theirs, len(self.answers))

    def practise(self):
        self.console.rest("rest")
        self.console.go_on("training-auto")
        self.console.go_on("training-manual")
        self.answer("kss-before")

    def held(self, block):
        self.console.rest(f"block{block}-rest")
        step = f"block{block}-mission"
        return held_mid_mission(self.game, self.served, lambda: self.console.go_on(step))

    def remember_the_decisions(self):
        decisions = self.served.get("decisions")
        self.decided_before_the_break[decisions[0]["mission"]] = len(decisions)

    def abort_and_redo(self, block):
        with self.held(block):
            expect(self.page.locator("#windows")).to_contain_text("of 6")
            expect(self.page.locator("#belief")).to_have_count(0)
            expect(self.theirs.locator("body")).to_have_attribute("data-screen", "mission")
            self.remember_the_decisions()
            self.page.click("#stop")
            self.console.confirm("The fire alarm rang")
        self.redo(block)

    def lose_the_daemon(self, block):
        with self.held(block):
            self.remember_the_decisions()
            # Samples are written four times a second, which at this speed is a window's worth.
            mission = self.served.get("status")["mission"]
            recording = self.folder / mission["recording"]
            wait_until(lambda: gaze_on_disk_s(recording) >= 10 * (mission["window"] + 1))
            self.served.process.kill()
            expect(self.page.locator("#phase")).to_have_text("Not connected")
            self.console.press("Add a note")
            self.page.fill("dialog textarea", NOTE_WHILE_DOWN)
            self.page.click("dialog button.primary")
            expect(self.page.locator("dialog .refusal")).to_contain_text("does not answer")
            again = serving(self.folder, "--bundle=demo", *same_addresses(self.served))
            self.served = self.stack.enter_context(again)
        self.console.confirm()
        self.redo(block)

    def redo(self, block):
        self.console.go_on(f"block{block}-mission", "broken")

    def play(self, block):
        self.console.rest(f"block{block}-rest")
        self.console.go_on(f"block{block}-mission")
        self.answer(f"block{block}-nasa-tlx")
        self.answer(f"block{block}-fluency")
        self.console.go_on(f"block{block}-break")

    def close_with_a_form_on_paper(self):
        self.console.reaches("kss-after")
        self.console.press("Skip")
        self.console.confirm("Answered on paper")
        self.console.reaches("check")
        expect(self.page.locator("#forms")).to_contain_text("1 missing")
        self.console.press("Type in from paper")
        self.answers["kss-after"] = fill_in(self.page, 6)
        expect(self.page.locator("#forms")).to_contain_text("All in")
        self.console.go_on("check")
        expect(self.page.locator("#checksums")).to_contain_text("Taken")
        expect(self.page.locator("#recordings")).to_contain_text("heart: ")
        self.check = self.served.get("study/participants/P01/check")
        self.console.go_on("check", "review")
        expect(self.page.locator("#finished")).to_contain_text("electrodes can come off")
        expect(self.theirs.locator("body")).to_have_attribute("data-screen", "done")

    def unblind_and_look_back(self):
        self.console.open("Model")
        self.console.press("Unblind")
        self.console.confirm("The pilot is over")
        expect(self.page.locator("h1").first).to_have_text("Health of demo")
        self.console.open("Participants")
        self.page.get_by_role("link", name="P01").click()
        self.page.get_by_role("link", name="Block 2, try 2").click()
        expect(self.page.locator("#belief-chart circle")).to_have_count(6)


def test_nothing_is_lost_on_a_bad_day(page, tmp_path):
    with ExitStack() as stack:
        day = Day(page, tmp_path, stack)
        day.begin()
        day.consent_with_a_slow_double_click()
        day.brief_with_a_stale_second_tab()
        day.overrule_the_sensor_check()
        day.practise()
        day.abort_and_redo(1)
        day.play(1)
        day.lose_the_daemon(2)
        day.play(2)
        day.close_with_a_form_on_paper()
        day.unblind_and_look_back()

    study = read_study(tmp_path)
    person = study.participants["P01"]
    assert person.standing == "finished"
    assert [(each.block, each.outcome, each.counts) for each in person.attempts] == [
        (None, "complete", False),
        (None, "complete", False),
        (1, "aborted", False),
        (1, "complete", True),
        (2, "interrupted", False),
        (2, "complete", True),
    ]
    assert len({each.baseline for each in person.attempts if each.block}) == 4
    assert len({each.condition for each in person.attempts if each.counts}) == 2

    decisions = {
        each.id: [entry for entry in study.journal(each.id) if isinstance(entry, Decided)]
        for each in person.attempts
    }
    for mission, decided in decisions.items():
        assert [each.window for each in decided] == list(range(len(decided)))
        assert len(decided) >= day.decided_before_the_break.get(mission, 6)
    with_dropout = decisions[person.attempts[0].id]
    assert [each.measures["hr_bpm"] is None for each in with_dropout[::4]] == [False, True]

    checksums = {each["id"]: each["sha256"] for each in day.check["recordings"]}
    for run in (*person.rests, *person.attempts):
        path = study.recording(run)
        assert hashlib.sha256(path.read_bytes()).hexdigest() == checksums[run.id]
        assert gaze_on_disk_s(path) >= (10 * len(decisions[run.id]) if run.id in decisions else 60)

    kept = {each.step: each.ratings | each.choices for each in person.answers if each.counts}
    assert {
        step: {q: str(a) for q, a in each.items()} for step, each in kept.items()
    } == day.answers
    assert [each.source for each in person.answers] == ["screen"] * 5 + ["paper"]

    told = "\n".join(each.text for each in study.deviations)
    for words in (NOTE, NOTE_WHILE_DOWN, "on their way", "fire alarm", "on paper", "pilot is over"):
        assert told.count(words) == 1

    check_the_results(tmp_path, person)


def check_the_results(folder, person):
    analysis = analyze(folder)
    scores = analysis.tables["outcomes"].query("outcome == 'score'")
    assert dict(zip(scores["condition"], scores["value"], strict=True)) == {
        each.condition: each.score for each in person.attempts if each.counts
    }
    report = analysis.report.read_text("utf-8")
    assert ("&lt;img src=x" in report, "<img src=x" in report) == (True, False)

    exported = export(folder, shareable=True)
    with next(path for path in exported.tables if path.stem == "missions").open(
        encoding="utf-8-sig"
    ) as table:
        outcomes = [row["outcome"] for row in csv.DictReader(table)]
    assert outcomes == [each.outcome for each in person.attempts]
    assert len(list(exported.folder.rglob("*heart_physio.tsv.gz"))) == len(person.runs)
    host = f">{socket.gethostname()}<"
    private = [host, str(folder), "fire alarm", '"P01"', person.runs[0].id]
    for path in (*exported.folder.rglob("*.xdf"), *exported.tables):
        content = path.read_bytes()
        assert [each for each in private if each.encode() in content] == []
