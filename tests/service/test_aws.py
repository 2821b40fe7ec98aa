"""What AWS, and stores other than SeaweedFS, do differently. Loopback stand-ins play their part."""

import base64
import hashlib
import itertools
import json
import re
import time
from pathlib import Path
from urllib.parse import parse_qs, quote_plus, urlsplit

import pytest

from benchmarks.service.caller import CHEAP, eventually, storage
from benchmarks.service.deployment import deployed
from benchmarks.service.recordings import write_crowd
from benchmarks.service.servers import aws_client, running, s3_server
from matchreel_store.objects import objects
from matchreel_store.objects.protocol import PartSlot
from matchreel_workers.event_queue import EventQueue
from tests.service.publishing import rendered
from tests.service.s3_front import s3_front

POLICY = Path(__file__).parents[2] / "infra" / "s3" / "iam-policy.json"


@pytest.fixture(scope="module")
def aws(tmp_path_factory):
    """moto, which has regions and SQS."""
    server = s3_server(tmp_path_factory.mktemp("aws"), moto=True)
    with running(server.process):
        yield server


@pytest.fixture(scope="module")
def open_front(servers):
    with s3_front(servers.s3.endpoint) as front:
        yield front


@pytest.fixture
def front(open_front):
    open_front.requests.clear()
    yield open_front
    open_front.refusal = lambda request: None


@pytest.fixture(scope="module")
def service(servers, open_front):
    with deployed(servers, cpu=1, s3_endpoint=open_front.url, max_faults=1, lease_s=5) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def club(service):
    """A tenant with a grant of s3://feeds/club/."""
    service.servers.s3.client.create_bucket(Bucket="feeds")
    with service.new_tenant() as tenant:
        service.run("tenants", "grant", tenant.name, "s3://feeds/club", "--signals=loudness")
        yield tenant


@pytest.fixture(scope="module")
def land(service, club, tmp_path_factory):
    content = write_crowd(tmp_path_factory.mktemp("landed") / "match.wav", 60, [30]).read_bytes()

    def land(key, **fields):
        service.servers.s3.client.put_object(Bucket="feeds", Key=key, Body=content, **fields)
        return f"s3://feeds/{key}"

    return land


def signed_region(url):
    return parse_qs(urlsplit(url).query)["X-Amz-Credential"][0].split("/")[2]


@pytest.mark.parametrize("region", ["eu-west-2", "us-west-2", ""])
def test_urls_are_signed_for_the_bucket_s_own_region(aws, configure, monkeypatch, region):
    bucket = {"MATCHREEL_S3_BUCKET": f"in-london-{region}-0", "MATCHREEL_S3_ENDPOINT": aws.endpoint}
    configure(**aws.credentials, **bucket, AWS_REGION="eu-west-2")
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    objects().prepare()

    configure(AWS_REGION=region)
    store = objects()
    part_url = store.part_url("key", store.start_multipart("key"), PartSlot(1, 0, 5))
    urls = (part_url, store.location("key"), store.download_url("key", "reel.mp4"))
    assert set(map(signed_region, urls)) == {"eu-west-2"}


def test_submit_asks_again_for_urls_that_have_expired(service, tenant, front, tmp_path):
    (tmp_path / "match.ts").write_bytes(bytes(17 * 2**20))
    submit = ("submit", tmp_path / "match.ts", f"--url={service.url}", f"--key={tenant.key}")
    front.refusal = lambda request: "partNumber" in request.path and (403, "SignatureDoesNotMatch")
    assert "answered 403" in service.run(*submit, check=False).stderr

    tries = itertools.count()
    front.refusal = lambda request: (
        "partNumber=2" in request.path and not next(tries) and (400, "ExpiredToken")
    )
    job = tenant.job(service.run(*submit).stdout.strip())
    assert tenant.ok("GET", f"/uploads/{job['upload_id']}")["state"] == "complete"


def test_a_render_signs_each_read_anew(service, tenant, front, crowd):
    job_id = tenant.submit(crowd)
    tenant.result(job_id)
    front.requests.clear()

    def reads():
        return [request.path for request in front.requests if "X-Amz-Signature" in request.path]

    def expire_the_first_url(request):
        if reads() == [request.path]:
            time.sleep(1.1)  # URLs signed within one second are the same.
            return 503, "SlowDown"
        return request.path in reads()[:1] and (400, "ExpiredToken")

    front.refusal = expire_the_first_url
    assert rendered(tenant, job_id, "reels", seconds=20)["files"]
    assert len(set(reads())) > 1


def test_a_deletion_carries_its_md5_and_one_that_fails_is_reported_until_it_is_done(service, tenant, front):
    def deletions():
        return storage.get(f"{service.url}/readyz").json()["checks"]["deletions"]

    def demand_md5(request):
        md5 = base64.b64encode(hashlib.md5(request.body).digest()).decode()
        return (
            "?delete" in request.path and request.headers["Content-MD5"] != md5 and (400, "MissingContentMD5")
        )

    upload_id = tenant.upload(b"a match")
    tenant.ok("POST", f"/uploads/{upload_id}/complete")
    front.refusal = lambda request: "?delete" in request.path and (403, "AccessDenied")
    tenant.ok("DELETE", f"/uploads/{upload_id}")
    assert "DeleteObjects with 403 AccessDenied" in deletions()
    assert service.object_keys(f"tenants/{tenant.tenant_id}/")

    front.refusal = demand_md5
    service.sql("UPDATE trash SET due_at = now()")
    eventually(lambda: deletions() == "ok")
    assert service.object_keys(f"tenants/{tenant.tenant_id}/") == []


