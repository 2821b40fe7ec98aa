"""A match of several files, through the service."""

import json

import pytest

from benchmarks.service.caller import CHEAP
from benchmarks.service.recordings import write_crowd
from tests.publish.staging import FAST, ffmpeg, flash_times, generated
from tests.service.publishing import downloaded, rendered


def write_half(path, picture):
    """40 s, with a roar at 20 s and a flash at 5 s."""
    sound = write_crowd(path.with_suffix(".wav"), 40, [20])
    flash = f"color=black:{picture}:d=40,drawbox=c=white:t=fill:enable='between(t,4.99,5.15)'"
    ffmpeg(*generated(flash), "-i", sound, *FAST, "-g", 20, "-c:a", "aac", path)
    path.with_suffix(".vtt").write_text(f"WEBVTT\n\n00:19.000 --> 00:23.000\nA goal in the {path.stem}\n")
    return path


def test_two_halves_are_analysed_shown_cut_run_again_and_deleted(service, tenant, tmp_path):
    halves = [
        write_half(tmp_path / "first.mp4", "128x72:r=10"),
        write_half(tmp_path / "second.mp4", "96x54:r=20"),
    ]
    captions = [word for half in halves for word in ("--captions", half.with_suffix(".vtt"))]
    arguments = [*halves, "--one-match", *captions, "--signals", "loudness", "--json", "--out", tmp_path]
    result = json.loads(service.run("submit", *arguments, "--url", service.url, "--key", tenant.key).stdout)
    (job,) = tenant.ok("GET", "/jobs")["data"]

    assert [file["name"] for file in result["files"]] == ["first.mp4", "second.mp4"]
    assert [it["commentary"] for it in result["highlights"]] == [
        "A goal in the first",
        "A goal in the second",
    ]
    preview = downloaded(rendered(tenant, job["id"], "preview")["files"][0], tmp_path)
    assert flash_times(preview) == pytest.approx([5, 5 + result["files"][1]["start_s"]], abs=0.1)
    reel = rendered(tenant, job["id"], "reels", seconds=14, snap=False)
    assert [cut["start_s"] > 40 for cut in reel["cuts"]] == [False, True]
    edl = rendered(tenant, job["id"], "exports", format="edl", reel_id=reel["id"])
    text = downloaded(edl["files"][0], tmp_path).read_text()
    assert text.index("first.mp4") < text.index("second.mp4")

    again = tenant.wait(tenant.ok("POST", f"/jobs/{job['id']}/rerun", options={"threshold": 0.3})["id"])
    assert (again["upload_ids"], again["captions_ids"]) == (job["upload_ids"], job["captions_ids"])
    assert not any(step["attempts"] for step in tenant.steps(again["id"]) if step["stage"] == "loudness")
    second = job["upload_ids"][1]
    assert len(tenant.ok("GET", f"/jobs?upload_id={second}")["data"]) == 2
    assert tenant.delete(f"/uploads/{second}").status_code == 409
    alone = tenant.ok("POST", "/jobs", upload_id=job["upload_id"], options=CHEAP)["id"]
    assert tenant.result(alone)["duration_s"] == pytest.approx(40, abs=0.1)

    tenant.ok("DELETE", f"/jobs/{job['id']}")
    assert service.object_keys(f"tenants/{tenant.tenant_id}/joined/")
    tenant.ok("DELETE", f"/jobs/{again['id']}")
    assert not service.object_keys(f"tenants/{tenant.tenant_id}/joined/")
    assert [upload["id"] for upload in tenant.ok("GET", "/uploads")["data"]] == [job["upload_id"]]


def test_uploads_that_cannot_be_one_match_are_refused_at_once(idle_tenant):
    video, other, words = (idle_tenant.upload(b"some", name) for name in ("1.mp4", "2.mp4", "2.vtt"))
    for body, why in [
        ({"upload_ids": [video, video]}, "1.mp4 is given twice"),
        ({"upload_ids": [video, words]}, "2.vtt is a transcript"),
        ({"upload_ids": [video, other], "captions_ids": [words] * 3}, "3 files of captions for 2"),
        ({"upload_ids": [video], "upload_id": other}, "give either"),
        ({"upload_ids": []}, "at least 1"),
    ]:
        refusal = idle_tenant.post("/jobs", json=body)
        assert refusal.status_code == 422 and why in refusal.json()["detail"], refusal.text
