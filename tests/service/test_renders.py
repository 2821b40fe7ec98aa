"""Reels, clips, exports and previews, through the API, the cpu queue and S3."""

from urllib.parse import parse_qs, urlsplit

import pytest

import matchreel
from benchmarks.service.caller import storage
from matchreel.render.options import ReelOptions
from tests.publish.staging import described, ffmpeg
from tests.service.publishing import CAPTIONS, downloaded, ended, rendered, write_match


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return write_match(tmp_path_factory.mktemp("match") / "cup final.mp4")


@pytest.fixture
def job_id(tenant, match):
    job_id = tenant.submit(match, captions_id=tenant.upload(CAPTIONS, "captions.vtt"))
    assert len(tenant.result(job_id)["highlights"]) == 2
    return job_id


def test_a_reel_is_the_librarys_and_can_be_exported_and_deleted(service, tenant, job_id, match, tmp_path):
    options = {"seconds": 15, "shape": "1:1", "fit": "pad", "captions": "file"}
    reel = rendered(tenant, job_id, "reels", **options)

    video, captions = (downloaded(file, tmp_path) for file in reel["files"])
    assert video.name == "cup final-reel.mp4" and "Müller" in captions.read_text()
    assert 14.25 <= float(described(video)["format"]["duration"]) <= 15
    assert parse_qs(urlsplit(reel["files"][0]["url"]).query)["X-Amz-Expires"] == ["3600"]
    timeline = tenant.ok("GET", f"/jobs/{job_id}/timeline")
    analysis = matchreel.Analysis(result=tenant.result(job_id), timeline=timeline, transcript=[])
    local = matchreel.make_reel(analysis, match, tmp_path / "local.mp4", ReelOptions(**options))
    assert reel["cuts"] == [cut.model_dump(mode="json") for cut in local.cuts]

    export = rendered(tenant, job_id, "exports", format="xml", reel_id=reel["id"], rate=29.97)
    xml = downloaded(export["files"][0], tmp_path).read_text()
    assert f"<in>{round(reel['cuts'][0]['start_s'] * 30000 / 1001)}</in>" in xml
    assert "<pathurl>cup%20final.mp4</pathurl>" in xml
    assert [each["id"] for each in tenant.ok("GET", f"/jobs/{job_id}/renders")["data"]] == [
        export["id"],
        reel["id"],
    ]

    tenant.ok("DELETE", f"/renders/{reel['id']}")
    assert tenant.get(f"/renders/{reel['id']}").status_code == 404
    assert storage.get(reel["files"][0]["url"]).status_code == 404
    tenant.ok("DELETE", f"/jobs/{job_id}")
    assert service.object_keys(f"tenants/{tenant.tenant_id}/") == []


def test_feedback_steers_clips_and_exports(tenant, job_id, tmp_path):
    tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=1, verdict="rejected")
    tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=2, start_s=96, end_s=99, event="../Great save")

    clips = rendered(tenant, job_id, "clips")
    assert [(file["name"], file["highlight"]) for file in clips["files"]] == [
        ("cup final-02-great_save.mp4", 2),
        ("cup final-02-great_save.jpg", 2),
    ]
    assert [(cut["start_s"], cut["end_s"]) for cut in clips["cuts"]] == [(96, 99)]
    for use_feedback, rows in ((True, 1), (False, 2)):
        table = rendered(tenant, job_id, "exports", format="csv", use_feedback=use_feedback)["files"][0]
        assert len(downloaded(table, tmp_path).read_text().splitlines()) == 1 + rows


def test_a_preview_is_the_upload_itself_or_a_small_copy(tenant, job_id, match, tmp_path):
    preview = rendered(tenant, job_id, "preview")
    assert downloaded(preview["files"][0], tmp_path).read_bytes() == match.read_bytes()
    assert tenant.ok("POST", f"/jobs/{job_id}/preview")["id"] == preview["id"]
    tenant.ok("DELETE", f"/renders/{preview['id']}")
    assert [file["highlight"] for file in rendered(tenant, job_id, "thumbnails")["files"]] == [1, 2]

    ffmpeg(
        "-i",
        match,
        "-t",
        20,
        "-c:v",
        "mpeg2video",
        "-r",
        25,
        "-c:a",
        "mp2",
        "-ar",
        32000,
        tmp_path / "match.ts",
    )
    stream_job = tenant.wait(tenant.submit(tmp_path / "match.ts"))["id"]
    copy = described(downloaded(rendered(tenant, stream_job, "preview")["files"][0], tmp_path))
    assert (copy["video"]["codec_name"], copy["audio"]["codec_name"]) == ("h264", "aac")


