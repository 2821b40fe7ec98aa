"""No edit is lost, or lands on the wrong highlight: with keys, clicks, outages, reloads and two tabs."""

import re

import pytest
from playwright.sync_api import expect

from tests.service.review.editor import (
    API,
    button,
    drag_start,
    intercepted,
    losing_first_answer,
    press,
    retype,
    sign_in,
)
from tests.service.staged_matches import staged_analysis

NAME = "VAR check 2-1 Özil"


def test_names_are_kept_as_typed_and_belong_to_their_highlight(editor):
    page = editor.open_match(staged_analysis(title="Sánchez 29' (2-0)"))
    first, second, _ = page.locator(".card").all()

    retype(page, "Title", "Never mind")
    press(page, "Escape")
    expect(page.get_by_label("Title", exact=True)).to_have_value("Sánchez 29' (2-0)")
    retype(page, "Title", "The second")
    button(second, "Accept").click()
    retype(page, "Event", NAME)
    button(second, "Reject").click()
    expect(second.locator("h2")).to_have_text(NAME)
    assert editor.stored(page, "verdict", "event", "title") == [
        (1, None, "goal", "The second"),
        (2, "rejected", "var_check_2_1_özil", None),
    ]

    retype(page, "Title", "Cut short by a reload")
    page.reload()
    expect(second.locator("h2")).to_have_text("Cut short by a reload")
    expect(page.get_by_label("Event", exact=True)).to_have_value(NAME)
    press(page, "z z z z z")
    expect(first.locator("h2")).to_have_text("Sánchez 29' (2-0)")
    assert editor.stored(page) == []


def test_keys_after_clicks_go_to_the_player_and_a_verdict_leaves_the_trim(editor):
    page = editor.open_match()
    first = page.locator(".card").first
    drag_start(page, 60)
    ((_, start_s),) = editor.stored(page, "start_s")
    assert start_s == pytest.approx(19, abs=1.5)

    press(page, "ArrowRight")
    button(first, "Reject").dblclick()
    press(page, "Space")
    button(page, "Add highlight").dblclick()
    press(page, "Space Enter r")
    assert editor.stored(page, "verdict", "start_s") == [(1, "rejected", start_s)]
    button(first, "Accept").click()
    button(first, "Accepted").click()
    assert editor.stored(page, "verdict", "start_s") == [(1, None, start_s)]

    # The keyboard alone: the button keeps the focus through its own update.
    button(first, "Accept").focus()
    press(page, "Space")
    expect(button(first, "Accepted")).to_be_focused()
    page.get_by_label("End of the highlight").focus()
    press(page, "ArrowLeft ArrowLeft")
    assert editor.stored(page, "verdict", "end_s") == [(1, "accepted", 34.8)]
    press(page, "u")
    assert editor.stored(page) == []


def test_an_edge_cannot_cross_the_other(editor):
    page = editor.open_match()
    press(page, "ArrowRight " * 5 + "i")
    expect(page.locator("#toasts")).to_contain_text("cannot start at 0:40")
    press(page, "j a")
    assert editor.stored(page, "start_s", "end_s") == [(2, 50, 70)]


def test_edits_outlast_an_outage_and_the_tab(editor):
    page = editor.open_match()
    with intercepted(page):
        press(page, "r j j ArrowLeft n ArrowLeft o")
        expect(page.locator(".card")).to_have_count(4)
        expect(page.locator("#saving")).to_have_text("3 edits waiting")
        expect(page.locator("#trouble")).to_contain_text("The service does not answer")
    expect(page.locator("#trouble")).to_be_hidden()
    assert editor.stored(page, "verdict", "end_s") == [(1, "rejected", 35), (None, "accepted", 78)]

    page.route(API, lambda route: route.fulfill(status=503))
    press(page, "r k a")
    expect(page.locator("#saving")).to_have_text("2 edits waiting")
    page.close()
    assert editor.stored(editor.open_match(), "verdict") == [(1, "rejected"), (2, "accepted")]


def test_an_order_waits_for_a_slow_edit(editor):
    page, held = editor.open_match(), []
    page.route("**/highlights/1", lambda route: held.append(route))
    press(page, "r")
    page.get_by_role("tab", name="Publish").click()
    for _ in range(2):
        button(page, "Export").click()
    expect(page.locator("#saving")).to_have_text("Saving…")
    expect(page.locator(".render")).to_contain_text(["Ordering…"])
    held[0].continue_()
    expect(page.locator(".render")).to_contain_text(["Queued"])
    ((order,),) = editor.service.sql('SELECT "order" FROM renders WHERE job_id = :id', id=editor.job_id)
    assert [verdict["verdict"] for verdict in order["verdicts"]] == ["rejected"]


def test_an_edit_whose_answer_is_lost_counts_once(editor):
    page = editor.open_match()
    with intercepted(page, handler=losing_first_answer("POST")):
        press(page, "n o")
        assert editor.stored(page, "start_s", "end_s") == [(None, 5, 15)]


def test_a_refused_edit_is_shown_and_holds_up_no_other(editor):
    page = editor.open_match()
    refusal = {"status": 422, "json": {"detail": "that will not do"}}
    with intercepted(page, "**/highlights/1", lambda route: route.fulfill(**refusal)):
        press(page, "r j a")
        expect(page.locator("#refused")).to_contain_text("the verdict of “Goal” at 0:15. That will not do.")
        expect(page.locator("#saving")).to_have_text("Not saved")
        page.reload()
        expect(page.locator(".card.accepted")).to_have_count(1)
        expect(page.locator(".card.rejected")).to_have_count(0)
    button(page.locator("#refused"), "Try again").click()
    assert editor.stored(page, "verdict") == [(1, "rejected"), (2, "accepted")]


def test_a_stale_tab_erases_nothing_and_catches_up(editor):
    first, second = editor.open_match(), editor.open_match()
    with intercepted(second, "**/feedback"):
        press(first, "ArrowRight i")
        retype(first, "Event", NAME)
        press(first, "Enter a")
        editor.stored(first)
        button(second.locator(".card").first, "Reject").click()
        assert editor.stored(second, "verdict", "start_s", "event_name") == [(1, "rejected", 20, NAME)]

    expect(first.locator(".card").first).to_have_class(re.compile("rejected"))
    press(first, "Control+z")
    expect(first.locator("#toasts")).to_contain_text("has been changed since")
    assert editor.stored(first, "verdict") == [(1, "rejected")]


def test_a_revoked_key_is_explained_and_costs_no_edit(editor):
    page = editor.open_match()
    with intercepted(page, "**/highlights/1", lambda route: route.fulfill(status=401)):
        press(page, "r")
        expect(page.get_by_text("Your key no longer works")).to_be_visible()
    sign_in(page, "wrong ключ")
    expect(page.get_by_text("That key is wrong or revoked.")).to_be_visible()
    sign_in(page, editor.tenant.key)
    assert editor.stored(page, "verdict") == [(1, "rejected")]
