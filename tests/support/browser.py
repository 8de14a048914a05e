"""The machine's own Chromium, driven by Playwright."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

MISSING = "The web app is tried in Chromium: install it, so that `chromium` is on the PATH."
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        closing(
            playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
        ) as browser,
    ):
        yield browser
