"""The participant's page in Chromium, between a real daemon and a game with a simulated player."""

import httpx

from tests.processes import serving, started, wait_until


def command(served, verb, **more):
    expect = served.get("study")["session"]["expect"]
    return served.post("study/command", expect=expect, verb=verb, **more)["session"]


def step_of(served):
    return served.get("study")["session"]["step"]["id"]


def test_from_the_welcome_to_a_form_whose_answer_outlives_the_daemon(tmp_path, page):
    def shows(screen):
        page.wait_for_selector(f"body[data-screen={screen}]")

    with serving(tmp_path) as served:
        address = served.http.base_url
        game = started("game", "--simulated", "--speed=8", "--fast-rest", "--link", served.link)
        assert "No game is on the link." in str(served.get("sensors")["checks"])
        with game:
            served.post("study", template="thesis", bundle="demo", pilot=True)
            served.post("study/participants", code="P01", language="fr")
            url = str(address.join(served.get("study/participant-page")["url"]))
            page.goto(url)
            page.wait_for_selector("#title:text-is('Bienvenue')")
            wait_until(lambda: served.get("sensors")["ok"])
            for verb in ("next", "next", "next", "start"):
                command(served, verb)
            wait_until(lambda: served.get("study")["session"]["stage"] == "review")
            command(served, "next")

            page.click("#help")  # It is offered once the game has said where its page is.
            frame = page.frame_locator("#game")
            frame.locator("text=Éteindre les feux").wait_for()
            mission = command(served, "start")["attempt"]["id"]
            frame.locator("#mission").wait_for()
            wait_until(lambda: frame.locator("body").evaluate("document.hasFocus()"))
            assert page.locator("#game").bounding_box() == {"x": 0, "y": 0, **page.viewport_size}
            wait_until(lambda: served.get(f"missions/{mission}/review")["windows"])
            check = served.get("sensors")
            assert check["heart"]["beats"]
            assert check["streams"][0]["samples"] >= 30_000
            command(served, "abort", reason="Enough.")

        [first, *_] = served.get(f"missions/{mission}/review")["windows"]
        assert (first["action"], first["belief"]) == (None, None)
        for path in ("health", f"missions/{mission}/drivers"):
            assert served.http.get(f"/api/{path}").status_code == 409
        served.post("study/unblind", reason="To look.")
        assert served.get(f"missions/{mission}/review")["windows"][0]["action"] == "auto-on"
        assert served.get("health")[0]["policies"][0]["shares"] == {"auto-on": 1}
        [explained] = served.get(f"missions/{mission}/drivers", window=0)
        sizes = [abs(driver["contribution"]) for driver in explained["drivers"]]
        assert sizes[0] == max(sizes) > 0

        with httpx.Client(base_url=address, trust_env=False) as stranger:
            report = stranger.get(served.post("reports", bundle="thesis")["url"])
            assert report.headers["content-security-policy"].startswith("sandbox;")
            assert stranger.get("/reports/demo").status_code == 404
            for path in ("/", "/participant/"):
                assert "ancestors 'none'" in stranger.get(path).headers["content-security-policy"]

        while step_of(served) != "kss-before":
            command(served, "skip", reason="Not needed.")
        page.check("input[value='7']")
        page.reload()
        assert page.is_checked("input[value='7']")
        served.process.kill()

    page.click("[type=submit]")
    page.wait_for_selector("#notice:has-text('Reconnexion')")
    with serving(tmp_path, f"--port={address.port}") as served:
        shows("instructions")
        [answers] = served.get("study/participants/P01")["answers"]
        assert answers["ratings"] == {"sleepiness": 7}
    assert page.evaluate("sessionStorage.length") == 0
