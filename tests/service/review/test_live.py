"""The page of a running stream. No worker follows it: the test stores and announces."""

import pytest
from playwright.sync_api import expect

from benchmarks.service.caller import eventually
from matchreel.results import Highlight
from matchreel.streaming.segments import Arrival
from matchreel.streaming.tracking import Change
from matchreel_store import streams
from matchreel_store.database import transaction
from matchreel_store.objects import objects
from matchreel_store.tables.streams import Stream, StreamSegment
from matchreel_workers.stored_stream import recorder_of
from tests.live.staging import plays_for_s, roars_in
from tests.service.publishing import MARKUP


def receive(stream_id, recording, scratch):
    """All of it, as one segment."""
    with transaction() as session:
        stream = session.get_one(Stream, stream_id)
        segment = recorder_of(stream).add(Arrival((recording.read_bytes(),)), scratch)
        session.add(StreamSegment(stream_id=stream_id, number=segment.place, segment=segment.model_dump()))
        stream.job.state, stream.job.stage, stream.received_until_s = "processing", "live", segment.end_s


def announce(stream_id, kind, clip=None, **fields):
    highlight = Highlight(**{"id": "h1", "start_s": 10, "end_s": 30, "peak_s": 22, "score": 0.7} | fields)
    with transaction() as session:
        stream = session.get_one(Stream, stream_id)
        if key := clip and f"{stream.prefix}clips/{highlight.id}.mp4":
            objects().put_file(key, clip)
        change = Change(type=f"highlight.{kind}", heard_until_s=120, highlight=highlight, clip=key)
        streams.add_change(session, stream, change)


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def test_an_editor_follows_a_stream_and_works_on_its_cards(publisher, sample, match, receiver, tmp_path):
    page = publisher.open()
    page.get_by_text("Or follow a live stream").click()
    page.get_by_label("HLS, SRT or RTMP address").fill(f"{receiver.url}/cup.m3u8")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    (stream,) = publisher.tenant.ok("GET", "/streams")["data"]

    def edits():
        return publisher.tenant.ok("GET", f"/streams/{stream['id']}/highlights")["data"][0]["edit"]

    receive(stream["id"], match, tmp_path)
    announce(stream["id"], "found", sample, title=MARKUP)
    card = page.locator(".live-card").first
    expect(card.get_by_role("heading")).to_have_text(MARKUP)
    assert downloaded(page, card.get_by_role("button", name="Download")).read_bytes() == sample.read_bytes()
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
    trimmed = downloaded(page, card.get_by_role("button", name="Download"))
    assert plays_for_s(trimmed) == pytest.approx(21.5, abs=0.2)
    assert roars_in(trimmed) == [pytest.approx(10, abs=1)]  # It swells from 22.5 s.

    page.get_by_label("Seconds").fill("30")
    page.get_by_role("button", name="Catch-up reel").click()
    expect(page.get_by_label("Catch-up reel")).not_to_have_js_property("readyState", 0)
    reel = downloaded(page, page.get_by_role("button", name="Download the reel"))
    assert roars_in(reel) == [pytest.approx(10, abs=1)]  # Not the retracted one's.

    page.get_by_role("link", name="All matches").click()
    page.get_by_role("link", name="cup.ts").click()
    page.get_by_role("button", name="End the stream").click()
    page.get_by_role("button", name="End it").click()
    expect(page.get_by_text("Ending…")).to_be_visible()
    publisher.tenant.ok("DELETE", f"/jobs/{stream['job_id']}")
    expect(page.get_by_text("This stream has been deleted.")).to_be_visible()
