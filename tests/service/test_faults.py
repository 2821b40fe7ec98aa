"""Steps that hang, crash or are stopped. A named pipe in the input's place makes ffprobe wait for ever."""

import multiprocessing
import os
from contextlib import suppress

import psutil
import pytest

from benchmarks.service.caller import CHEAP, eventually
from benchmarks.service.deployment import deployed
from benchmarks.service.recordings import write_crowd
from matchreel_store.objects.folder import FolderObjects


@pytest.fixture(scope="module")
def service(servers):
    with deployed(servers, cpu=1, s3_bucket="", lease_s=5, max_faults=2) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_crowd(tmp_path_factory.mktemp("faults") / "match.wav", 90, [40])


class HangingJob:
    def __init__(self, service, tenant, recording):
        upload_id = tenant.upload(recording)
        tenant.ok("POST", f"/uploads/{upload_id}/complete")
        self.service, self.recording = service, recording
        (self.input,) = service.folder.glob(f"objects/tenants/*/uploads/{upload_id}/content")
        self.input.unlink()
        os.mkfifo(self.input)
        self.id = tenant.ok("POST", "/jobs", upload_id=upload_id, options=CHEAP)["id"]

    def ffprobe(self):
        def find():
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if str(self.input) in process.cmdline():
                        return process
            return None

        return eventually(find)

    def mend(self):
        self.input.unlink()
        self.input.write_bytes(self.recording.read_bytes())


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_cancel_stops_ffmpeg_and_a_retry_goes_on(service, tenant, recording):
    job = HangingJob(service, tenant, recording)
    ffprobe = job.ffprobe()
    assert (tenant.job(job.id)["state"], tenant.job(job.id)["stage"]) == ("processing", "prepare")
    assert tenant.ok("POST", f"/jobs/{job.id}/cancel")["state"] == "canceled"
    eventually(lambda: is_gone(ffprobe), timeout_s=60)  # Its own time limit is twice that.
    job.mend()
    tenant.ok("POST", f"/jobs/{job.id}/retry")
    assert tenant.result(job.id)["highlights"]


def test_a_file_that_crashes_its_worker_fails_its_own_job_and_no_other(service, tenant, recording):
    poison = HangingJob(service, tenant, recording)
    bystander = tenant.submit(recording)
    for _ in range(2):
        ffprobe = poison.ffprobe()
        scratch = service.folder / "scratch" / ffprobe.environ()["TMPDIR"]
        (scratch / "half-written").touch()
        ffprobe.parent().kill()
        eventually(lambda: is_gone(ffprobe) and not scratch.exists())  # noqa: B023
    error = tenant.wait(poison.id)["error"]
    assert (error["code"], error["stage"], error["retryable"]) == ("worker_lost", "prepare", True)
    assert tenant.result(bystander)["highlights"]


def failed_at_its_last_step(service, tenant, recording):
    in_the_way = service.folder / "objects" / "tenants" / tenant.tenant_id / "jobs"
    in_the_way.parent.mkdir(parents=True)
    in_the_way.touch()
    job_id = tenant.submit(recording)
    error = tenant.wait(job_id)["error"]
    assert (error["code"], error["stage"]) == ("stage_failed", "fuse")
    assert str(service.folder) not in error["message"]

    in_the_way.unlink()
    return job_id


def attempts_after_a_retry(tenant, job_id):
    tenant.ok("POST", f"/jobs/{job_id}/retry")
    assert tenant.result(job_id)["highlights"]
    return {step["stage"]: step["attempts"] for step in tenant.steps(job_id)}


def test_a_job_whose_outputs_this_release_cannot_find_starts_over(service, tenant, recording):
    job_id = failed_at_its_last_step(service, tenant, recording)
    (stages,) = service.folder.glob(f"objects/tenants/{tenant.tenant_id}/uploads/*/stages")
    stages.rename(stages.with_name("under-other-keys"))
    assert attempts_after_a_retry(tenant, job_id) == {"prepare": 2, "loudness": 1, "fuse": 1}


def test_a_retry_starts_from_the_failed_step(service, tenant, recording):
    job_id = failed_at_its_last_step(service, tenant, recording)
    assert attempts_after_a_retry(tenant, job_id) == {"prepare": 1, "loudness": 1, "fuse": 3}


def test_a_recording_that_storage_has_lost_is_not_blamed(service, tenant, recording):
    upload_id = tenant.upload(recording)
    tenant.ok("POST", f"/uploads/{upload_id}/complete")
    next(service.folder.glob(f"objects/tenants/*/uploads/{upload_id}/content")).unlink()
    error = tenant.wait(tenant.ok("POST", "/jobs", upload_id=upload_id, options=CHEAP)["id"])["error"]
    assert error["retryable"] and "its own copy" in error["message"]


def test_the_draft_of_a_killed_writer_goes_with_the_next_write(tmp_path):
    store, endless = FolderObjects(tmp_path / "objects"), tmp_path / "endless"
    os.mkfifo(endless)
    copy = multiprocessing.get_context("spawn").Process(target=store.put_file, args=["a/reel.mp4", endless])
    copy.start()
    with endless.open("wb"):
        eventually(lambda: list(store.folder.rglob("object")))
        copy.kill()
        copy.join()
    store.put("b/result", b"whole")
    assert sorted(path.name for path in store.folder.rglob("*")) == ["b", "result"]


def test_a_worker_that_is_stopped_hands_its_step_back(service, tenant, recording):
    job = HangingJob(service, tenant, recording)
    ffprobe = job.ffprobe()
    worker = psutil.Process(service.processes[-1].pid)
    worker.terminate()
    eventually(lambda: is_gone(worker) and is_gone(ffprobe), timeout_s=60)
    assert service.sql("SELECT state, faults FROM steps WHERE job_id = :id", id=job.id) == [("ready", 0)]
    assert not service.sql("SELECT 1 FROM workers")

    # The next worker has a short time limit, which the step then meets.
    service.start_worker("cpu", MATCHREEL_STEP_TIMEOUT_S="1", MATCHREEL_MAX_FAULTS="1")
    assert tenant.wait(job.id)["error"]["code"] == "timed_out"
