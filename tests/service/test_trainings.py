"""The model that verdicts train, and its promotion, on synthetic crowds."""

import numpy as np
import pytest
from scipy.io import wavfile

from benchmarks.service.caller import eventually
from tests.service.publishing import ended

RATE = 8000


def staged(path, seed):
    """Roars, which the built-in model finds, and hushes, which it does not. Returns the hushes' times."""
    random = np.random.default_rng(seed)
    moments = random.permutation(np.arange(30, 230, 45) + random.integers(0, 8, 5))
    times = np.arange(240 * RATE) / RATE
    bumps = [np.exp(-(((times - moment) / 3) ** 2)) for moment in moments]
    swell = 1 + 0.15 * np.sin(times / 2 + seed)
    level = 0.02 * swell * (1 + 12 * sum(bumps[:2])) * (1 - 0.9 * sum(bumps[2:]))
    wavfile.write(path, RATE, (random.standard_normal(len(times)) * level).astype(np.float32))
    return sorted(moments[2:].tolist())


def judge_all(tenant, job_id, verdict):
    for number in range(1, 1 + len(tenant.result(job_id)["highlights"])):
        tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=number, verdict=verdict)


def trained(tenant):
    return ended(tenant, "trainings", tenant.post("/trainings", json={}).raise_for_status().json())


def test_a_model_becomes_the_default_only_when_it_is_better(service, tenant, tmp_path):
    hushes = {}  # The recordings have one size and length.
    for seed in range(5):
        times = staged(tmp_path / "match.wav", seed)
        hushes[tenant.submit(tmp_path / "match.wav")] = times
    for job_id in hushes:
        judge_all(tenant, job_id, "accepted")
    (evidence,) = service.object_keys(f"tenants/{tenant.tenant_id}/jobs/{job_id}/evidence")
    service.servers.s3.client.delete_object(Bucket=service.bucket, Key=evidence)

    agreeing = trained(tenant)["report"]
    assert (agreeing["promoted"], agreeing["current"]["f1"]) == (False, 1)
    assert "rerun" in agreeing["skipped"][job_id]
    del hushes[job_id]
    assert not tenant.ok("GET", f"/models/{agreeing['model_id']}")["is_default"]

    for job_id, times in hushes.items():
        judge_all(tenant, job_id, "rejected")
        for time_s in times:
            tenant.ok("POST", f"/jobs/{job_id}/feedback", start_s=time_s - 5, end_s=time_s + 5, event="hush")
    training = trained(tenant)
    report = training["report"]
    assert report["promoted"] and report["new"]["f1"] > report["current"]["f1"]
    assert report["p_value"] < 0.05
    assert report["trained_on"] == report["held_out"] == sorted(hushes)
    again = trained(tenant)["report"]
    assert (again["promoted"], again["held_out"], again["new"]["f1"]) == (False, [], None)

    times = staged(tmp_path / "match.wav", 9)
    job_id = tenant.submit(tmp_path / "match.wav")
    found = tenant.result(job_id)["highlights"]
    assert tenant.job(job_id)["model_id"] == report["model_id"]
    assert [each["peak_s"] for each in found] == pytest.approx(times, abs=5)
    assert {each["event"] for each in found} == {"hush"}
    other_sport = tenant.submit(
        tmp_path / "match.wav", options={"sport": "basketball", "signals": ["loudness"]}
    )
    assert tenant.job(other_sport)["model_id"] is None

    with service.new_tenant() as other:
        assert other.get(f"/trainings/{training['id']}").status_code == 404
        assert other.ok("GET", "/trainings")["data"] == []


def test_copies_of_one_recording_are_one_match(tenant, receiver, tmp_path):
    receiver.secret = tenant.ok("POST", "/webhooks", url=receiver.url, events=["training.failed"])["secret"]
    staged(tmp_path / "match.wav", 0)
    for _ in range(3):
        judge_all(tenant, tenant.submit(tmp_path / "match.wav"), "accepted")
    error = trained(tenant)["error"]
    assert (error["code"], "and has 1" in error["message"]) == ("not_enough_feedback", True)
    (told,) = eventually(lambda: list(receiver.verified.values()))
    assert told["data"] == tenant.ok("GET", "/trainings")["data"][0]
