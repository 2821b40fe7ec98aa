"""The API's manners, with no worker behind it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.service.caller import Caller, storage

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def upload_id(idle_tenant):
    return idle_tenant.upload(b"a match")


def problem(response):
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


def test_keys_are_stored_hashed_and_can_be_listed_and_revoked(idle_service):
    key = idle_service.run("keys", "create", "--tenant=Rovers", "--label=ingest").stdout.strip()
    caller = Caller(idle_service.url, key)
    assert caller.get("/jobs").status_code == 200
    assert key not in str(idle_service.sql("SELECT * FROM keys"))

    (line,) = idle_service.run("keys", "list", "--tenant=rovers").stdout.splitlines()
    assert key not in line and line.endswith("active\tingest\tadmin")
    idle_service.run("keys", "revoke", line.split()[0])
    assert problem(caller.get("/jobs")) == (401, "unauthorized")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "not valid JSON"),
        ('{"priority": NaN}', 400, "not valid JSON"),
        ('{"metadata": {"a": "\\ud800"}}', 400, "not valid JSON"),
        ("[" * 100_000, 400, "recursion"),
        ("[]", 422, "object"),
        ("{}", 422, "upload_id or source"),
        ('{"upload_id": "u", "sport": "football"}', 422, "sport"),
        ('{"upload_id": "u", "options": {"sport": "/etc/sport.toml"}}', 422, "unknown sport"),
        ('{"upload_id": "u", "metadata": {"a": "\\u0000"}}', 422, "NUL"),
        ('{"upload_id": "u", "metadata": {"a": 1e999}}', 422, "out of range"),
        (json.dumps({"upload_id": "u", "metadata": {"a": "x" * 20_000}}), 422, "16 kB"),
        ('{"metadata": {"a": ' + "[" * 40 + "]" * 40 + "}}", 413, "nested"),
        (json.dumps({"metadata": {"a": "x" * 2_000_000}}), 413, "1 MB"),
        ('{"source": "ftp://example.test/match.mp4"}', 422, "source"),
        ('{"source": "s3://not-granted/match.mp4"}', 403, "granted"),
        ('{"upload_id": "upl_none"}', 404, "upl_none"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_with_its_cause(idle_tenant, body, status, cause):
    response = idle_tenant.post("/jobs", content=body, headers=JSON)
    assert problem(response)[0] == status and cause in response.json()["detail"]
    assert idle_tenant.ok("GET", "/jobs")["data"] == []


def test_errors_of_http_itself_are_problems_too(idle_tenant):
    assert problem(idle_tenant.get("/nowhere")) == (404, "not_found")
    assert problem(idle_tenant.put("/jobs")) == (405, "method_not_allowed")
    assert problem(idle_tenant.post("/jobs", data={"upload_id": "u"})) == (415, "unsupported_media_type")
    assert problem(idle_tenant.get("/jobs?status=failed")) == (422, "invalid_input")


def test_an_idempotency_key_replays_the_first_answer(idle_service, idle_tenant, upload_id):
    def create(caller=idle_tenant, **body):
        return caller.post("/jobs", json=body, headers={"Idempotency-Key": "derby"})

    assert create(upload_id="upl_none").status_code == 404
    first, again = create(upload_id=upload_id, priority=1), create(priority=1, upload_id=upload_id)
    assert (again.status_code, again.content) == (202, first.content)
    assert again.headers["Location"] == first.headers["Location"]
    assert "Idempotent-Replayed" in again.headers and "Idempotent-Replayed" not in first.headers
    assert problem(create(upload_id=upload_id, priority=2)) == (422, "idempotency_key_reused")
    assert create(idle_service.new_tenant(), upload_id=upload_id, priority=1).status_code == 404


def test_racing_requests_with_one_key_make_one_job(idle_tenant, upload_id):
    def create(_):
        return idle_tenant.post("/jobs", json={"upload_id": upload_id}, headers={"Idempotency-Key": "race"})

    with ThreadPoolExecutor(8) as pool:
        assert {response.status_code for response in pool.map(create, range(16))} <= {202, 409}
    assert len(idle_tenant.ok("GET", "/jobs")["data"]) == 1


def test_pages_hold_every_job_once_while_more_arrive(idle_tenant, upload_id):
    made = [idle_tenant.ok("POST", "/jobs", upload_id=upload_id) for _ in range(7)]
    seen, query = [], {"limit": 3}
    while query.get("cursor", True):
        page = idle_tenant.get("/jobs", params=query).json()
        seen += page["data"]
        query["cursor"] = page["next_cursor"]
        idle_tenant.ok("POST", "/jobs", upload_id=upload_id)
    assert seen == made[::-1]

    def listed(**filters):
        return [job["id"] for job in idle_tenant.get("/jobs", params=filters).json()["data"]]

    idle_tenant.ok("POST", f"/jobs/{made[2]['id']}/cancel")
    assert listed(state="canceled") == [made[2]["id"]]
    assert listed(created_after=made[3]["created_at"], created_before=made[5]["created_at"]) == [
        made[4]["id"]
    ]
    assert listed(upload_id="upl_other") == []


def test_pollers_get_an_etag_and_a_time_to_wait(idle_tenant, upload_id):
    path = f"/jobs/{idle_tenant.ok('POST', '/jobs', upload_id=upload_id)['id']}"
    queued = idle_tenant.get(path)
    unchanged = {"If-None-Match": queued.headers["ETag"]}
    polled = idle_tenant.get(path, headers=unchanged)
    assert (polled.status_code, polled.content, polled.headers["Retry-After"]) == (304, b"", "2")

    idle_tenant.ok("POST", f"{path}/cancel")
    canceled = idle_tenant.get(path, headers=unchanged)
    assert canceled.json()["state"] == "canceled" and "Retry-After" not in canceled.headers


def test_only_a_stopped_job_can_be_retried(idle_tenant, upload_id):
    path = f"/jobs/{idle_tenant.ok('POST', '/jobs', upload_id=upload_id)['id']}"
    assert problem(idle_tenant.post(f"{path}/retry")) == (409, "conflict")
    assert idle_tenant.ok("POST", f"{path}/cancel") == idle_tenant.ok("POST", f"{path}/cancel")
    assert idle_tenant.ok("POST", f"{path}/retry")["state"] == "queued"
    assert problem(idle_tenant.delete(f"/uploads/{upload_id}")) == (409, "conflict")


def test_a_full_queue_refuses_jobs_until_one_ends(folder_service):
    tenant = folder_service.new_tenant()
    upload_id = tenant.upload(b"a match")
    jobs = [tenant.ok("POST", "/jobs", upload_id=upload_id) for _ in range(3)]
    refused = tenant.post("/jobs", json={"upload_id": upload_id})
    assert problem(refused) == (429, "queue_full") and refused.headers["Retry-After"]
    tenant.ok("POST", f"/jobs/{jobs[0]['id']}/cancel")
    assert tenant.post("/jobs", json={"upload_id": upload_id}).status_code == 202


def test_the_rate_limit_holds_one_tenant_only(folder_service):
    hasty = folder_service.new_tenant()
    responses = [hasty.get("/jobs") for _ in range(101)]
    assert {response.status_code for response in responses[:100]} == {200}
    assert problem(responses[100]) == (429, "rate_limited")
    assert 1 <= int(responses[100].headers["Retry-After"]) <= 60
    assert folder_service.new_tenant().get("/jobs").status_code == 200
    assert storage.get(f"{folder_service.url}/healthz").status_code == 200
