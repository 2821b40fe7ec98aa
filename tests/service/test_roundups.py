"""Brands, round-ups and corrected captions, through the service."""

import io
import re

import pytest
from PIL import Image

from matchreel.render.brand import Brand
from matchreel_cli.client import Client
from matchreel_cli.uploading import upload_brand
from matchreel_store.cut_cache import JobCuts
from matchreel_store.database import transaction
from matchreel_store.tables.jobs import Job
from tests.publish.staging import FAST, ffmpeg, frames_of, generated
from tests.service.publishing import downloaded, ended, rendered
from tests.service.staged_matches import staged_job


def logo():
    Image.new("RGB", (20, 20), "#20c040").save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_a_branded_roundup_of_picked_moments_goes_with_either_job(service, tenant, configure, tmp_path):
    configure(**service.settings)
    ffmpeg(*generated("color=black:160x90:r=5:d=120"), *FAST, match := tmp_path / "match.mp4")
    first, second = (
        staged_job(service, tenant, content=match.read_bytes(), filename=it) for it in ("a.mp4", "b.mp4")
    )
    (tmp_path / "logo.png").write_bytes(logo())
    client, brand = Client(service.url, tenant.key), Brand(logo=tmp_path / "logo.png")
    brand_id = upload_brand(client, "Rovers", brand)
    assert upload_brand(client, "Rovers", brand) == brand_id
    tenant.ok("PATCH", f"/jobs/{second}/transcript", cues=[{"number": 1, "text": "Ødegaard scores"}])
    (said,) = tenant.ok("GET", "/search?q=odegaard+scores&kind=speech")["data"]
    matches = [
        {"job_id": first, "highlight_ids": ["h60000"]},
        {"job_id": said["job_id"], "moments": [{"start_s": 22, "end_s": 26}]},
    ]
    order = tenant.ok(
        "POST", "/roundups", matches=matches, seconds=12, brand_id=brand_id, captions="file", snap=False
    )
    roundup = ended(tenant, "renders", order)

    assert [(cut["match"], cut["highlights"]) for cut in roundup["cuts"]] == [(1, [2]), (2, [])], roundup
    video, captions = (downloaded(file, tmp_path) for file in roundup["files"])
    assert frames_of(video, 160, 90, "rgb24")[-1, 9, 150] == pytest.approx([32, 192, 64], abs=25)
    assert "Ødegaard scores" in captions.read_text()
    assert [it["job_ids"] for it in tenant.ok("GET", f"/jobs/{second}/renders")["data"]] == [[first, second]]
    (edl,) = rendered(tenant, second, "exports", format="edl", reel_id=roundup["id"])["files"]
    assert re.findall("NAME: +(.*)", downloaded(edl, tmp_path).read_text()) == ["a.mp4", "b.mp4"]
    assert [it["id"] for it in tenant.ok("GET", "/roundups")["data"]] == [roundup["id"]]
    clips = rendered(tenant, first, "clips", events=["goal"], brand_id=brand_id, snap=False)
    assert [cut["event"] for cut in clips["cuts"]] == ["goal"]

    assert service.object_keys(f"tenants/{tenant.tenant_id}/jobs/{second}/cuts/")
    tenant.ok("DELETE", f"/jobs/{second}")
    tenant.ok("DELETE", f"/brands/{brand_id}")
    assert tenant.get(f"/renders/{roundup['id']}").status_code == 404
    left = service.object_keys(f"tenants/{tenant.tenant_id}/")
    assert not [key for key in left if roundup["id"] in key or second in key or brand_id in key]


def test_what_cannot_be_made_is_refused_at_once(idle_service, idle_tenant, configure):
    configure(**idle_service.settings)
    tenant, job_id = idle_tenant, staged_job(idle_service, idle_tenant, filename="a.mp4")
    one = {"job_id": job_id}
    for path, body, why in [
        ("/roundups", {"seconds": 9, "matches": [one, one]}, "twice"),
        ("/roundups", {"seconds": 9, "matches": [one | {"highlight_ids": ["h1"]}]}, "no highlight h1"),
        (
            "/roundups",
            {"seconds": 9, "matches": [one | {"moments": [{"start_s": 130, "end_s": 140}]}]},
            "120 s",
        ),
        (f"/jobs/{job_id}/clips", {"players": ["Nobody"]}, "players are not known"),
        (f"/jobs/{job_id}/reels", {"seconds": 9, "brand": "brand.toml"}, "brand"),
        ("/brands", {"name": "Rovers", "logo_id": tenant.upload(b"<svg/>", "logo.svg")}, "is not a PNG"),
        ("/brands", {"name": "Rovers", "opening_id": tenant.upload(b"a clip")}, "not a whole MP4"),
    ]:
        refusal = tenant.post(path, json=body)
        assert refusal.status_code == 422 and why in refusal.json()["detail"], refusal.text
    brand_id = tenant.ok("POST", "/brands", name="Rovers")["id"]
    tenant.ok("POST", f"/jobs/{job_id}/reels", seconds=9, brand_id=brand_id)
    assert tenant.delete(f"/brands/{brand_id}").status_code == 409


def test_a_tenants_cached_cuts_keep_to_the_limit(idle_service, idle_tenant, configure):
    configure(**idle_service.settings, MATCHREEL_CUT_CACHE_GB="0.000000025")
    job_id = staged_job(idle_service, idle_tenant)
    with transaction() as session:
        cuts = JobCuts(session.get_one(Job, job_id))
    for key in "abc":
        cuts.put({key: b"0123456789"})
        assert cuts.get("a")
    assert [bool(cuts.get(key)) for key in "abc"] == [True, False, True]
    assert len(idle_service.object_keys(f"{cuts.job.prefix}cuts/")) == 2
