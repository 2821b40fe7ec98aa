"""Outputs that are ordered with a job, the webhooks of renders and trainings, and usage."""

import json
from datetime import date, timedelta

from benchmarks.service.caller import CHEAP, eventually
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.models.files import Card
from matchreel.render.cuts import CutList
from matchreel_store import leases
from matchreel_store.database import transaction
from matchreel_store.errors import Failure
from matchreel_store.models import add_model
from matchreel_store.usage import measure_storage
from tests.publish.test_commands import matchreel as run
from tests.service.publishing import write_match
from tests.service.staged_matches import staged_analysis, staged_job, succeed
from tests.test_extras import without_extras

REEL = {"kind": "reel", "seconds": 8, "resolution": 144}
CHAPTERS = {"kind": "export", "format": "vtt", "of_output": 2}


def states(tenant, job_id):
    return [output["state"] for output in tenant.job(job_id)["outputs"]]


def bytes_in_bucket(service, tenant):
    """But for the cache of cuts."""
    listed = service.servers.s3.client.list_objects_v2(
        Bucket=service.bucket, Prefix=f"tenants/{tenant.tenant_id}/"
    )
    return sum(it["Size"] for it in listed.get("Contents", ()) if "/cuts/" not in it["Key"])


def test_submit_brings_back_what_one_call_ordered(service, tenant, receiver, configure, tmp_path):
    configure(**service.settings)
    events = ["job.succeeded", "render.succeeded", "render.failed"]
    receiver.secret = tenant.ok("POST", "/webhooks", url=receiver.url, events=events)["secret"]
    of_old = tenant.ok("POST", "/webhooks", url=f"{service.url}/hook")["id"]
    match, listed = write_match(tmp_path / "derby.mp4"), tmp_path / "outputs.json"
    listed.write_text(json.dumps([CHAPTERS, REEL, REEL | {"events": ["dunk"]}]))
    (tmp_path / "brand.toml").write_text('colour = "#c8102e"')
    done = without_extras(
        [],
        "from matchreel_cli.main import main; main()",
        *("submit", match, "--url", service.url, "--key", tenant.key, "--signals", "loudness"),
        *("--outputs", listed, "--reel", 5, "--clips", "--export", "csv", "--resolution", 144),
        *("--metadata", "round=3", "--out", tmp_path / "out", "--brand", tmp_path / "brand.toml"),
    )
    assert done.returncode == 0, done.stderr
    assert "No reel" in done.stderr

    folder, (job,) = tmp_path / "out" / "derby", tenant.ok("GET", "/jobs")["data"]
    assert states(tenant, job["id"]) == ["succeeded", "succeeded", "failed", *["succeeded"] * 3]
    assert job["outputs"][3]["options"]["brand_id"] == tenant.ok("GET", "/brands")["data"][0]["id"]
    assert 5 < probe(Source.from_path(folder / "reel.mp4")).claimed_duration_s <= 8.1
    assert probe(Source.from_path(folder / "reel-2.mp4")).claimed_duration_s <= 5.1
    assert (folder / "reel.chapters.vtt").read_text().count("-->") == len(
        CutList.of_reel(folder / "reel.mp4").cuts
    )
    assert len((folder / "highlights.csv").read_text().splitlines()) == 3
    assert sorted(path.name for path in folder.glob("clips/0*")) == [
        f"0{number}-highlight.{ending}" for number in (1, 2) for ending in ("jpg", "mp4")
    ]

    eventually(lambda: len(receiver.verified) == 7)
    told = {event["data"].get("output"): event for event in receiver.verified.values()}
    assert told[None]["data"]["outputs"][1]["render_id"] == told[2]["data"]["id"]
    assert (told[2]["type"], told[2]["data"]["metadata"]) == ("render.succeeded", {"round": "3"})
    assert (told[3]["type"], told[3]["data"]["error"]["code"]) == ("render.failed", "nothing_to_show")
    assert [it["event"] for it in tenant.ok("GET", f"/webhooks/{of_old}/deliveries")["data"]] == [
        "job.succeeded"
    ]

    renders = tenant.ok("GET", f"/jobs/{job['id']}/renders")["data"]
    made_s = sum(cut["end_s"] - cut["start_s"] for render in renders for cut in render["cuts"])
    measure_storage()
    used = tenant.ok("GET", "/usage")["data"]
    assert len(renders) == 6
    assert used[-1]["stored_bytes"] == bytes_in_bucket(service, tenant) > match.stat().st_size
    tenant.ok("DELETE", f"/jobs/{job['id']}")
    used = tenant.ok("GET", "/usage")["data"]
    assert abs(sum(day["analysed_minutes"] for day in used) - 2) < 0.01
    assert abs(sum(day["rendered_minutes"] for day in used) - made_s / 60) < 0.01
    assert used[-1]["stored_bytes"] == 0


def test_outputs_wait_for_success_and_for_their_reel(idle_service, idle_tenant, configure):
    configure(**idle_service.settings)
    tenant, outputs = idle_tenant, [CHAPTERS, REEL, {"kind": "preview"}]
    first = tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"a match"), options=CHEAP, outputs=outputs)[
        "id"
    ]
    tenant.ok("POST", f"/jobs/{first}/cancel")
    assert states(tenant, first) == ["waiting"] * 3
    assert tenant.ok("POST", f"/jobs/{first}/rerun", outputs=[])["outputs"] == []
    second = tenant.ok("POST", f"/jobs/{first}/rerun", priority=1)["id"]
    tenant.ok("POST", f"/jobs/{first}/retry")
    for job_id in (first, second):
        succeed(job_id, staged_analysis())
        assert states(tenant, job_id) == ["waiting", "ordered", "ordered"]

    tenant.ok("DELETE", f"/renders/{tenant.job(first)['outputs'][1]['render_id']}")
    assert states(tenant, first) == ["failed", "canceled", "ordered"]

    reel_id = tenant.job(second)["outputs"][1]["render_id"]
    ((step_id,),) = idle_service.sql("SELECT id FROM steps WHERE subject_id = :id", id=reel_id)
    held = leases.claim(step_id, "a worker")
    for _ in range(2):
        leases.fail(
            held, Failure(code="unreadable_media", stage="reel", message="no picture", retryable=False)
        )
    assert states(tenant, second) == ["failed", "failed", "ordered"]
    assert len(tenant.ok("GET", f"/jobs/{second}/renders")["data"]) == 3


