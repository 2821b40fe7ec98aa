import os
from typing import get_args

import pytest

from benchmarks.service.caller import CHEAP
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.recordings import write_crowd
from matchreel.choices import Speed
from matchreel.errors import InvalidInput
from matchreel.models.catalog import whisper_size
from matchreel.options import Options
from matchreel_store.database import transaction
from matchreel_store.dispatch import enqueue
from matchreel_store.settings import check_whisper_size
from matchreel_workers.maintenance import sweep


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


@pytest.fixture(scope="module")
def store(servers):
    deployment = Deployment(servers, jobs_at_once=2)
    yield deployment
    deployment.stop()


class Orders:
    """Steps as the store holds them, with workers that only say how many slots they have."""

    def __init__(self, store, slots):
        self.store, self.tenants = store, {name: store.new_tenant().tenant_id for name in "abc"}
        store.sql("DELETE FROM steps")
        store.sql("DELETE FROM workers")
        store.sql("INSERT INTO workers VALUES ('cpu@here', 'cpu', '[]', now() + '1h', :slots)", slots=slots)

    def add(self, *names, stage="preview"):
        """A name begins with its tenant's."""
        for name in names:
            with transaction() as session:
                enqueue(session, "render", tenant_id=self.tenants[name[0]], subject_id=name).stage = stage

    def sent(self):
        return {name for (name,) in self.store.sql("SELECT subject_id FROM steps WHERE sent_at IS NOT NULL")}

    def finish(self, name):
        self.store.sql("DELETE FROM steps WHERE subject_id = :name", name=name)
        sweep()


@pytest.mark.parametrize(
    ("slots", "of_one_tenant", "of_all"), [(1, 1, 1), (2, 1, 1), (3, 1, 2), (4, 2, 3), (8, 4, 6)]
)
def test_long_work_leaves_slots_for_jobs_and_for_other_tenants(
    store, configure, slots, of_one_tenant, of_all
):
    configure(**store.settings)
    orders = Orders(store, slots)
    orders.add(*(f"a{number}" for number in range(6)))
    assert len(orders.sent()) == of_one_tenant
    orders.add("b1", "b2", "c1", stage="train")
    assert len(orders.sent()) == of_all

    orders.add("a-quick", stage="export")
    assert "a-quick" in orders.sent()


def test_tenants_take_turns_at_long_work(store, configure):
    configure(**store.settings)
    orders, turns = Orders(store, slots=2), []
    orders.add("a1", "a2", "a3", "a4", "b1", "b2", "c1")
    while orders.sent():
        turns += orders.sent()
        orders.finish(turns[-1])
    assert turns == ["a1", "b1", "c1", "a2", "b2", "a3", "a4"]


def test_renders_that_never_end_do_not_hold_up_another_tenant_s_job(servers, tmp_path):
    recording = write_crowd(tmp_path / "match.wav", 60, [30])
    with deployed(servers, cpu=2, s3_bucket="") as service:
        busy, other = service.new_tenant(), service.new_tenant()
        busy.result(job_id := busy.submit(recording))
        # With a named pipe in the recording's place, reading it waits for ever.
        (stored,) = service.folder.glob("objects/tenants/*/uploads/*/content")
        stored.unlink()
        os.mkfifo(stored)
        reels = [busy.ok("POST", f"/jobs/{job_id}/reels", seconds=20)["id"] for _ in range(3)]
        assert other.result(other.submit(recording))["highlights"]
        states = [busy.ok("GET", f"/renders/{reel}")["state"] for reel in reels]
        assert states == ["processing", "queued", "queued"]


def test_a_tenant_may_ask_only_for_the_whisper_sizes_on_offer(idle_tenant, crowd):
    job = {"upload_id": idle_tenant.upload(crowd)}
    first = idle_tenant.ok("POST", "/jobs", **job, options={"whisper": "small"})
    large = {"options": {"whisper": "large-v3"}}
    for path, body in (("/jobs", job | large), (f"/jobs/{first['id']}/rerun", large)):
        refusal = idle_tenant.post(path, json=body)
        assert refusal.status_code == 422 and "MATCHREEL_WHISPER_SIZES" in refusal.json()["detail"]


def test_the_operator_s_whisper_sizes_hold_for_speeds_too(monkeypatch):
    monkeypatch.setenv("MATCHREEL_WHISPER_SIZES", "medium, base")
    check_whisper_size(Options(whisper="medium"))
    with pytest.raises(InvalidInput, match="choose among medium, base"):
        check_whisper_size(Options(whisper="tiny"))
    for device, sizes in (("cpu", ["base"] * 3), ("cuda", ["base", "medium", "medium"])):
        assert [whisper_size(Options(speed=speed), device) for speed in get_args(Speed)] == sizes