def test_a_bad_order_is_refused_at_once_or_fails_alone(tenant, job_id):
    for kind, body, words in [
        ("reels", {"seconds": 30, "include": [3]}, "no highlight 3"),
        ("reels", {"seconds": 30, "events": ["goal"]}, "filtered out"),
        ("reels", {"seconds": 3601}, "seconds"),
        ("clips", {"seconds": 30}, "seconds"),
        ("exports", {"format": "edl", "rate": "fast"}, "not a frame rate"),
    ]:
        refusal = tenant.post(f"/jobs/{job_id}/{kind}", json=body)
        assert refusal.status_code == 422 and words in refusal.json()["detail"]

    render = ended(tenant, "renders", tenant.ok("POST", f"/jobs/{job_id}/reels", seconds=7, include=[1, 2]))
    assert (render["state"], render["error"]["retryable"]) == ("failed", False)
    assert "do not fit in 7 s" in render["error"]["message"]
    assert tenant.job(job_id)["state"] == "succeeded"


def test_another_tenant_reaches_none_of_it(service, tenant, job_id, match):
    reel = tenant.ok("POST", f"/jobs/{job_id}/reels", seconds=2)
    verdict = tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=1, verdict="rejected")
    with service.new_tenant() as other:
        own_job = other.submit(match)
        for method, path, body in [
            ("POST", f"/jobs/{job_id}/reels", {"seconds": 5}),
            ("POST", f"/jobs/{job_id}/exports", {"format": "csv"}),
            ("POST", f"/jobs/{own_job}/exports", {"format": "csv", "reel_id": reel["id"]}),
            *(("POST", f"/jobs/{job_id}/{kind}", {}) for kind in ("clips", "thumbnails", "preview")),
            ("POST", f"/jobs/{job_id}/feedback", {"highlight": 1}),
            *(("GET", f"/jobs/{job_id}/{listed}", None) for listed in ("renders", "feedback")),
            *((method, f"/renders/{reel['id']}", None) for method in ("GET", "DELETE")),
            ("PATCH", f"/feedback/{verdict['id']}", {"verdict": "accepted"}),
            ("DELETE", f"/feedback/{verdict['id']}", None),
        ]:
            assert other.request(method, path, json=body).json()["code"] == "not_found", path
        assert other.ok("GET", "/feedback-summary")["reviewed_jobs"] == 0
    assert tenant.ok("GET", f"/jobs/{job_id}/feedback")["data"] == [verdict]


def test_titles_name_downloads_and_later_feedback_outdates_a_render(tenant, job_id, tmp_path):
    tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=1, verdict="rejected")
    tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=2, start_s=98, end_s=100, title="Özil 29' 2/0")
    clips, reel = rendered(tenant, job_id, "clips"), rendered(tenant, job_id, "reels", seconds=30)
    chapters = rendered(tenant, job_id, "exports", format="vtt", reel_id=reel["id"])

    assert clips["files"][0]["download_name"] == "cup final-02-highlight-Özil 29' 2_0.mp4"
    assert [(cut["start_s"], cut["end_s"], cut["title"]) for cut in reel["cuts"]] == [
        (98, 100, "Özil 29' 2/0")
    ]
    assert chapters["files"][0]["download_name"] == f"cup final-reel-30s-{reel['id'][-4:]}.chapters.vtt"
    assert "Özil 29' 2/0" in downloaded(chapters["files"][0], tmp_path).read_text()
    assert not reel["outdated"]

    tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=2, verdict="rejected")
    assert [each["outdated"] for each in tenant.ok("GET", f"/jobs/{job_id}/renders")["data"]] == [
        False,
        True,
        True,
    ]
    for kind, body in (("clips", {}), ("exports", {"format": "csv"}), ("reels", {"seconds": 9})):
        refusal = tenant.post(f"/jobs/{job_id}/{kind}", json=body).json()
        assert refusal["code"] == "nothing_to_show" and "every highlight is rejected" in refusal["detail"]
