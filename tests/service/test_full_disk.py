"""A disk that really is full, under the service's files or under a worker's."""

import pytest

from benchmarks.service.caller import storage
from benchmarks.service.deployment import deployed
from benchmarks.service.small_disk import can_make_small_disk, small_disk
from tests.service.publishing import ended, rendered, write_match

pytestmark = pytest.mark.skipif(not can_make_small_disk(), reason="no user namespaces")


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with small_disk(tmp_path_factory.mktemp("full") / "disk", megabytes=32) as disk:
        yield disk


@pytest.fixture(scope="module")
def service(servers, disk):
    folder_store = {"s3_bucket": "", "objects_dir": disk.folder / "objects"}
    with deployed(servers, cpu=1, disk=disk, max_faults=1, **folder_store) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return write_match(tmp_path_factory.mktemp("match") / "match.mp4")


def test_an_upload_to_a_full_store_is_refused_by_name_and_can_be_sent_again(service, tenant, disk, match):
    content = match.read_bytes()
    upload = tenant.ok("POST", "/uploads", filename=match.name)
    with disk.full(leaving_bytes=len(content) // 2):
        submitted = service.run("submit", match, f"--url={service.url}", f"--key={tenant.key}", check=False)
        assert "disk that holds the service's files is full" in submitted.stderr
        for body in (content, iter([content])):  # With its length told, and in chunks.
            refusal = storage.put(upload["url"], content=body)
            assert (refusal.status_code, refusal.json()["code"]) == (507, "disk_full")
        assert tenant.post(f"/uploads/{upload['id']}/complete").json()["code"] == "upload_incomplete"
    storage.put(upload["url"], content=content).raise_for_status()
    assert tenant.ok("POST", f"/uploads/{upload['id']}/complete")["size_bytes"] == len(content)


def blames_the_disk(error, disk):
    return (error["code"], error["retryable"]) == ("disk_full", True) and str(disk.folder) not in str(error)


def test_a_job_and_a_reel_blame_the_disk_and_not_the_recording(service, tenant, disk, match):
    upload_id = tenant.upload(match)
    tenant.ok("POST", f"/uploads/{upload_id}/complete")
    with disk.full():
        job = tenant.ok("POST", "/jobs", upload_id=upload_id, options={"signals": ["loudness"]})
        assert blames_the_disk(error := tenant.wait(job["id"])["error"], disk), error
    tenant.ok("POST", f"/jobs/{job['id']}/retry")
    tenant.result(job["id"])

    (whole,) = rendered(tenant, job["id"], "reels", seconds=20)["files"]
    for share in (0, 0.5, 0.97):
        with disk.full(leaving_bytes=int(share * whole["size_bytes"])):
            reel = ended(tenant, "renders", tenant.ok("POST", f"/jobs/{job['id']}/reels", seconds=20))
        assert blames_the_disk(reel["error"], disk), reel["error"]
    assert not list(disk.from_outside.rglob("*draft*"))