def test_a_copy_that_is_denied_says_so_and_leaves_the_tags_behind(service, club, land, front):
    front.refusal = lambda request: "x-amz-copy-source" in request.headers and (403, "AccessDenied")
    job = club.ok("POST", "/jobs", source=land("club/tagged.wav", Tagging="expire=soon"), options=CHEAP)
    error = club.wait(job["id"])["error"]
    assert (error["code"], error["retryable"]) == ("source_denied", True) and "AccessDenied" in error[
        "message"
    ]

    front.refusal = lambda request: None
    club.ok("POST", f"/jobs/{job['id']}/retry")
    assert club.result(job["id"])["highlights"]
    copies = (request for request in front.requests if "x-amz-copy-source" in request.headers)
    assert {request.headers["x-amz-tagging-directive"] for request in copies} == {"REPLACE"}


def from_eventbridge(key, kind="Object Created"):
    detail = {"version": "0", "bucket": {"name": "feeds"}, "object": {"key": key, "size": 5}}
    return {"version": "0", "detail-type": kind, "source": "aws.s3", "detail": detail}


def notification(*keys):
    subjects = ({"bucket": {"name": "feeds"}, "object": {"key": key}} for key in keys)
    return {"Records": [{"eventName": "ObjectCreated:Put", "s3": subject} for subject in subjects]}


def test_sqs_keeps_every_message_that_is_still_owed_a_job(service, club, land, front, aws, configure):
    landed = {land(f"club/{name}.wav") for name in ("a+b", "cup final", "by sns", "beside")}
    land("club/locked.wav")
    front.refusal = lambda request: "locked" in request.path and (403, "AccessDenied")
    dealt_with = [
        from_eventbridge("club/a+b.wav"),
        from_eventbridge(quote_plus("club/cup final.wav")),
        {"Type": "Notification", "Message": json.dumps(from_eventbridge("club/by sns.wav"))},
        from_eventbridge("club/locked.wav", "Object Deleted"),
        notification("club/deleted-since.wav"),
        {"Service": "Amazon S3", "Event": "s3:TestEvent", "Bucket": "feeds"},
    ]
    kept = [notification("club/locked.wav", "club/beside.wav"), {"order": 7}, [1], {"Message": "hello"}]
    sqs = aws_client("sqs", aws.endpoint, aws.credentials)
    path = sqs.create_queue(QueueName="mixed", Attributes={"VisibilityTimeout": "0"})["QueueUrl"].split(
        "/", 3
    )[3]
    queue = {"QueueUrl": f"{aws.endpoint}/{path}"}
    for message in dealt_with + kept:
        sqs.send_message(**queue, MessageBody=json.dumps(message))

    configure(**service.settings)
    EventQueue(queue["QueueUrl"]).poll()
    left = sqs.receive_message(**queue, MaxNumberOfMessages=10)["Messages"]
    assert {message["Body"] for message in left} == set(map(json.dumps, kept))
    assert landed <= {job["source"] for job in club.ok("GET", "/jobs")["data"]}
    assert club.post("/s3-events", json=kept[0]).json()["code"] == "source_denied"
    assert club.post("/s3-events", json=kept[1]).status_code == 422


def action_of(request):
    """By AWS's table of the permission that each operation needs."""
    _, _, key = urlsplit(request.path).path.lstrip("/").partition("/")
    asked = "&".join(sorted(re.findall(r"[?&](uploads|uploadId|delete|tagging|acl|cors)\b", request.path)))
    return {
        ("HEAD", False, ""): "ListBucket",
        ("GET", False, ""): "ListBucket",
        ("GET", False, "uploads"): "ListBucketMultipartUploads",
        ("POST", False, "delete"): "DeleteObject",
        ("HEAD", True, ""): "GetObject",
        ("GET", True, ""): "GetObject",
        ("GET", True, "uploadId"): "ListMultipartUploadParts",
        ("PUT", True, ""): "PutObject",
        ("PUT", True, "uploadId"): "PutObject",
        ("POST", True, "uploads"): "PutObject",
        ("POST", True, "uploadId"): "PutObject",
        ("DELETE", True, ""): "DeleteObject",
        ("DELETE", True, "uploadId"): "AbortMultipartUpload",
    }.get((request.command, bool(key), asked))


def test_the_iam_policy_is_enough_for_a_job_s_whole_life(service, club, land, front, crowd):
    policy = POLICY.read_text().replace("SERVICE-BUCKET", service.bucket).replace("GRANTED-BUCKET", "feeds")
    allowed = {
        (action, rule["Resource"]) for rule in json.loads(policy)["Statement"] for action in rule["Action"]
    }

    def is_denied(request):
        bucket, _, key = urlsplit(request.path).path.lstrip("/").partition("/")
        of_objects = "/*" if key or "?delete" in request.path else ""
        return (f"s3:{action_of(request)}", f"arn:aws:s3:::{bucket}{of_objects}") not in allowed

    copied = club.ok("POST", "/jobs", source=land("club/policy.wav"), options=CHEAP)["id"]
    for job_id in (copied, club.submit(crowd)):
        club.result(job_id)
        club.ok("DELETE", f"/jobs/{job_id}")
    club.ok("DELETE", f"/uploads/{club.upload(b'given up')}")
    assert [(request.command, request.path) for request in front.requests if is_denied(request)] == []
    assert len(set(map(action_of, front.requests))) == 7
