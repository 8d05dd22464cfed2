"""Real Chromium, through Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connections
from playwright.sync_api import sync_playwright

# The first is Chromium without its windows, which takes less of the CPU.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
# Chromium draws its own toolbar with web pages, and keeps a spare process. No test uses either.
UNUSED_FEATURES = """
    InitialWebUI PreloadTopChromeWebUI WebUIOmniboxAimPopup WebUIOmniboxFullPopup WebUIOmniboxPopup
    WebUIReloadButton SpareRendererForSitePerProcess
"""
# With these, each page that a tab goes to is given a new frame, which is slow to set up.
NEW_FRAMES = "ProactivelySwapBrowsingInstance RenderDocument"
# Chromium reads only the last such list, so ours must repeat the one that Playwright gives it.
PLAYWRIGHT_DISABLES = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay
    MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView TcpPortRandomizationWin ThirdPartyStoragePartitioning
"""
FLAGS = [
    "--disable-features="
    + ",".join(f"{UNUSED_FEATURES} {NEW_FRAMES} {PLAYWRIGHT_DISABLES}".split()),
    # Draw directly, and not through an imitation of a graphics card.
    "--disable-gpu",
    "--disable-gpu-rasterization",
    "--disable-software-rasterizer",
    # No page lives long enough to repay optimising its scripts.
    "--js-flags=--max-opt=1",
]


def find_chromium():
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


@pytest.fixture(scope="module")
def browser(django_db_blocker):
    with running_chromium(django_db_blocker) as launched:
        yield launched


@contextmanager
def running_chromium(django_db_blocker):
    """No test may call `asyncio.run` while this is open.

    Playwright's sync API keeps an event loop running in this thread until it is closed. Django
    would refuse to query from under it, though nothing else is scheduled on that loop.
    """
    if not (chromium := find_chromium()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        with playwright.chromium.launch(executable_path=chromium, args=FLAGS) as launched:
            yield launched
        # Under an event loop Django opens separate connections, which nothing else would close.
        with django_db_blocker.unblock():
            connections.close_all()


def assert_accessible(page):
    found = Axe().run(page)
    assert found.violations_count == 0, f"{page.url}\n{found.generate_report()}"
