import os
import secrets
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from cohelm_service.streams.lsl import SESSION_VARIABLE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Set before any use of LSL, and inherited by every process that a test starts.
os.environ[SESSION_VARIABLE] = f"cohelm-test-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real missions and signals, which the project cannot redistribute."""
    folder = os.environ.get("COHELM_TEST_DATA")
    if not folder:
        pytest.skip("needs real recordings: set COHELM_TEST_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. Playwright keeps an event loop running, so it lasts no longer."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """Any error in its scripts fails the test."""
    opened = browser.new_page(viewport={"width": 1280, "height": 720})
    opened.set_default_timeout(60_000)
    errors = []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    for context in browser.contexts:
        context.close()
    assert not errors


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
