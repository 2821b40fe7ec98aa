"""Playing and publishing, with real workers and S3."""

import pytest
from playwright.sync_api import expect

from benchmarks.service.caller import CHEAP
from tests.publish.staging import described
from tests.service.publishing import CAPTIONS, MARKUP
from tests.service.review.editor import button, intercepted, press, retype
from tests.service.staged_matches import staged_job
from tests.service.test_roundups import logo

MEDIA = "**/*response-content-disposition*"


def test_from_a_dropped_match_to_a_downloaded_reel(publisher, match):
    def only_loudness(route):
        """The page offers no choice of signals, and the others would take minutes."""
        route.continue_(post_data=route.request.post_data_json | {"options": CHEAP})

    page = publisher.open()
    page.route("**/v1/jobs", only_loudness)
    files = [[match.name, match.read_bytes().decode("latin-1")], ["captions.vtt", CAPTIONS.decode("latin-1")]]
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

    cards, video = page.locator(".card"), page.locator(".screen video")
    expect(cards.first).to_contain_text(f"Müller shoots and scores {MARKUP}")
    expect(cards.locator("img").last).to_have_js_property("naturalWidth", 128)
    expect(video).to_have_js_property("readyState", 4)
    cards.first.locator(".poster").click()
    expect(video).to_have_js_property("paused", False)
    press(page, "Space")
    expect(video).to_have_js_property("paused", True)

    press(page, "r j ArrowRight i ArrowRight ArrowRight o b b")
    expect(page.locator(".render")).to_contain_text("0:10 · 1 cut")
    expect(page.locator(".render video")).to_have_js_property("readyState", 4)
    with page.expect_download() as download:
        press(page, "d")
    assert float(described(download.value.path())["format"]["duration"]) == pytest.approx(10, abs=0.1)


def test_players_come_back_after_an_outage(publisher, match):
    publisher.open_match(content=match.read_bytes(), filename="match.mkv").close()
    page = publisher.open()
    video = page.locator(".screen video")
    with intercepted(page, MEDIA):
        page.get_by_role("link", name="match.mkv").click()
        expect(page.locator(".notice")).to_contain_text("cannot be reached")
        press(page, "j p")
    expect(video).to_have_js_property("paused", False)
    assert 50 <= video.evaluate("video => video.currentTime") < 70
    expect(page.locator(".card img").last).to_be_visible()

    with intercepted(page, MEDIA, lambda route: route.fulfill(status=403)):
        press(page, "Space r k r b")
        expect(page.locator(".render")).to_contain_text("cannot be reached")
    expect(page.locator(".render video")).to_have_js_property("readyState", 4)


def test_reels_are_told_apart_exported_and_deleted_one_at_a_time(publisher, match):
    page = publisher.open_match(content=match.read_bytes(), filename="match.mkv")
    rows = page.locator(".render")
    retype(page, "Title", "Özil's opener")
    press(page, "Enter j r j r")
    page.get_by_role("tab", name="Publish").click()
    button(page, "Build reel").dblclick()
    press(page, "Space")
    expect(rows.locator(".primary")).to_have_count(1)
    press(page, "k k ArrowRight i b")
    expect(rows.locator(".primary")).to_have_count(2)
    expect(rows.get_by_text("Older than your edits").last).to_be_visible()
    expect(rows.get_by_text("Older than your edits").first).to_be_hidden()

    def downloaded(row):
        with page.expect_download() as download:
            row.get_by_role("button", name="Download").click()
        return download.value

    assert len({downloaded(row).suggested_filename for row in rows.all()}) == 2
    rows.first.get_by_label("Format for this reel").select_option("vtt")
    button(rows.first, "Export this reel").click()
    chapters = downloaded(page.locator(".render", has_text="WebVTT chapters · of Reel")).path().read_text()
    assert "Özil's opener" in chapters and "00:00.000 --> " in chapters
    button(page, "Make clips").click()
    expect(rows.first.locator(".files li")).to_contain_text(["0:20 Özil's opener"])

    with intercepted(page, "**/v1/renders/*", lambda route: route.fulfill(status=409, json={"detail": "no"})):
        button(rows.last, "Delete").click()
        button(page.locator("#question"), "Delete").click()
        expect(page.locator("#toasts")).to_have_text("No.")
    expect(rows).to_have_count(4)
    button(rows.last, "Delete").dblclick()
    button(page.locator("#question"), "Delete").dblclick()
    expect(rows).to_have_count(3)
    renders = publisher.tenant.ok("GET", f"/jobs/{publisher.job_id}/renders")["data"]
    assert [render["kind"] for render in renders].count("reel") == 1


def test_a_caption_is_corrected_and_a_branded_roundup_ordered(editor, tmp_path):
    other = staged_job(editor.service, editor.tenant, filename="other.mp4")
    page = editor.open_match(filename="match.mp4")
    page.get_by_role("tab", name="Transcript").click()
    button(page, "Correct").click()
    retype(page, "What is said", MARKUP)
    press(page, "Enter")
    expect(page.locator(".lines li").first).to_contain_text(MARKUP)
    assert editor.tenant.ok("GET", f"/jobs/{editor.job_id}/transcript")["cues"][0]["text"] == MARKUP

    page.get_by_role("tab", name="Publish").click()
    page.get_by_text("Brand, filters and other matches").click()
    button(page, "New brand").click()
    dialog = page.locator("#new-brand")
    page.keyboard.type("Rovers")
    for content, problem in ((b"<svg/>", "is not a PNG"), (logo(), None)):
        (tmp_path / "logo.png").write_bytes(content)
        dialog.get_by_label("Logo").set_input_files(tmp_path / "logo.png")
        button(dialog, "Save").click()
        if problem:
            expect(dialog).to_contain_text(problem)
    expect(page.locator("select[name=brand] :checked")).to_have_text("Rovers")
    page.get_by_label("other.mp4").click()
    retype(page, "Only players", "Nobody")
    press(page, "Enter")
    expect(page.locator(".render")).to_contain_text("players are not known")
    retype(page, "Only players", " ")
    retype(page, "Only events", "goal")
    button(page, "Build reel").click()
    expect(page.locator(".render", has_text="Queued")).to_contain_text("branded · goal")

    (roundup,), (brand,) = (editor.tenant.ok("GET", path)["data"] for path in ("/roundups", "/brands"))
    assert (roundup["job_ids"], roundup["options"]["brand_id"]) == ([other, editor.job_id], brand["id"])
