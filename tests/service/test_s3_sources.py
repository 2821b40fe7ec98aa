"""Jobs from objects in granted buckets, named by a caller or by S3's events."""

import json
from urllib.parse import quote_plus

import psutil
import pytest

from benchmarks.service.caller import CHEAP, eventually
from benchmarks.service.deployment import deployed
from benchmarks.service.recordings import write_crowd
from benchmarks.service.servers import aws_client, running, s3_server


class Inbox:
    """A folder of a bucket, granted to a tenant of its own."""

    def __init__(self, service, s3, bucket):
        self.tenant, self.s3, self.bucket = service.new_tenant(), s3, bucket
        address = f"s3://{bucket}/club"
        service.run("tenants", "grant", self.tenant.name, address, "--suffix=.WAV", "--signals=loudness")

    def put(self, key, content):
        self.s3.put_object(Bucket=self.bucket, Key=key, Body=content)

    def submit(self, key):
        return self.tenant.post("/jobs", json={"source": f"s3://{self.bucket}/{key}", "options": CHEAP})

    def event(self, key, name="ObjectCreated:CompleteMultipartUpload"):
        subject = {"bucket": {"name": self.bucket}, "object": {"key": quote_plus(key), "sequencer": "0A"}}
        return {"Records": [{"eventVersion": "2.1", "eventName": name, "s3": subject}]}

    def notify(self, event):
        return self.tenant.ok("POST", "/s3-events", **event)["data"]


@pytest.fixture(scope="module")
def inbox(service):
    service.servers.s3.client.create_bucket(Bucket="broadcasts")
    return Inbox(service, service.servers.s3.client, "broadcasts")


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """Two recordings, whose highlights lie apart."""
    folder = tmp_path_factory.mktemp("takes")
    return [write_crowd(folder / f"{roar_s}.wav", 120, [roar_s]).read_bytes() for roar_s in (30, 90)]


def peak_s(tenant, job):
    (highlight,) = tenant.result(job["id"])["highlights"]
    return highlight["peak_s"]


def test_overwriting_the_object_changes_no_job(inbox, takes):
    inbox.put("club/final.wav", takes[0])
    job = inbox.submit("club/final.wav").json()
    eventually(lambda: inbox.tenant.steps(job["id"])[0]["state"] == "done")
    inbox.put("club/final.wav", takes[1])
    assert peak_s(inbox.tenant, job) < 60
    assert peak_s(inbox.tenant, inbox.tenant.ok("POST", f"/jobs/{job['id']}/rerun", priority=1)) < 60
    assert peak_s(inbox.tenant, inbox.submit("club/final.wav").json()) > 60


def test_an_object_overwritten_before_its_copy_fails_the_job(service, inbox, takes):
    inbox.put("club/late.wav", takes[0])
    cpu_worker = psutil.Process(service.processes[1].pid)
    cpu_worker.suspend()
    try:
        job = inbox.submit("club/late.wav").json()
        inbox.put("club/late.wav", takes[1])
    finally:
        cpu_worker.resume()
    assert inbox.tenant.wait(job["id"])["error"]["code"] == "source_changed"


@pytest.mark.parametrize("key", ["rival/a.wav", "club-rivals/a.wav", "club/../rival/a.wav", "club"])
def test_nothing_outside_the_grant_is_read(inbox, key):
    for existing in ("rival/a.wav", "club-rivals/a.wav"):
        inbox.put(existing, b"a match")
    assert inbox.submit(key).status_code == 403
    assert inbox.notify(inbox.event(key)) == []


def test_a_grant_is_one_tenant_s_and_never_of_the_service_s_own_bucket(service, inbox, tenant):
    inbox.put("club/own.wav", b"a match")
    assert tenant.post("/jobs", json={"source": "s3://broadcasts/club/own.wav"}).status_code == 403
    assert tenant.ok("POST", "/s3-events", **inbox.event("club/own.wav"))["data"] == []
    refused = service.run("tenants", "grant", tenant.name, f"s3://{service.bucket}/tenants", check=False)
    assert "every tenant's files" in refused.stderr
    assert f"{inbox.tenant.tenant_id}\ts3://broadcasts/club/\n" in service.run("tenants", "list").stdout


def test_events_that_come_twice_or_late_start_one_job_for_each_content(inbox, takes):
    key = "club/cup final+é.wav"
    inbox.put(key, takes[0])
    inbox.put(key, takes[1])
    (job,) = inbox.notify(inbox.event(key))
    assert inbox.notify(inbox.event(key, "ObjectCreated:Put")) == []
    assert job["source"] == f"s3://broadcasts/{key}" and peak_s(inbox.tenant, job) > 60

    inbox.put(key, takes[0])
    assert inbox.notify(inbox.event(key, "ObjectRemoved:Delete")) == []
    assert len(inbox.notify(inbox.event(key))) == 1


def test_events_of_no_match_start_nothing(inbox):
    inbox.put("club/poster.png", b"a picture")
    assert inbox.notify(inbox.event("club/poster.png")) == []
    assert inbox.notify(inbox.event("club/deleted-since.wav")) == []
    assert inbox.notify({"Service": "Amazon S3", "Event": "s3:TestEvent", "Bucket": "broadcasts"}) == []


def test_a_match_landing_in_the_bucket_is_all_it_takes(servers, takes, tmp_path):
    """On moto, since SeaweedFS sends no events."""
    aws = s3_server(tmp_path, moto=True)
    with running(aws.process):
        sqs = aws_client("sqs", aws.endpoint, aws.credentials)
        queue_url = sqs.create_queue(QueueName="arrivals")["QueueUrl"]

        def attributes():
            return sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=["All"])["Attributes"]

        aws.client.create_bucket(Bucket="broadcasts")
        to_queue = {"QueueArn": attributes()["QueueArn"], "Events": ["s3:ObjectCreated:*"]}
        aws.client.put_bucket_notification_configuration(
            Bucket="broadcasts", NotificationConfiguration={"QueueConfigurations": [to_queue]}
        )
        own_url = f"{aws.endpoint}/{queue_url.split('/', 3)[3]}"
        with deployed(servers, cpu=1, s3_endpoint=aws.endpoint, events_queue_url=own_url) as service:
            inbox = Inbox(service, aws.client, "broadcasts")
            inbox.put("club/final.wav", takes[0])
            (job,) = eventually(lambda: inbox.tenant.ok("GET", "/jobs")["data"])
            assert peak_s(inbox.tenant, job) < 60

            by_sns = {"Type": "Notification", "Message": json.dumps(inbox.event("club/final.wav"))}
            sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps(by_sns))
            left = ("ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible")
            eventually(lambda: {attributes()[name] for name in left} == {"0"})
            assert len(inbox.tenant.ok("GET", "/jobs")["data"]) == 1
