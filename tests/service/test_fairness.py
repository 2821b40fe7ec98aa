from benchmarks.service.caller import CHEAP
from benchmarks.service.deployment import deployed
from benchmarks.service.recordings import write_crowd


def test_a_backlog_holds_up_neither_another_tenant_nor_an_urgent_job(servers, tmp_path):
    recording = write_crowd(tmp_path / "match.wav", 20, [10])
    with deployed(servers) as service:
        busy, other = service.new_tenant(), service.new_tenant()
        backlog = {"upload_id": busy.upload(recording), "options": CHEAP}
        for _ in range(100):
            busy.ok("POST", "/jobs", **backlog)
        last_in = [(other, other.submit(recording)), (busy, busy.submit(recording, priority=5))]
        service.start_worker("cpu")

        for tenant, job_id in last_in:
            job = tenant.wait(job_id)
            ahead = service.sql("SELECT id FROM jobs WHERE started_at < :end", end=job["finished_at"])
            assert job["state"] == "succeeded" and len(ahead) <= 6
