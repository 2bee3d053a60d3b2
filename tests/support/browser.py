"""Headless Chromium, kept off the network."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.services import require

_FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_FLAGS += ["--disable-component-update", "--disable-sync", "--no-proxy-server"]


@contextmanager
def browser_page(**options):
    """The page has `complaints`, from its console, and `fetched`, every address that it asked for."""
    chromium = require("chromium", "install Debian's package chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=_FLAGS) as browser:
        page = browser.new_page(**options)
        page.set_default_timeout(90_000)
        page.complaints, page.fetched = [], []
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("request", lambda request: page.fetched.append(request.url))
        yield page
