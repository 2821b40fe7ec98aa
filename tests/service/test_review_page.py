"""The review page in Chromium, against the running service."""

import re
import shutil
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.service.caller import CHEAP, eventually
from tests.publish.staging import described
from tests.service.publishing import CAPTIONS, MARKUP, write_match

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
PATIENCE_MS = 180_000
# Chromium may look up no name but loopback's, and does nothing in the background.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return write_match(tmp_path_factory.mktemp("match") / f"{MARKUP}.mkv")


@contextmanager
def opened(browser, service, device):
    """A page that must raise no script error, break no rule of its policy and open no dialog."""
    faults = []
    with browser.new_context(**device) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        )
        page.goto(service.url)
        yield page
        expect(page.locator("#toast")).to_have_text("", timeout=1)
    assert not faults


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Sign in").click()


def playhead_s(page):
    return page.locator(".screen video").evaluate("video => video.currentTime")


def verdicts(tenant, job_id):
    rows = tenant.ok("GET", f"/jobs/{job_id}/feedback")["data"]
    return [(row["highlight"], row["verdict"], row["start_s"], row["end_s"]) for row in rows]


def test_the_page_is_locked_down(service):
    response = httpx.get(f"{service.url}/review/", trust_env=False)
    policy = response.headers["Content-Security-Policy"]

    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
    assert "//" not in response.text
    assert httpx.get(f"{service.url}/review/..%2Fapp.py", trust_env=False).status_code == 404


def test_from_a_dropped_match_to_a_downloaded_reel_by_keyboard(browser, service, tenant, match):
    def only_loudness(route):
        """The page offers no choice of signals, and the others would take minutes."""
        route.continue_(post_data=route.request.post_data_json | {"options": CHEAP})

    with opened(browser, service, LAPTOP) as page:
        sign_in(page, "wrong ключ")
        expect(page.get_by_text("That key is wrong or revoked.")).to_be_visible()
        sign_in(page, tenant.key)
        expect(page.get_by_text("No matches yet.")).to_be_visible()
        page.route("**/v1/jobs", only_loudness)
        files = [
            [match.name, match.read_bytes().decode("latin-1")],
            ["captions.vtt", CAPTIONS.decode("latin-1")],
        ]
        dropped = page.evaluate_handle(
            """files => {
                const transfer = new DataTransfer();
                const bytes = text => Uint8Array.from(text, character => character.charCodeAt(0));
                for (const [name, text] of files) transfer.items.add(new File([bytes(text)], name));
                return transfer;
            }""",
            files,
        )
        page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
        page.get_by_role("link", name=match.name).click()

        cards, job_id = page.locator(".card"), tenant.ok("GET", "/jobs")["data"][0]["id"]
        first, second = tenant.result(job_id)["highlights"]
        expect(cards.first).to_contain_text(f"Müller shoots and scores {MARKUP}")
        expect(cards.locator("img").last).to_have_js_property("naturalWidth", 128)
        expect(page.locator(".screen video")).to_have_js_property("readyState", 4)
        page.keyboard.press("p")
        eventually(lambda: playhead_s(page) > first["start_s"] + 0.3)
        page.keyboard.press("Space")
        expect(page.locator(".screen video")).to_have_js_property("paused", True)

        for key in [
            "r",
            "j",
            "a",
            "ArrowRight",
            "i",
            "ArrowRight",
            "ArrowRight",
            "o",
            "k",
            *["ArrowRight"] * 9,
            "n",
        ]:
            page.keyboard.press(key)
        expect(cards).to_have_count(3)
        rejected, added, trimmed = verdicts(tenant, job_id)
        assert rejected == (1, "rejected", first["start_s"], first["end_s"])
        assert added[0] is None and added[2] < first["start_s"] + 45 < added[3]
        assert trimmed == (
            2,
            "accepted",
            pytest.approx(second["start_s"] + 5),
            pytest.approx(second["start_s"] + 15),
        )

        page.keyboard.press("/")
        page.keyboard.type("MULLER")
        expect(page.locator(".lines li:visible mark")).to_have_text(["Müller"])
        page.keyboard.press("Enter")
        eventually(lambda: 22 <= playhead_s(page) < 40)

        page.keyboard.press("b")
        expect(page.locator(".render")).to_contain_text("0:25 · 2 cuts")
        expect(page.locator(".render video")).to_have_js_property("readyState", 4)
        with page.expect_download() as download:
            page.keyboard.press("d")
        assert float(described(download.value.path())["format"]["duration"]) == pytest.approx(25, abs=0.1)


def test_the_list_follows_a_job_as_it_goes(browser, idle_service, idle_tenant, match):
    job_id = idle_tenant.submit(match)
    with opened(browser, idle_service, LAPTOP) as page:
        sign_in(page, idle_tenant.key)
        expect(page.locator(".state")).to_have_text("Queued")
        # No worker runs here, so that the job stays as it is set.
        going = "UPDATE jobs SET state = 'processing', stage = 'whisper', percent = 40 WHERE id = :id"
        idle_service.sql(going, id=job_id)
        expect(page.locator(".state")).to_have_text("Transcribing 40%")
        expect(page.locator(".job progress")).to_have_js_property("value", 40)
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".state")).to_have_text("Canceled")


def test_reviewing_by_touch_and_mouse_on_a_phone(browser, service, tenant, match):
    job_id = tenant.wait(tenant.submit(match))["id"]
    with opened(browser, service, PHONE) as page:
        sign_in(page, tenant.key)
        page.get_by_role("link", name=match.name).tap()
        second = page.locator(".card").last
        second.get_by_role("button", name="Reject").tap()
        expect(second).to_have_class(re.compile("rejected"))
        second.get_by_role("button", name="Accept").tap()
        expect(second.get_by_role("button", name="Accepted")).to_be_visible()
        (before,) = verdicts(tenant, job_id)

        handles = page.locator(".handles")
        handles.evaluate("handles => handles.scrollIntoView({ block: 'end' })")
        box, start = (
            handles.bounding_box(),
            float(handles.evaluate("node => node.style.getPropertyValue('--from')")),
        )
        page.mouse.move(left := box["x"] + 7 + start * (box["width"] - 14), middle := box["y"] + 15)
        page.mouse.down()
        page.mouse.move(left + 30, middle, steps=3)
        page.mouse.up()
        eventually(lambda: verdicts(tenant, job_id)[0][2] > before[2] + 2)

        page.reload()
        expect(page.get_by_text("2 highlights · 1 reviewed")).to_be_visible()
        page.get_by_role("tab", name="Publish").tap()
        page.get_by_role("button", name="Export").tap()
        with page.expect_download() as download:
            page.get_by_role("button", name="highlights.xml").tap()
        assert "<xmeml" in download.value.path().read_text()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
