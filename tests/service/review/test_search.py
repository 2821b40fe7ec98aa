"""Search on the page, and what the page offers to a key with few scopes."""

from playwright.sync_api import expect

from benchmarks.service.caller import eventually
from tests.service.publishing import MARKUP
from tests.service.review.editor import button, intercepted, press, sign_in
from tests.service.staged_matches import staged_analysis, staged_job


def test_an_editor_finds_plays_and_joins_moments_of_several_matches(publisher, match):
    service, tenant = publisher.service, publisher.tenant
    goal = staged_analysis(title=f"Goal: Ødegaard {MARKUP}", players=["Martin Ødegaard"], team="Arsenal")
    first = staged_job(service, tenant, goal, content=match, metadata={"round": 3})
    staged_job(service, tenant, content=match.read_bytes(), filename="derby.mkv")
    publisher.tenant = service.new_key(tenant, "review")
    page = publisher.open()
    expect(page.locator(".job")).to_have_count(2)
    for name in ("Delete", "Run again", "Choose files"):
        expect(button(page, name)).to_have_count(0)

    page.get_by_label("Search all matches").press_sequentially("odegard")
    press(page, "Enter")
    results = page.locator(".result")
    expect(results).to_have_count(3)
    expect(results.first).to_contain_text(MARKUP)
    expect(results.first.locator("mark")).to_have_text("Ødegaard")
    results.nth(1).get_by_role("button").click()
    played = "({ played: all }) => all.length && all.end(all.length - 1) > 1 && all.start(all.length - 1)"
    assert abs(eventually(lambda: page.locator("video").evaluate(played)) - 25) < 0.5

    results.nth(1).get_by_role("checkbox").click()

    page.get_by_text("Filters").click()
    page.get_by_label("Metadata").press_sequentially("round=3")
    with intercepted(page):
        press(page, "Enter")
        expect(page.locator("#trouble")).to_be_visible()
    expect(results).to_have_count(2)
    page.reload()
    expect(page.get_by_label("Metadata")).to_have_value("round=3")
    results.first.get_by_role("checkbox").click()
    expect(page.locator(".picks li")).to_have_count(2)
    button(page, "Build reel").click()
    expect(page.locator(".render video")).to_be_visible()
    (roundup,) = tenant.ok("GET", "/roundups")["data"]
    assert [(cut["match"], cut["highlights"]) for cut in roundup["cuts"]] == [(1, [1]), (2, [])]
    assert (roundup["job_ids"][0], round(roundup["cuts"][1]["start_s"])) == (first, 25)

    results.nth(1).get_by_role("link").click()
    expect(page.locator(".transport .time")).to_contain_text("0:25 /")
    assert first in page.url


def test_a_key_that_only_reads_is_offered_no_edits(editor):
    owner = editor.tenant
    editor.job_id = staged_job(editor.service, owner)
    editor.tenant = editor.service.new_key(owner, "read")
    page = editor.open_match()
    press(page, "r j")
    expect(page.locator(".transport .time")).to_contain_text("0:50 /")
    expect(page.locator(".verdicts:visible, .trim:visible, #saving:visible")).to_have_count(0)
    button(page, "Sign out").click()
    sign_in(page, editor.service.new_key(owner, "submit").key)
    expect(page.locator(".sign-in .problem")).to_contain_text("can only submit")
