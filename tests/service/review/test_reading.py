"""What a match's page shows: cards, the timeline and the transcript, on a laptop and a phone."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.service.review.editor import LANDSCAPE, PHONE, button, drag_start, press
from tests.service.staged_matches import staged_analysis

LONG_NAME = "2026-11-04 UEFA Champions League Arsenal 3 - 3 Anderlecht, 2nd half.srt"


def whole_match(**first_highlight):
    return staged_analysis(5400, [25, *range(200, 5300, 130)], **first_highlight)


def test_the_page_is_locked_down(idle_service):
    response = httpx.get(f"{idle_service.url}/review/", trust_env=False)
    policy = response.headers["Content-Security-Policy"]

    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
    assert "//" not in response.text.replace('placeholder="https://example.com/live.m3u8"', "")
    assert httpx.get(f"{idle_service.url}/review/..%2Fapp.py", trust_env=False).status_code == 404


def test_cards_say_what_happened_and_why_and_the_curve_agrees(editor):
    facts = {"players": ["Sánchez", "Özil"], "team": "Arsenal", "clock": "28:02", "scoreline": (2, 0)}
    page = editor.open_match(staged_analysis(title="Sánchez 29'", reason="The score changes", **facts))
    first, second, _ = page.locator(".card").all()

    for text in ("Sánchez 29'", "Goal", "The score changes", "Sánchez, Özil · Arsenal · Clock 28:02 · 2"):
        expect(first).to_contain_text(text)
    expect(second).to_contain_text("The crowd cheers, and the commentator calls it")
    expect(second.locator(".score")).to_have_text("29%")
    peak_height = page.locator("polygon").first.evaluate("curve => curve.points[1 + 60].y")
    assert (1 - peak_height) / 0.92 == pytest.approx(0.29, abs=0.01)


def test_search_crosses_lines_and_ignores_spelling(editor):
    page = editor.open_match()
    for typed, marked in {
        "MULLER": ["Müller"],
        "it's in": ["it’s in"],  # noqa: RUF001
        "shell shock": ["shell-shock"],
        "keeper is furious": ["keeper", "is furious"],
        "odegaard": ["Ødegaard"],
    }.items():
        press(page, "/ Control+a")
        page.keyboard.type(typed)
        expect(page.locator(".lines li:visible mark")).to_have_text(marked)
        press(page, "Enter")
    expect(page.locator(".transport .time")).to_have_text("0:30 / 2:00")


def test_a_whole_match_zooms_and_its_transcript_follows(editor):
    page = editor.open_match(whole_match())
    press(page, "j " * 20 + "+ + + +")
    bar = page.locator(".marks .selected")
    expect(bar).to_be_in_viewport(ratio=1)
    assert bar.bounding_box()["width"] > 30
    press(page, "j " * 10)
    expect(bar).to_be_in_viewport(ratio=1)
    expect(page.locator(".card.selected")).to_be_in_viewport(ratio=0.9)

    page.get_by_role("tab", name="Transcript").click()
    expect(page.locator(".spoken")).to_be_in_viewport()
    press(page, "- - - -")
    page.locator(".ruler").click(position={"x": 100, "y": 5})
    expect(page.locator(".spoken")).to_contain_text(re.compile(r"^1\d:"))
    expect(page.locator(".spoken")).to_be_in_viewport()


@pytest.mark.parametrize("device", [PHONE, LANDSCAPE], ids=["upright", "landscape"])
def test_a_phone_has_room_for_the_work(editor, device):
    page = editor.open_match(whole_match(), device, filename=LONG_NAME)
    first = page.locator(".card").first

    expect(first).to_be_in_viewport(ratio=1)
    expect(page.locator("#crumb").get_by_text("2nd half")).to_be_in_viewport(ratio=0.99)
    assert page.locator("#highlights").bounding_box()["height"] > 230
    button(first, "Accept").tap()
    drag_start(page, 20)
    button(page, "Name").tap()
    page.get_by_label("Title", exact=True).tap()
    press(page, "End ! Enter")
    ((_, verdict, start_s, title),) = editor.stored(page, "verdict", "start_s", "title")
    assert (verdict, title) == ("accepted", "Goal!") and start_s > 17

    page.get_by_role("tab", name="Publish").tap()
    button(page, "Export").tap()
    expect(page.locator(".render", has_text="Queued")).to_be_in_viewport(ratio=0.95)
    page.get_by_role("link", name="All matches").tap()
    name = page.get_by_role("link", name=LONG_NAME)
    assert name.evaluate("name => name.scrollWidth <= name.clientWidth")
    assert page.locator("main").evaluate("main => main.scrollWidth") == device["viewport"]["width"]
