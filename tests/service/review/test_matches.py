"""The list of matches: uploads that are not lost, jobs that can be mended, and the model in use."""

import random

import pytest
from playwright.sync_api import expect
from sqlalchemy.orm import Session

from matchreel.models.files import Bundle, Card
from matchreel_store.tables.publishing import Training
from matchreel_store.tables.steps import Step
from tests.service.review.editor import button, intercepted, losing_first_answer, press

PARTS = "**/*partNumber=*"


def choose(page, *files, name="Choose files"):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


def written(folder, *names):
    for name in names:
        (folder / name).write_text(f"the content of {name}")
    return [folder / name for name in names]


@pytest.fixture(scope="module")
def two_parts(tmp_path_factory):
    path = tmp_path_factory.mktemp("upload") / "match.ts"
    path.write_bytes(random.Random(0).randbytes(20 * 2**20))
    return path


def failing_second_part(route):
    return route.abort() if "partNumber=2" in route.request.url else route.continue_()


def test_posts_are_ordered_with_the_upload_and_usage_is_shown(editor, tmp_path):
    page = editor.open()
    page.get_by_text("Make posts at once").click()
    page.get_by_label("Clips of the goals").check()
    page.get_by_label("YouTube chapters").check()
    for count, file in enumerate(written(tmp_path, "derby.mp4", "radio.srt"), start=1):
        choose(page, file)
        expect(page.locator(".job:not(.upload)")).to_have_count(count)
    kinds = [[output["kind"] for output in job["outputs"]] for job in editor.jobs()]
    assert sorted(kinds) == [["clips", "export"], ["export"]]

    page.get_by_text("Usage", exact=True).click()
    expect(page.locator(".usage tbody tr")).to_contain_text("0.00.00.0")


def test_an_upload_outlasts_an_outage_a_reload_and_a_lost_answer(editor, two_parts):
    page = editor.open()
    with intercepted(page, PARTS, failing_second_part):
        choose(page, two_parts)
        expect(page.locator(".upload .state")).to_have_text("Waiting at 80%")
        button(page, "Sign out").click()
        button(page, "Stay").click()
        with intercepted(page):
            expect(page.locator("#trouble")).to_be_visible()
        expect(page.locator("#trouble")).to_be_hidden()
        page.reload()
    expect(page.locator(".upload .state")).to_have_text("Stopped at 80%")

    sent = []
    page.on("request", lambda request: request.method == "PUT" and sent.append(request.url))
    with intercepted(page, "**/v1/jobs", losing_first_answer("POST")):
        choose(page, two_parts, name="Choose file")
        expect(page.locator(".upload")).to_have_count(0)
    (job,) = editor.jobs()
    assert len(sent) == 1 and "partNumber=2" in sent[0]
    ((key,),) = editor.service.sql("SELECT object_key FROM uploads WHERE id = :id", id=job["upload_id"])
    stored = editor.service.servers.s3.client.get_object(Bucket=editor.service.bucket, Key=key)
    assert stored["Body"].read() == two_parts.read_bytes()


def test_a_canceled_upload_leaves_nothing(editor, two_parts):
    page = editor.open()
    with intercepted(page, PARTS):
        choose(page, two_parts)
        expect(page.locator(".upload")).to_contain_text("Storage is not taking the file")
        button(page, "Cancel").dblclick()
        with page.expect_response(lambda response: response.request.method == "DELETE"):
            button(page, "Give up").click()
    page.reload()
    expect(page.get_by_text("No matches yet.")).to_be_visible()
    expect(page.locator(".upload")).to_have_count(0)
    assert editor.tenant.ok("GET", "/uploads")["data"] == []


def test_files_are_paired_by_their_names(editor, tmp_path):
    page = editor.open()
    page.locator(".drop").get_by_label("Sport").select_option("football")
    page.reload()
    choose(page, *written(tmp_path, "a.mp4", "b.mp4", "x.srt", "y.srt"))
    expect(page.locator(".drop")).to_contain_text("Which recording does x.srt belong to?")

    (line_up := tmp_path / "players.csv").write_text("team,name\nArsenal,Özil\n", encoding="cp1252")
    pairs = {"1-2 half 1.mp4": "1-2 half 1.en.vtt", "1-2 half 2.mp4": "1-2 Half 2.srt"}
    choose(page, *written(tmp_path, *pairs, *reversed(pairs.values())), line_up)
    expect(page.locator(".job:not(.upload)")).to_have_count(2)
    for job in editor.jobs():
        assert editor.tenant.ok("GET", f"/uploads/{job['captions_id']}")["filename"] == pairs[job["filename"]]
        ((players,),) = editor.service.sql("SELECT players FROM jobs WHERE id = :id", id=job["id"])
        assert (job["options"]["sport"], players[0]["name"]) == ("football", "Özil")


