import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.publishing import MARKUP, write_match
from tests.service.review.editor import PATIENCE_MS, Editor

# Chromium may look up no name but loopback's, and does nothing in the background.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="package")
def match(tmp_path_factory):
    return write_match(tmp_path_factory.mktemp("match") / f"{MARKUP}.mkv")


def _editor(browser, service, configure):
    configure(**service.settings)
    with service.new_tenant() as tenant:
        editor = Editor(browser, service, tenant)
        yield editor
        editor.close()
    assert not editor.faults


@pytest.fixture
def editor(browser, idle_service, configure):
    """On a service with no worker."""
    yield from _editor(browser, idle_service, configure)


@pytest.fixture
def publisher(browser, service, configure):
    """On a service whose workers make previews and reels."""
    yield from _editor(browser, service, configure)
