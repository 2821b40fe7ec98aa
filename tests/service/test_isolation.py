"""Every route of the OpenAPI document, called with no key and with another tenant's."""

import re

import pytest
from sqlalchemy.orm import Session

from benchmarks.service.caller import CHEAP, eventually, listening_receiver, storage
from matchreel.models.files import Bundle, Card
from matchreel_store.tables.publishing import Training
from matchreel_store.tables.steps import Step

BODIES = {
    "create_catch_up_reel": {"seconds": 20},
    "post_events": {"events": [{"minute": 1, "event": "goal"}]},
    "post_chat": {"messages": [{"text": "Mine now"}]},
    "change_model": {"is_default": True},
    "create_reel": {"seconds": 20},
    "create_export": {"format": "csv"},
    "give_feedback": {"start_s": 1, "end_s": 5},
    "edit_highlight": {"title": "Mine now"},
    "correct_transcript": {"cues": [{"number": 1, "text": "Mine now"}]},
    "change_feedback": {"verdict": "accepted"},
}


@pytest.fixture(scope="module")
def operations(service):
    paths = storage.get(f"{service.url}/v1/openapi.json").json()["paths"]
    return [
        (method.upper(), path.removeprefix("/v1"), operation["operationId"])
        for path, methods in paths.items()
        for method, operation in methods.items()
        if path not in ("/healthz", "/readyz")
    ]


@pytest.fixture(scope="module")
def owner(service, crowd):
    """A tenant with one of everything. Its `ids` are keyed by the routes' parameters."""
    owner = service.new_tenant()
    model = Bundle(Card(name="own", version="1", data="none", terms="none"), {}).to_bytes()
    with listening_receiver() as receiver:
        webhook_id = owner.ok("POST", "/webhooks", url=receiver.url)["id"]
        job = owner.wait(owner.submit(crowd, metadata={"club": "rovers"}))
        eventually(lambda: receiver.requests)
    # A real training would need several reviewed matches, and its row is all that matters here.
    with Session(service.engine) as session, session.begin():
        work = {"task": "train", "stage": "train", "queue": "cpu", "priority": 0, "state": "canceled"}
        session.add(step := Step(tenant_id=owner.tenant_id, subject_id="trn_own", **work))
        session.flush()
        session.add(Training(id="trn_own", tenant_id=owner.tenant_id, sport="general", step_id=step.id))
    stream = owner.ok("POST", "/streams", source=receiver.url)
    owner.ok("POST", f"/streams/{stream['id']}/stop")  # No worker serves it.
    owner.ids = {
        "stream_id": stream["id"],
        "highlight_id": "h1",
        "number": "1",
        "training_id": "trn_own",
        "render_id": owner.ok("POST", f"/jobs/{job['id']}/exports", **BODIES["create_export"])["id"],
        "feedback_id": owner.ok("POST", f"/jobs/{job['id']}/feedback", **BODIES["give_feedback"])["id"],
        "brand_id": owner.ok("POST", "/brands", name="Rovers")["id"],
        "roundup_id": owner.ok("POST", "/roundups", seconds=2, matches=[{"job_id": job["id"]}])["id"],
        "job_id": job["id"],
        "upload_id": job["upload_id"],
        "webhook_id": webhook_id,
        "delivery_id": receiver.requests[0][1]["webhook-id"],
        "model_id": owner.ok("POST", "/models", upload_id=owner.upload(model), is_default=True)["id"],
    }
    return owner


def test_every_route_needs_a_key(service, operations):
    for method, path, _ in operations:
        url = f"{service.url}/v1{re.sub(r'{.*?}', 'x', path)}"
        for headers in ({}, {"Authorization": "Bearer mr_guess"}):
            assert storage.request(method, url, headers=headers).status_code == 401, (method, path)


def test_no_route_reaches_another_tenant_s_rows(operations, owner, tenant):
    for method, path, name in operations:
        body = BODIES.get(name, {}) if method in ("POST", "PATCH", "PUT") else None
        if "{" in path:
            response = tenant.request(method, path.format(**owner.ids), json=body)
            assert response.status_code == 404, (method, path, response.text)
        elif method == "GET":
            shown = tenant.get(path).raise_for_status().text
            assert not [row_id for row_id in owner.ids.values() if "_" in row_id and row_id in shown], path
    for method, path, _ in operations:
        if method == "GET":
            assert owner.get(path.format(**owner.ids)).status_code == 200, path


def test_no_body_or_filter_reaches_another_tenant_s_rows(owner, tenant, crowd):
    own, theirs = tenant.upload(crowd), owner.ids
    job = tenant.wait(tenant.ok("POST", "/jobs", upload_id=own, options=CHEAP)["id"])
    for path, body in [
        ("/jobs", {"upload_id": theirs["upload_id"]}),
        ("/jobs", {"upload_id": own, "captions_id": theirs["upload_id"]}),
        ("/jobs", {"upload_ids": [own, theirs["upload_id"]]}),
        ("/jobs", {"upload_id": own, "captions_ids": [theirs["upload_id"]]}),
        ("/jobs", {"upload_id": own, "chat_id": theirs["upload_id"]}),
        ("/jobs", {"upload_id": own, "model_id": theirs["model_id"]}),
        (f"/jobs/{job['id']}/rerun", {"model_id": theirs["model_id"]}),
        (f"/jobs/{job['id']}/rerun", {"captions_id": theirs["upload_id"]}),
        ("/brands", {"name": "Theirs", "opening_id": theirs["upload_id"]}),
        ("/roundups", {"seconds": 9, "matches": [{"job_id": job["id"]}, {"job_id": theirs["job_id"]}]}),
        ("/jobs", {"upload_id": own, "outputs": [{"kind": "clips", "brand_id": theirs["brand_id"]}]}),
        (f"/jobs/{job['id']}/reels", {"seconds": 9, "brand_id": theirs["brand_id"]}),
        ("/roundups", {"seconds": 9, "matches": [{"job_id": job["id"]}], "brand_id": theirs["brand_id"]}),
        ("/models", {"upload_id": theirs["upload_id"]}),
    ]:
        assert tenant.post(path, json=body).status_code == 404, body
    assert tenant.ok("GET", f"/jobs?upload_id={theirs['upload_id']}")["data"] == []
    for query in (
        f"/search?job_id={theirs['job_id']}",
        "/search?metadata=club=rovers",
        "/jobs?metadata=club=rovers",
    ):
        assert owner.ok("GET", query)["data"]
        assert tenant.ok("GET", query)["data"] == []
    assert job["model_id"] is None


def test_neither_objects_nor_stored_signals_are_shared(service, owner, tenant, crowd):
    (key, *_) = service.object_keys(f"tenants/{owner.tenant_id}/uploads/")
    assert tenant.post("/jobs", json={"source": f"s3://{service.bucket}/{key}"}).status_code == 403

    job_id = tenant.submit(crowd)
    tenant.result(job_id)
    assert all(step["attempts"] for step in tenant.steps(job_id))


def test_a_presigned_url_opens_no_other_object(service, owner, tenant):
    if not service.servers.s3.is_seaweed:
        pytest.skip("moto checks no signatures")
    upload = tenant.ok("POST", "/uploads", filename="match.mp4")
    bent = (
        upload["url"].replace(tenant.tenant_id, owner.tenant_id).replace(upload["id"], owner.ids["upload_id"])
    )
    assert storage.put(bent, content=b"a match").status_code == 403
    assert storage.get(bent.partition("?")[0]).status_code == 403
