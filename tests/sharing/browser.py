"""A page opened from its file, in a real browser without a network."""

import contextlib
import importlib.util
import shutil

import pytest

_NAMES = "chromium-headless-shell", "chromium", "chromium-browser"  # The first needs half the CPU.
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)
needs_chromium = pytest.mark.skipif(
    not (CHROMIUM and importlib.util.find_spec("playwright")), reason="needs Chromium"
)
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True}
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


@contextlib.contextmanager
def visit(browser, path, **device):
    """The page, once it is ready. It must raise no error and ask for no other file."""
    with browser.new_context(offline=True, **device or DESKTOP) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda it: it.is_navigation_request() or faults.append(it.url))
        page.goto(path.as_uri())
        wait_until_ready(page)
        yield page
        assert not faults


def wait_until_ready(page):
    page.evaluate("started.then((stage) => { window.stage = stage })")
    assert "stopped" not in (card := page.inner_text("#card")), card


def wait_for(page, mode):
    page.wait_for_selector(f"body[data-mode={mode}]", state="attached")
