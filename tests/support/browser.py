"""Chromium, driven by Playwright, which scripts/test installs."""

import os
import shutil
import sys
from contextlib import contextmanager

from driver import PATIENCE

SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True},
}


def available():
    return "PLAYWRIGHT" in os.environ and shutil.which("chromium") is not None


def api():
    sys.path.append(f"{os.environ['PLAYWRIGHT']}/packages")
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE * 1000)
    return sync_api


def expect(subject):
    return api().expect(subject)


@contextmanager
def launched():
    with api().sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@contextmanager
def tab(browser, size="desktop", **options):
    """Fails if the page has thrown, broken its own policy or asked another server for anything."""
    context = browser.new_context(**SIZES[size], **options)
    context.set_default_timeout(PATIENCE * 1000)
    page, faults = context.new_page(), []

    def hear(message):
        # Chromium itself reports each request or connection that is refused.
        refused = ("Failed to load resource", "WebSocket connection to")
        if message.type == "error" and not message.text.startswith(refused):
            faults.append(message.text)

    def see(request):
        if not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", hear)
    page.on("request", see)
    yield page
    context.close()
    assert faults == [], faults
