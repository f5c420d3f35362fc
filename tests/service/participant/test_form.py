"""The form renderer in Chromium, with the built-in forms."""

from starlette.routing import Router

from cohelm_models.study.forms import builtin_forms
from cohelm_service.api.participant_page import participant_page
from cohelm_service.api.server import serving

RENDER = """async ([form, options]) => {
    const { renderForm } = await import("./form.js");
    const take = (answers) => {
        if (window.refusal) throw new Error(window.refusal);
        window.sent = answers;
    };
    renderForm(document.body, form, take, options);
}"""
QUESTIONS = "section:not([hidden]) fieldset"


def test_nasa_tlx_by_keyboard_through_a_reload_and_a_refusal(page):
    tlx = builtin_forms()["nasa-tlx"]
    form = tlx.shown_in("fr").model_dump(mode="json") | {"title": "<i>Charge</i>"}

    def show(**options):
        page.goto(f"{url}/participant/form.css")
        page.evaluate(RENDER, [form, options])

    def order():
        return page.locator(".pair input").evaluate_all("all => all.map(i => i.name + i.value)")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with serving(Router([participant_page()]), 0) as url:
        show(key="P01")
        assert page.inner_text("h2") == "<i>Charge</i>"
        assert page.locator(":checked").count() == 0
        page.click("text=Continuer")
        assert page.locator("[data-missing]").count() == 6
        for steps in range(6):
            press("Space", *["ArrowRight"] * steps, "Tab")
        press("Enter", "Tab", "Space")
        first_order = order()

        show(key="P01")
        assert (order(), page.inner_text(".progress")) == (first_order, "Réponses : 1 sur 15")
        press(*["Tab", "Space"] * 15)
        page.evaluate("window.refusal = 'Non.'")
        press("Enter")
        assert page.inner_text(".problem") == "Non."
        page.evaluate("window.refusal = null")
        page.click("[type=submit]")
        sent = page.evaluate("window.sent")
        tlx.check(**sent)
        assert list(sent["ratings"].values()) == [0, 5, 10, 15, 20, 25]

        show(key="P02")
        assert page.locator(":checked").count() == 0
        assert order() != first_order
        show(paper=True)
        assert page.locator(QUESTIONS).count() == 21
        assert order()[:2] == ["mental/physicalmental", "mental/physicalphysical"]
