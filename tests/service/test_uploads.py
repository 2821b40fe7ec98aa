"""Uploads behave the same on S3 and on the folder that stands in for it."""

import random
import socket
from contextlib import suppress

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.service.caller import storage
from matchreel_cli.client import Client
from matchreel_cli.uploading import upload_file
from matchreel_store.tables.uploads import Upload
from matchreel_store.uploads import missing_parts

THREE_PARTS = random.Random(0).randbytes(34_000_000)


@pytest.fixture(params=["idle_service", "folder_service"])
def service(request):
    return request.getfixturevalue(request.param)


def stored(service, upload_id):
    ((key,),) = service.sql("SELECT object_key FROM uploads WHERE id = :id", id=upload_id)
    if service.settings["MATCHREEL_S3_BUCKET"]:
        return service.servers.s3.client.get_object(Bucket=service.bucket, Key=key)["Body"].read()
    return (service.folder / "objects" / key).read_bytes()


def send(part, content=THREE_PARTS):
    storage.put(part["url"], content=content[part["offset"] :][: part["size_bytes"]]).raise_for_status()


def send_missing(tenant, upload, content=THREE_PARTS):
    """The numbers of the parts that were asked for."""
    numbers = set()
    while parts := tenant.ok("GET", f"/uploads/{upload['id']}")["parts"]:
        numbers.add(parts[0]["number"])
        send(parts[0], content)
    return numbers


def test_parts_may_come_out_of_order_twice_and_later(service, tenant):
    upload = tenant.ok("POST", "/uploads", filename="match.ts", size_bytes=len(THREE_PARTS), multipart=True)
    path = f"/uploads/{upload['id']}"
    send(upload["parts"][2], bytes(len(THREE_PARTS)))
    send(upload["parts"][2])
    send(upload["parts"][0])
    assert tenant.post("/jobs", json={"upload_id": upload["id"]}).json()["code"] == "upload_incomplete"

    assert 2 in send_missing(tenant, upload)
    assert tenant.ok("POST", f"{path}/complete")["state"] == "complete"
    assert tenant.ok("POST", f"{path}/complete")["size_bytes"] == len(THREE_PARTS)
    assert stored(service, upload["id"]) == THREE_PARTS


def test_an_upload_cannot_be_overwritten_once_a_job_has_it(service, tenant):
    upload = tenant.ok("POST", "/uploads", filename="match.mp4")
    for content in (b"a longer first try", b"the match"):
        storage.put(upload["url"], content=content).raise_for_status()
    send_missing(tenant, upload, b"the match")
    tenant.ok("POST", "/jobs", upload_id=upload["id"])
    with suppress(httpx.TransportError):
        assert not storage.put(upload["url"], content=b"another match").is_success
    assert stored(service, upload["id"]) == b"the match"


@pytest.mark.parametrize("content", [b"short", b"longer than was said"])
def test_content_of_another_size_than_declared_makes_no_job(tenant, content):
    upload = tenant.ok("POST", "/uploads", filename="match.mp4", size_bytes=10)
    storage.put(upload["url"], content=content)
    assert tenant.post("/jobs", json={"upload_id": upload["id"]}).status_code == 409


def test_a_put_that_is_cut_off_makes_no_job(tenant):
    upload = tenant.ok("POST", "/uploads", filename="match.mp4")
    url = httpx.URL(upload["url"])
    head = b"PUT %s HTTP/1.1\r\nHost: %s\r\nContent-Length: 100\r\n\r\n" % (url.raw_path, url.netloc)
    with socket.create_connection((url.host, url.port)) as connection:
        connection.sendall(head + b"the first half")
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
    assert tenant.post("/jobs", json={"upload_id": upload["id"]}).status_code == 409


def test_submit_resumes_and_sends_no_part_twice(service, tenant, tmp_path, monkeypatch):
    class LineThatDrops(Client):
        sent, drops_at = 0, 1_000_000

        def put(self, url, size_bytes, content):
            if size_bytes < self.drops_at:
                raise ConnectionError
            super().put(url, size_bytes, content)
            self.sent += size_bytes

    monkeypatch.setenv("MATCHREEL_DATA_DIR", str(tmp_path))
    (recording := tmp_path / "match.ts").write_bytes(THREE_PARTS)
    client = LineThatDrops(service.url, tenant.key)
    with pytest.raises(ConnectionError):
        upload_file(client, recording)
    client.drops_at = 0
    upload_id = upload_file(client, recording)
    tenant.ok("POST", f"/uploads/{upload_id}/complete")
    assert client.sent == len(THREE_PARTS) and stored(service, upload_id) == THREE_PARTS

    recording.write_bytes(b"a new match")
    assert upload_file(client, recording) != upload_id


def test_the_size_limit_passes_twelve_hours_of_4k_and_refuses_more_at_once(idle_tenant):
    def start(size_bytes, **fields):
        return idle_tenant.post("/uploads", json={"filename": "a.ts", "size_bytes": size_bytes, **fields})

    at_100_megabits = 12 * 3600 * 100_000_000 // 8
    assert start(at_100_megabits, multipart=True).json()["missing_parts"] <= 10_000
    assert "multipart" in start(at_100_megabits).json()["detail"]
    assert start(10**12 + 1, multipart=True).status_code == 413


def test_a_folder_s_link_serves_one_purpose(folder_service):
    url = folder_service.new_tenant().ok("POST", "/uploads", filename="match.mp4")["url"]
    assert storage.get(url).status_code == 403
    assert storage.put(f"{url[:-8]}AAAAAAAA", content=b"a match").status_code == 403


@given(size=st.integers(1, 10**12), parts=st.integers(1, 300))
def test_parts_cover_a_file_exactly(size, parts):
    slots = missing_parts(Upload(size_bytes=size, part_bytes=-(-size // parts)), [])
    assert [slot.number for slot in slots] == list(range(1, len(slots) + 1))
    assert [slot.offset for slot in slots] + [size] == [0] + [slot.offset + slot.size for slot in slots]
