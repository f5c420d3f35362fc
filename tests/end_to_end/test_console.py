from playwright.sync_api import expect

from tests.processes import serving, started

expect.set_options(timeout=60_000)


def test_an_operator_runs_a_mission_from_the_console(page, tmp_path):
    page.on("dialog", lambda dialog: dialog.accept())
    with serving(tmp_path, "--bundle=demo") as served:
        page.goto(served.console.partition("#")[0])
        expect(page.locator("#alerts")).to_contain_text("with its token")
        page.goto(served.console)
        page.select_option("#policy", "pomdp-0.98")
        page.click("#start")
        expect(page.locator("#refusal")).to_contain_text("no heart stream")

        with started("game", "--headless", "--link", served.link, "--speed=5", "--fast-rest"):
            expect(page.locator("#streams")).not_to_contain_text("not found")
            expect(page.locator("#simulated")).to_contain_text("Simulated streams")
            page.fill("#participant", "P07")
            page.click("#take-baseline")
            expect(page.locator("#baseline")).to_contain_text("bpm")
            page.click("#start")
            expect(page.locator("#chart circle").first).to_be_visible()

            page.get_by_role("button", name="auto-off").click()
            expect(page.locator("#action-title")).to_contain_text("held by the operator")
            expect(page.locator("#decisions")).to_contain_text("override")
            page.reload()
            page.click("#release")
            expect(page.locator("#action-title")).to_have_text("Action")
            page.click("#stop")
            expect(page.locator("#caption")).to_contain_text("P07 · pomdp-0.98 · ended: stopped")

        decisions = served.get("decisions")
        expect(page.locator("#chart circle")).to_have_count(len(decisions))
        expect(page.locator("#belief")).to_have_text(f"{decisions[-1]['belief']:.2f}")
        expect(page.locator("#score")).to_have_text(f"{decisions[-1]['score']:g}")
    expect(page.locator("#phase")).to_have_text("Not connected")
