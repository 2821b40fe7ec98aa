"""Verdicts, what they sum to, and the model that they train, on synthetic crowds."""

import numpy as np
import pytest
from scipy.io import wavfile

from tests.service.publishing import ended, rendered

RATE = 8000


def staged(path, seed):
    """Roars, which the built-in model finds, and hushes, which it does not. Returns the hushes' times."""
    random = np.random.default_rng(seed)
    moments = random.permutation(np.arange(30, 230, 45) + random.integers(0, 8, 5))
    times = np.arange((240 + seed) * RATE) / RATE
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


def test_verdicts_are_kept_changed_and_summed(tenant, crowd):
    job_id = tenant.submit(crowd)
    first, second = (each["end_s"] - each["start_s"] for each in tenant.result(job_id)["highlights"])
    give = f"/jobs/{job_id}/feedback"

    trimmed = tenant.ok("POST", give, highlight=1, start_s=65, end_s=75)
    rejected = tenant.ok("POST", give, highlight=1, verdict="rejected")
    assert (trimmed["verdict"], rejected["id"], rejected["start_s"]) == ("accepted", trimmed["id"], 65)
    tenant.ok("POST", give, highlight=2)
    added = tenant.ok("POST", give, start_s=150, end_s=160, event="Near miss")
    assert tenant.ok("PATCH", f"/feedback/{added['id']}", end_s=156)["event"] == "near_miss"

    summary = tenant.ok("GET", "/feedback-summary")
    assert [summary[name] for name in ("reviewed_jobs", "accepted", "rejected", "added")] == [1, 1, 1, 1]
    assert summary["bad_coverage"] == pytest.approx(first / (first + second), abs=1e-3)
    assert tenant.ok("GET", "/feedback-summary?sport=football")["bad_coverage"] is None
    cuts = rendered(tenant, job_id, "reels", seconds=90)["cuts"]
    assert [cut["highlights"] for cut in cuts] == [[], [2]] and (cuts[0]["start_s"], cuts[0]["end_s"]) == (
        150,
        156,
    )

    for body in [{"highlight": 3}, {}, {"start_s": 9, "end_s": 5}, {"highlight": 2, "end_s": 301}]:
        assert tenant.post(give, json=body).status_code == 422
    assert tenant.patch(f"/feedback/{added['id']}", json={"verdict": "rejected"}).status_code == 422
    tenant.ok("DELETE", f"/feedback/{rejected['id']}")
    assert [each["highlight"] for each in tenant.ok("GET", give)["data"]] == [None, 2]
    assert tenant.post("/trainings", json={}).json()["code"] == "not_enough_feedback"


def test_verdicts_on_other_matches_weigh_a_reels_events(tenant, crowd):
    reviewed, fresh = (tenant.wait(tenant.submit(crowd))["id"] for _ in range(2))
    judge_all(tenant, reviewed, "rejected")
    for start_s in range(100, 160, 10):
        tenant.ok("POST", f"/jobs/{reviewed}/feedback", start_s=start_s, end_s=start_s + 5, event="corner")

    def weights(**body):
        return tenant.ok("POST", f"/jobs/{fresh}/reels", seconds=1, **body)["options"]["weights"]

    assert weights()["other"] < 0.8
    assert weights(weights={"other": 2})["other"] == 2
    assert weights(use_feedback=False) == {}


def test_a_model_becomes_the_default_only_when_it_is_better(service, tenant, tmp_path):
    hushes = {}
    for seed in range(5):
        times = staged(tmp_path / "match.wav", seed)
        hushes[tenant.submit(tmp_path / "match.wav")] = times
    for job_id in hushes:
        judge_all(tenant, job_id, "accepted")
    # The first release kept no evidence, so such a job is read from its stages' outputs.
    (evidence,) = service.object_keys(f"tenants/{tenant.tenant_id}/jobs/{job_id}/evidence")
    service.servers.s3.client.delete_object(Bucket=service.bucket, Key=evidence)

    agreeing = trained(tenant)["report"]
    assert (agreeing["promoted"], agreeing["current"]["f1"]) == (False, 1)
    assert not tenant.ok("GET", f"/models/{agreeing['model_id']}")["is_default"]

    for job_id, times in hushes.items():
        judge_all(tenant, job_id, "rejected")
        for time_s in times:
            tenant.ok("POST", f"/jobs/{job_id}/feedback", start_s=time_s - 5, end_s=time_s + 5, event="hush")
    training = trained(tenant)
    report = training["report"]
    assert report["promoted"] and report["new"]["f1"] > report["current"]["f1"]
    assert sorted(report["trained_on"] + report["held_out"]) == sorted(hushes)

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