def test_bad_outputs_are_refused_with_the_job(idle_tenant):
    recording, transcript = idle_tenant.upload(b"a match"), idle_tenant.upload(b"words", "match.srt")
    for upload_id, outputs, cause in [
        (recording, [{"kind": "reel"}], "seconds"),
        (recording, [REEL | {"shap": "9:16"}], "shap"),
        (recording, [CHAPTERS, {"kind": "clips"}], "not the place of a reel"),
        (recording, [{"kind": "export", "format": "edl", "rate": "fast"}], "not a frame rate"),
        (recording, [REEL] * 21, "20"),
        (transcript, [REEL], "is a transcript"),
    ]:
        answer = idle_tenant.post("/jobs", json={"upload_id": upload_id, "outputs": outputs})
        assert answer.status_code == 422
        assert cause in answer.json()["detail"]
    assert idle_tenant.ok("GET", "/jobs")["data"] == []


def test_submit_refuses_bad_outputs_before_it_uploads(idle_service, idle_tenant, tmp_path):
    (match := tmp_path / "derby.mp4").write_bytes(b"a match")
    for outputs, cause in [
        ([REEL | {"shap": "9:16"}], "shap"),
        ([CHAPTERS], "not the place of a reel"),
        ([REEL | {"brand_id": "brd_gone"}], "brd_gone"),
    ]:
        (listed := tmp_path / "outputs.json").write_text(json.dumps(outputs))
        outcome = run(
            "submit", match, "--url", idle_service.url, "--key", idle_tenant.key, "--outputs", listed
        )
        assert outcome.exit_code != 0 and cause in outcome.output, outcome.output
    assert idle_tenant.ok("GET", "/uploads")["data"] == []


def test_a_grant_s_jobs_carry_its_outputs(idle_service, idle_tenant):
    s3, bucket = idle_service.servers.s3.client, f"inbox-{idle_tenant.name}"
    s3.create_bucket(Bucket=bucket)
    flags = ("--reel", 60, "--shape", "9:16", "--export", "youtube")
    idle_service.run("tenants", "grant", idle_tenant.name, f"s3://{bucket}", *flags)
    records = []
    for key in ("final.mp4", "final.srt"):
        s3.put_object(Bucket=bucket, Key=key, Body=b"a match")
        subject = {"bucket": {"name": bucket}, "object": {"key": key}}
        records.append({"eventName": "ObjectCreated:Put", "s3": subject})
    for job in idle_tenant.ok("POST", "/s3-events", Records=records)["data"]:
        reel, chapters = job["outputs"]
        assert (reel["options"]["seconds"], reel["options"]["shape"]) == (60, "9:16")
        assert chapters["options"]["format"] == "youtube"
    assert len(idle_tenant.ok("GET", "/jobs")["data"]) == 2


def test_usage_lists_every_day_and_carries_storage_over(idle_service, idle_tenant, configure):
    configure(**idle_service.settings)
    staged_job(idle_service, idle_tenant, content=b"12345")
    idle_tenant.ok("POST", "/brands", name="Rovers", logo_id=idle_tenant.upload(b"\x89PNG"))
    with transaction() as session:
        add_model(session, idle_tenant.tenant_id, Card.model_construct(), b"a model")
    measure_storage()
    size = bytes_in_bucket(idle_service, idle_tenant)
    idle_service.sql("UPDATE usage SET day = day - 3 WHERE tenant_id = :id", id=idle_tenant.tenant_id)
    idle_tenant.ok("POST", f"/uploads/{idle_tenant.upload(b'678')}/complete")
    days = idle_tenant.ok("GET", "/usage")["data"]
    assert len(days) == 30
    assert [(day["analysed_minutes"], day["stored_bytes"]) for day in days[-5:]] == [
        (0, 0),
        (2, size),
        (0, size),
        (0, size),
        (0, size + 3),
    ]
    yesterday = date.fromisoformat(days[-1]["day"]) - timedelta(days=1)
    assert idle_tenant.ok("GET", f"/usage?first_day={yesterday}&last_day={yesterday}")["data"] == [days[-2]]
    assert idle_tenant.get("/usage?first_day=2001-01-01").status_code == 422
    shown = run("usage", "--url", idle_service.url, "--key", idle_tenant.key, "--first-day", days[-4]["day"])
    assert shown.output.splitlines()[1].split()[:2] == [days[-4]["day"], "2.0"]
    with idle_service.new_tenant() as other:
        assert not any(
            day["analysed_minutes"] or day["stored_bytes"] for day in other.ok("GET", "/usage")["data"]
        )


def test_the_sports_are_listed_with_their_events(idle_tenant):
    events = {sport["name"]: sport["events"] for sport in idle_tenant.ok("GET", "/sports")["data"]}
    assert {"goal", "red_card"} <= set(events["football"])
    assert {"dunk", "free_throw"} <= set(events["basketball"])
    assert {"goal", "save", "yellow_card"} <= set(events["general"])
