"""The page of a running stream. No worker follows it: the test announces its changes."""

from playwright.sync_api import expect

from benchmarks.service.caller import eventually
from matchreel.results import Highlight
from matchreel.streaming.tracking import Change
from matchreel_store import streams
from matchreel_store.database import transaction
from matchreel_store.objects import objects
from matchreel_store.tables.streams import Stream
from tests.service.publishing import MARKUP


def announce(stream_id, kind, clip=None, **fields):
    highlight = Highlight(**{"id": "h1", "start_s": 10, "end_s": 30, "peak_s": 22, "score": 0.7} | fields)
    with transaction() as session:
        stream = session.get_one(Stream, stream_id)
        stream.job.state, stream.job.stage, stream.received_until_s = "processing", "live", 200
        if key := clip and f"{stream.prefix}clips/{highlight.id}.mp4":
            objects().put_file(key, clip)
        change = Change(type=f"highlight.{kind}", heard_until_s=200, highlight=highlight, clip=key)
        streams.add_change(session, stream, change)


def test_an_editor_follows_a_stream_and_works_on_its_cards(editor, sample, receiver):
    page = editor.open()
    page.get_by_text("Or follow a live stream").click()
    page.get_by_label("HLS, SRT or RTMP address").fill(f"{receiver.url}/cup.m3u8")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    (stream,) = editor.tenant.ok("GET", "/streams")["data"]

    def edits():
        return editor.tenant.ok("GET", f"/streams/{stream['id']}/highlights")["data"][0]["edit"]

    announce(stream["id"], "found", sample, title=MARKUP)
    card = page.locator(".live-card").first
    expect(card.get_by_role("heading")).to_have_text(MARKUP)
    with page.expect_download():
        card.get_by_role("button", name="Download").click()
    card.get_by_label("End").fill("9:00")
    page.keyboard.press("Tab")
    expect(card.get_by_role("alert")).to_contain_text("past what has arrived")
    expect(card.get_by_label("End")).to_have_value("0:30.0")

    page.route("**/highlights/h1", lambda route: route.abort(), times=1)
    card.get_by_role("button", name="Accept").click()
    card.get_by_label("Start").fill("0:1")
    announce(stream["id"], "final", sample, title="Goal at 0:22", start_s=8, end_s=34)
    announce(stream["id"], "retracted", id="h2", start_s=90, peak_s=100, end_s=110)
    expect(page.locator(".live-card .state")).to_have_text(["Final", "Retracted"])
    page.keyboard.type("2.5\n")
    eventually(lambda: edits() == {"verdict": "accepted", "start_s": 12.5, "end_s": 34})
    expect(card.get_by_role("button", name="Accept")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="All matches").click()
    page.get_by_role("link", name="cup.ts").click()
    page.get_by_role("button", name="End the stream").click()
    page.get_by_role("button", name="End it").click()
    expect(page.get_by_text("Ending…")).to_be_visible()
    editor.tenant.ok("DELETE", f"/jobs/{stream['job_id']}")
    expect(page.get_by_text("This stream has been deleted.")).to_be_visible()