def test_halves_become_one_match_in_the_order_of_their_names(editor, tmp_path):
    page = editor.open()
    names = ["part 10.mp4", "part 2.mp4", "part 2.srt", "part 10.srt"]
    files = written(tmp_path, *names)
    page.get_by_label("The files are one match").click()
    with intercepted(page, PARTS):
        choose(page, *files)
        expect(page.locator(".upload .name")).to_have_text("part 2.mp4 + part 10.mp4")
        expect(page.locator(".upload")).to_contain_text("Storage is not taking the file")
        page.reload()
    choose(page, *files, name="Choose file")
    expect(page.locator(".job:not(.upload)")).to_contain_text("2 files")

    (job,) = editor.jobs()
    uploads = [editor.tenant.ok("GET", f"/uploads/{it}") for it in job["upload_ids"] + job["captions_ids"]]
    assert [it["filename"] for it in uploads] == ["part 2.mp4", "part 10.mp4", "part 2.srt", "part 10.srt"]


def test_a_bad_feed_is_mended_with_no_second_upload(editor, tmp_path):
    page = editor.open()
    page.get_by_text("Line-up and feed").click()
    page.locator(".drop").get_by_label("Feed").click()
    page.keyboard.type("minute,event\nsoon,goal")
    choose(page, *written(tmp_path, "match.mp4"))
    expect(page.locator(".upload .problem")).to_contain_text("soon")

    button(page.locator(".upload"), "Try again").click()
    page.locator("#settings").get_by_label("Feed").click()
    press(page, "Control+a")
    page.keyboard.type("minute,event\n45+2,goal")
    button(page, "Run").click()
    expect(page.locator(".job:not(.upload)")).to_contain_text("feed")
    assert len(editor.tenant.ok("GET", "/uploads")["data"]) == 1


def test_a_job_is_followed_canceled_run_again_found_and_deleted(editor):
    tenant = editor.tenant
    uploads = {"upload_id": tenant.upload(b"a", "Derby.mp4"), "captions_id": tenant.upload(b"b", "bad.srt")}
    job_id = tenant.ok("POST", "/jobs", **uploads)["id"]
    tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"c", "Final.mp4"))
    page = editor.open()
    expect(page.locator(".job .state")).to_have_text(["Queued", "Queued"])
    page.get_by_label("Filter by name").press_sequentially("derby")
    # No worker runs here, so that the job stays as it is set.
    going = "UPDATE jobs SET state = 'processing', stage = 'whisper', percent = 40 WHERE id = :id"
    editor.service.sql(going, id=job_id)
    expect(page.locator(".job .state")).to_have_text(["Transcribing 40%"])
    with intercepted(page):
        expect(page.locator(".job .state")).to_have_text("Waiting for the service")

    button(page, "Cancel").click()
    expect(page.locator(".job .state")).to_have_text("Canceled")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    button(page, "Run again").click()
    page.locator("#settings").get_by_label("Sport").select_option("basketball")
    page.get_by_label("Keep its captions").click()
    button(page, "Run").click()
    expect(page.locator(".job .state")).to_have_text(["Queued", "Canceled"])
    again = editor.jobs()[0]
    assert (again["options"]["sport"], again["captions_id"]) == ("basketball", None)

    button(page, "Delete").dblclick()
    button(page.locator("#question"), "Delete").dblclick()
    expect(page.locator(".job .state")).to_have_text(["Queued"])
    assert [job["filename"] for job in editor.jobs()] == ["Derby.mp4", "Final.mp4"]
    page.goto(f"{editor.service.url}/review/#/jobs/{job_id}")
    expect(page.get_by_text("This match is no longer there.")).to_be_visible()


def test_the_model_in_use_is_shown_and_can_be_switched(editor):
    tenant = editor.tenant
    bundle = Bundle(Card(name="Our taste", version="1", data="none", terms="none"), {}).to_bytes()
    model_id = tenant.ok("POST", "/models", upload_id=tenant.upload(bundle), is_default=True)["id"]
    page = editor.open()
    expect(page.get_by_label("Our taste")).to_be_checked()

    for name, is_default in (("Built-in", False), ("Our taste", True)):
        with page.expect_response(f"**/models/{model_id}"):
            page.get_by_label(name).click()
        assert tenant.ok("GET", f"/models/{model_id}")["is_default"] is is_default
    button(page, "Train my model").click()
    expect(page.locator(".taste .problem")).to_contain_text("Training needs")

    scores = {"precision": 0.5, "recall": 0.75, "f1": 0.6, "coverage": 0.1}
    report = {"model_id": model_id, "current_model_id": None, "promoted": False, "reason": "it is no better"}
    report |= {"trained_on": [], "held_out": ["job_1"], "new": scores, "current": scores}
    with Session(editor.service.engine) as session, session.begin():
        work = {"task": "train", "stage": "train", "queue": "cpu", "priority": 0, "state": "done"}
        step = Step(tenant_id=tenant.tenant_id, subject_id="trn_shown", **work)
        session.add(
            Training(id="trn_shown", tenant_id=tenant.tenant_id, sport="general", step=step, report=report)
        )
    expect(page.locator(".taste tr", has_text="Of its picks, those you wanted")).to_contain_text("50%")
    expect(page.locator(".taste")).to_contain_text("Compared on 1 recording")
