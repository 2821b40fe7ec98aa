"""Verdicts and what they sum to, on synthetic crowds."""

import pytest

from tests.service.publishing import rendered


def judge_all(tenant, job_id, verdict):
    for number in range(1, 1 + len(tenant.result(job_id)["highlights"])):
        tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=number, verdict=verdict)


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
