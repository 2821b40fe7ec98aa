"""A job's way through the API, S3, the queues and Postgres."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import matchreel
from benchmarks.service.caller import CHEAP, eventually, storage

CAPTIONS = b"""WEBVTT

01:05.000 --> 01:12.000
He shoots, and it's a goal! What a finish into the top corner, one nil!
"""


def test_a_job_gives_what_detect_gives(tenant, crowd):
    upload = tenant.ok("POST", "/uploads", filename="crowd.wav")
    storage.put(upload["url"], content=crowd.read_bytes()).raise_for_status()
    metadata = {"match": "derby ⚽", "round": [1, {"leg": 2.5}]}
    created = tenant.post("/jobs", json={"upload_id": upload["id"], "options": CHEAP, "metadata": metadata})
    job_id = created.json()["id"]
    assert (created.status_code, created.headers["Location"]) == (202, f"/v1/jobs/{job_id}")

    job = tenant.wait(job_id)
    assert (job["state"], job["percent"], job["error"], job["metadata"]) == ("succeeded", 100, None, metadata)
    assert job["timings"]["processing_s"] > 0
    assert {"prepare", "loudness", "fuse"} <= job["timings"]["stages_s"].keys()

    local = matchreel.detect(crowd, **CHEAP)
    assert job["highlight_count"] == len(local.highlights) == 2
    assert tenant.result(job_id) == local.result.model_dump(mode="json")
    assert tenant.ok("GET", f"/jobs/{job_id}/timeline") == local.timeline.model_dump(mode="json")
    assert {(step["state"], step["attempts"]) for step in tenant.steps(job_id)} == {("done", 1)}


def test_a_real_broadcast_gives_the_same_through_both_queues(service, tenant, data, tmp_path):
    whole, recording = data / "broadcast" / "bundesliga-goal.mp3", tmp_path / "goal.mp3"
    recording.write_bytes(whole.read_bytes()[: whole.stat().st_size // 5])
    options = ("--sport=football", "--whisper=tiny", "--signals=loudness,yamnet,commentary")
    target = (f"--url={service.url}", f"--key={tenant.key}")
    with ThreadPoolExecutor() as pool:
        detected = pool.submit(service.run, "detect", recording, f"--out={tmp_path}", *options)
        submitted = json.loads(service.run("submit", recording, "--wait", "--json", *options, *target).stdout)
    detected.result()
    assert submitted == json.loads((tmp_path / recording.stem / "highlights.json").read_text())
    assert submitted["highlights"] and submitted["signals"]["whisper"]["status"] == "ran"
    (job,) = tenant.ok("GET", "/jobs")["data"]
    assert {step["queue"] for step in tenant.steps(job["id"])} == {"cpu", "gpu"}


def test_captions_take_the_place_of_whisper(tenant, crowd):
    options = {"sport": "football", "signals": ["commentary", "open_commentary", "loudness"]}
    job_id = tenant.submit(crowd, options=options, captions_id=tenant.upload(CAPTIONS, "captions.vtt"))
    signals = tenant.result(job_id)["signals"]
    assert signals["commentary"]["status"] == signals["open_commentary"]["status"] == "ran"
    assert "whisper" not in {step["stage"] for step in tenant.steps(job_id)}
    assert tenant.ok("GET", f"/jobs/{job_id}/transcript")["cues"][0]["start_s"] == 65
    assert "top corner" in tenant.get(f"/jobs/{job_id}/transcript.vtt").text


def test_a_chat_goes_with_a_job_and_its_reruns_until_it_is_taken_away(tenant, crowd):
    rows = [f"{n},u{n},who is playing next" for n in range(120)] + [f"40,v{n},WOW" for n in range(60)]
    chat_id = tenant.upload("\n".join(["seconds,user,text", *rows]).encode(), "chat.csv")
    first = tenant.submit(crowd, options={"signals": ["chat"]}, chat_id=chat_id)
    assert [it["peak_s"] for it in tenant.result(first)["highlights"]] == [23.5]
    assert tenant.ok("POST", f"/jobs/{first}/rerun", priority=1)["chat_id"] == chat_id
    without = tenant.ok("POST", f"/jobs/{first}/rerun", chat_id=None)["id"]
    assert tenant.result(without)["signals"]["chat"]["reason"] == "no chat was given"


def test_a_rerun_reuses_the_stored_signals(tenant, crowd):
    first = tenant.submit(crowd, metadata={"match": 7})
    assert tenant.result(first)["highlights"]
    second = tenant.ok("POST", f"/jobs/{first}/rerun", options={"threshold": 0.9999})
    assert (second["options"]["signals"], second["metadata"]) == (["loudness"], {"match": 7})
    assert tenant.result(second["id"])["highlights"] == []
    assert {step["attempts"] for step in tenant.steps(second["id"]) if step["stage"] == "loudness"} == {0}
    assert tenant.result(first)["highlights"]


@pytest.mark.parametrize("filename", ["match.mp4", "match.srt"])
def test_a_file_that_is_no_recording_fails_its_job_at_once(tenant, filename):
    job = tenant.wait(tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"not a match", filename))["id"])
    assert (job["state"], job["error"]["stage"], job["error"]["retryable"]) == ("failed", "prepare", False)
    assert job["error"]["code"] in ("unreadable_media", "invalid_input")
    assert filename in job["error"]["message"] and "http" not in job["error"]["message"]
    assert tenant.steps(job["id"])[0]["attempts"] == 1
    assert tenant.get(f"/jobs/{job['id']}/highlights").json()["code"] == "no_result"


def test_a_playlist_dressed_as_a_video_reads_no_other_file(tenant, crowd):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:300\n#EXTINF:300,\nfile://{crowd}\n#EXT-X-ENDLIST\n"
    job_id = tenant.ok("POST", "/jobs", upload_id=tenant.upload(playlist.encode()), options=CHEAP)["id"]
    assert tenant.wait(job_id)["error"]["code"] == "unreadable_media"


def test_deleting_a_job_removes_its_rows_and_objects(service, tenant, crowd):
    first = tenant.submit(crowd)
    second = tenant.ok("POST", f"/jobs/{first}/rerun", priority=1)["id"]
    expected = tenant.result(first)
    tenant.wait(second)
    own_objects = f"tenants/{tenant.tenant_id}/"

    assert tenant.delete(f"/jobs/{first}").status_code == 204
    assert tenant.get(f"/jobs/{first}").status_code == 404
    assert not [key for key in service.object_keys(own_objects) if first in key]
    assert tenant.result(second) == expected and tenant.ok("GET", f"/jobs/{second}/timeline")

    tenant.ok("DELETE", f"/jobs/{second}")
    assert service.object_keys(own_objects) == []
    assert not service.sql("SELECT 1 FROM highlights WHERE job_id IN (:a, :b)", a=first, b=second)
    for table in ("jobs", "steps", "uploads"):
        assert not service.sql(f"SELECT 1 FROM {table} WHERE tenant_id = :id", id=tenant.tenant_id)


def test_submit_waits_and_prints_the_highlights(service, tenant, crowd, tmp_path):
    target = {"MATCHREEL_URL": service.url, "MATCHREEL_API_KEY": tenant.key}
    done = service.run("submit", crowd, "--signals=loudness", f"--out={tmp_path}", "--metadata=a=b", **target)
    assert "crowd.wav: 2 highlights" in done.stdout
    (job,) = tenant.ok("GET", "/jobs")["data"]
    assert job["metadata"] == {"a": "b"}
    assert json.loads((tmp_path / "crowd" / "highlights.json").read_text()) == tenant.result(job["id"])


def test_submit_reports_a_failed_job(service, tenant, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a match")
    target = (f"--url={service.url}", f"--key={tenant.key}")
    done = service.run("submit", tmp_path / "notes.mp4", "--wait", *target, check=False)
    assert done.returncode == 1 and "unreadable_media" in done.stderr and "Traceback" not in done.stderr


def test_no_scratch_file_outlives_its_task(service, tenant, crowd):
    tenant.wait(tenant.submit(crowd))
    assert list(service.folder.glob("scratch/*"))
    eventually(lambda: not list(service.folder.glob("scratch/*/*")))
