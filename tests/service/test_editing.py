"""The calls that an editing tool needs: one field at a time, reruns, search, and tidying up."""

import pytest
from sqlalchemy.orm import Session

from benchmarks.service.caller import storage
from matchreel_store.feedback import verdicts_of
from matchreel_store.tables.jobs import Job
from matchreel_store.uploads import delete_abandoned_uploads
from tests.service.staged_matches import staged_job

PLAYERS = "Team;Name\nArsenal;Alexis Sánchez\nArsenal;Mesut Özil\n"
FEED = [{"minute": "45+2", "event": "Goal", "player": "Sánchez"}]


@pytest.fixture
def service(idle_service, configure):
    configure(**idle_service.settings)
    return idle_service


def test_an_edit_changes_its_own_field_and_no_other(service, tenant):
    job_id = staged_job(service, tenant)

    def edited(**fields):
        row = tenant.ok("PATCH", f"/jobs/{job_id}/highlights/1", **fields)
        return row and (row["verdict"], row["start_s"], row["event"], row["event_name"], row["title"])

    assert edited(start_s=18) == (None, 18, "goal", None, None)
    assert tenant.ok("GET", "/feedback-summary")["accepted"] == 0
    assert edited(verdict="rejected") == ("rejected", 18, "goal", None, None)
    assert edited(title="Özil 29' (2-0)") == ("rejected", 18, "goal", None, "Özil 29' (2-0)")
    assert edited(verdict=None, title=None) == (None, 18, "goal", None, None)
    assert edited(event="VAR check 2-1") == (None, 18, "var_check_2_1", "VAR check 2-1", None)
    with Session(service.engine) as session:
        (verdict,) = verdicts_of(session, session.get_one(Job, job_id))
    assert (verdict.verdict, verdict.start_s, verdict.title) == ("accepted", 18, "VAR check 2-1")

    assert tenant.patch(f"/jobs/{job_id}/highlights/1", json={"start_s": 40}).status_code == 422
    assert edited(start_s=15, event="Goal") is None
    assert tenant.ok("GET", f"/jobs/{job_id}/feedback")["data"] == []


def test_a_missed_highlight_can_bring_its_own_id(service, tenant):
    path = f"/jobs/{staged_job(service, tenant)}/feedback"
    added = {"id": f"fbk_{'a' * 32}", "start_s": 1, "end_s": 9}

    assert tenant.ok("POST", path, **added)["id"] == added["id"]
    assert tenant.post(path, json=added).status_code == 409
    assert tenant.ok("PATCH", f"/feedback/{added['id']}", title="A nutmeg")["end_s"] == 9


def test_a_rerun_keeps_captions_line_up_and_feed_unless_it_says_otherwise(service, tenant):
    uploads = {"upload_id": tenant.upload(b"a match"), "captions_id": tenant.upload(b"words", "match.vtt")}
    first = tenant.ok("POST", "/jobs", **uploads, players=PLAYERS, feed=FEED)

    def rerun(**fields):
        job = tenant.ok("POST", f"/jobs/{first['id']}/rerun", **fields)
        return job["captions_id"], job["player_count"], job["feed_event_count"]

    assert rerun(options={"sport": "football"}, model_id="default") == (uploads["captions_id"], 2, 1)
    assert rerun(captions_id=None, feed=None) == (None, 2, 0)
    assert rerun(players="team,name\nArsenal,Özil")[1:] == (1, 1)
    refused = tenant.post("/jobs", json=uploads | {"feed": "minute,event\nsoon,goal"})
    assert refused.status_code == 422 and "soon" in refused.json()["detail"]


def test_jobs_are_found_by_the_words_of_their_names(service, tenant):
    for name in ("Arsenal v Anderlecht 1st half.mp4", "Arsenal v Chelsea.mp4", "100% Leeds.mp4"):
        tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"a match", name))

    def found(words):
        return [job["filename"] for job in tenant.get("/jobs", params={"search": words}).json()["data"]]

    assert found("half ARSENAL") == ["Arsenal v Anderlecht 1st half.mp4"]
    assert found("%") == ["100% Leeds.mp4"]


def test_only_uploads_that_stopped_a_week_ago_are_swept_away(service, tenant):
    parted = {"filename": "match.ts", "size_bytes": 17 * 2**20, "multipart": True}
    abandoned, resumed = (tenant.ok("POST", "/uploads", **parted) for _ in range(2))
    storage.put(abandoned["parts"][1]["url"], content=bytes(2**20)).raise_for_status()
    whole = tenant.upload(b"a match")
    aged = "UPDATE uploads SET linked_at = now() - interval '8 days' WHERE tenant_id = :id"
    service.sql(aged, id=tenant.tenant_id)
    tenant.ok("GET", f"/uploads/{resumed['id']}")

    delete_abandoned_uploads()

    left = {upload["id"]: upload["state"] for upload in tenant.ok("GET", "/uploads")["data"]}
    assert left == {resumed["id"]: "open", whole: "complete"}
    in_storage = service.servers.s3.client.list_multipart_uploads(Bucket=service.bucket)["Uploads"]
    keys = "".join(upload["Key"] for upload in in_storage)
    assert resumed["id"] in keys and abandoned["id"] not in keys
