"""A supervised mission from the console, over a real daemon. The player is simulated."""

from contextlib import contextmanager

from playwright.sync_api import expect

from cohelm_offline.replaying import replay
from tests.end_to_end.pages import Console
from tests.end_to_end.stepped_game import SteppedGame
from tests.processes import serving
from tests.service.study.labs import demo_bundle

EAGER = "[supervision]\nquestion_cost = 0\nsteering_cost = 0\nsteer_windows = 1\nquiet_windows = 1"


@contextmanager
def supervised_lab(folder):
    (folder / "lab.toml").write_text(EAGER)
    with (
        serving(folder / "data", "--bundle=demo", "--config", folder / "lab.toml") as served,
        SteppedGame(served) as game,
    ):
        yield served, game


def test_one_question_is_answered_and_another_expires(page, tmp_path):
    def refusal(path, **body):
        return served.http.post(f"/api/{path}", json=body).json()["detail"]

    console, bar = Console(page), page.locator("#question")
    with supervised_lab(tmp_path) as (served, game):
        page.goto(served.console)
        served.post("baseline", participant="P07")
        game.rest()
        page.fill("#participant", "P07")
        page.select_option("#policy", "supervised")
        page.check("[name=carry_over]")
        page.click("#start")

        first = game.play_until_asked()
        expect(bar.get_by_role("timer")).to_have_text("10 s")
        game.play(3)
        console.open("Sensors")
        page.reload()
        expect(bar.get_by_role("timer")).to_have_text("7 s")
        page.keyboard.press("2")
        expect(bar.get_by_role("button")).to_have_count(0)
        assert "already been answered: auto" in refusal("answer", **first, answer="manual")
        assert game.play(7)["action"].startswith("auto")

        second = game.play_until_asked()
        expect(bar.get_by_role("button")).to_have_text(["1manual", "2auto"])
        assert "already been answered" in refusal("answer", **first, answer="auto")
        mission = game.play(10)
        expect(bar).to_be_empty()
        assert "no longer open" in refusal("answer", **second, answer="auto")
        served.post("stop")
        assert "not running" in refusal("answer", **second, answer="auto")

        page.goto(f"{served.console.partition('#')[0]}#/missions/{mission['id']}")
        expect(page.locator("#happenings")).to_contain_text("The operator answered auto.")
        expect(page.locator("#happenings")).to_contain_text("expired unanswered")
        expect(page.locator("#belief-chart .question")).to_have_text(["? ✓", "?"])
        decisions = served.get("decisions")

        assert "name the participant" in refusal("start", policy="personal", carry_over=True)
        assert "Only personal" in refusal("start", participant="P07", carry_over=True)

    replayed = replay(mission["recording"], demo_bundle().bundle)
    assert replayed["belief"].tolist() == [each["belief"] for each in decisions]
    assert replayed["action"].tolist() == [each["action"] for each in decisions]
    asked = replayed.dropna(subset="question")["window"].tolist()
    assert asked == [first["window"], second["window"]]
