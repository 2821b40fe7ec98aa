"""What an operator sees and relies on."""

import json
import re
from dataclasses import replace
from pathlib import Path

import yaml
from kombu import Connection
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.service.caller import eventually, storage
from benchmarks.service.deployment import deployed
from benchmarks.service.servers import running
from matchreel_local.servers import own_postgres, own_redis
from matchreel_store.deletion import apply_retention, empty_trash
from matchreel_store.logs import redact

ALERTS = Path(__file__).parents[2] / "infra" / "prometheus" / "alerts.yml"


def scrape(service):
    token = {"Authorization": f"Bearer {service.settings['MATCHREEL_METRICS_TOKEN']}"}
    families = text_string_to_metric_families(storage.get(f"{service.url}/metrics", headers=token).text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_readiness_and_doctor_name_a_queue_with_no_worker(idle_service):
    report = storage.get(f"{idle_service.url}/readyz").json()
    assert (report["status"], report["checks"]["gpu_queue"]) == ("degraded", "no worker serves the gpu queue")
    doctor = idle_service.run("doctor", check=False)
    assert doctor.returncode == 1 and re.search(r"ok +postgres.*FAIL +cpu_queue", doctor.stdout, re.DOTALL)


def test_jobs_are_taken_without_redis_and_refused_without_postgres(servers, crowd, tmp_path):
    postgres, database_url = own_postgres(tmp_path)
    redis, redis_url = own_redis(tmp_path)
    own = replace(servers, database_url=database_url, redis_url=redis_url)
    with running(postgres), deployed(own, model_dir=tmp_path / "no-weights") as service:
        tenant = service.new_tenant()
        job_id = tenant.submit(crowd)
        assert storage.get(f"{service.url}/readyz").json()["checks"]["redis"] == "Redis does not answer"

        postgres.stop()
        for response in (tenant.get(f"/jobs/{job_id}"), tenant.post("/jobs", json={"upload_id": "u"})):
            assert (response.status_code, response.json()["code"]) == (503, "database_unavailable")
            assert response.headers["Retry-After"]
        assert [storage.get(f"{service.url}/{path}").status_code for path in ("healthz", "readyz")] == [
            200,
            503,
        ]

        with running(postgres, redis):
            service.start_worker("cpu")
            assert tenant.result(job_id)["highlights"]
            assert "yamnet.tflite" in storage.get(f"{service.url}/readyz").json()["checks"]["weights"]
            service.stop()
    for url in (database_url, redis_url):
        assert re.search(r":(\w+)@", url)[1] not in service.logs()


def test_metrics_cover_queues_stages_and_failures(service, idle_service, tenant, idle_tenant, crowd):
    assert storage.get(f"{service.url}/metrics", headers=tenant.headers).status_code == 401
    idle_tenant.submit(crowd)
    waiting = scrape(idle_service)
    assert waiting["matchreel_queue_depth", "cpu"] >= 1 and waiting["matchreel_queue_age_seconds", "cpu"] > 0

    tenant.wait(tenant.submit(crowd))
    tenant.wait(tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"not a match"))["id"])
    samples = scrape(service)
    assert samples["matchreel_stage_seconds_count", "loudness"] >= 2
    assert samples[("matchreel_real_time_factor_sum",)] > 0
    assert samples["matchreel_jobs_finished_total", "failed"] >= 1
    assert any(key[0] == "matchreel_step_failures_total" and "unreadable_media" in key for key in samples)

    rules = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
    watched = {name for rule in rules for name in re.findall(r"matchreel_\w+", rule["expr"])}
    assert watched and watched <= {name for name, *_ in samples}


def test_logs_are_json_with_the_job_s_id_and_no_secret(service, tenant, crowd):
    job_id = tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"not a match"))["id"]
    tenant.wait(job_id)
    entries = [json.loads(line) for line in service.logs().splitlines() if job_id in line]
    assert {"job queued", "step started", "step failed"} <= {entry["event"] for entry in entries}

    passwords = re.findall(r":(\w+)@", service.servers.database_url + service.servers.redis_url)
    for secret in (tenant.key, service.settings["AWS_SECRET_ACCESS_KEY"], *passwords):
        assert secret not in service.logs()
    assert not re.search(r"Signature=\w", service.logs())


def test_secrets_are_struck_out_wherever_they_stand():
    secret = "S3CRET" * 5
    text = (
        f"redis://:{secret}@h mr_{secret} whsec_{secret}= /v1/files/{secret}.x ?X-Amz-Signature={secret}&a=1"
    )
    assert "S3CRET" not in redact(text) and redact(text).endswith("&a=1")


def test_workers_take_json_only(service):
    with Connection(service.settings["MATCHREEL_REDIS_URL"]) as connection:
        headers = {"task": "matchreel.advance", "id": "pickled"}
        message = (["job", "tenant"], {}, {})
        connection.Producer().publish(message, routing_key="cpu", serializer="pickle", headers=headers)
    eventually(lambda: "ContentDisallowed" in service.logs())


def test_nothing_is_removed_unless_the_operator_sets_a_retention(service, tenant, crowd, configure):
    old, recent = tenant.submit(crowd), tenant.submit(crowd)
    tenant.result(old), tenant.result(recent)
    unused = tenant.upload(b"never used")
    service.sql("UPDATE jobs SET finished_at = now() - interval '10 years' WHERE id = :id", id=old)
    service.sql(
        "UPDATE uploads SET created_at = now() - interval '10 years' WHERE tenant_id = :id",
        id=tenant.tenant_id,
    )

    def listed(kind):
        return [row["id"] for row in tenant.ok("GET", kind)["data"]]

    configure(**service.settings)
    apply_retention()
    assert listed("/jobs") == [recent, old] and unused in listed("/uploads")
    configure(MATCHREEL_RETENTION_DAYS="30")
    apply_retention()
    assert (listed("/jobs"), listed("/uploads")) == ([recent], [tenant.job(recent)["upload_id"]])

    # What a step writes while its job is being deleted goes in the second pass.
    prefix = f"tenants/{tenant.tenant_id}/jobs/{old}/"
    service.servers.s3.client.put_object(Bucket=service.bucket, Key=f"{prefix}late", Body=b"late")
    service.sql("UPDATE trash SET due_at = now() WHERE prefix = :prefix", prefix=prefix)
    empty_trash()
    assert service.object_keys(prefix) == []
