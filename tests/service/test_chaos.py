from benchmarks.service.chaos import SHORT, run_chaos


def test_the_short_chaos_run_loses_nothing(tmp_path):
    outcome = run_chaos(SHORT, seed=1, folder=tmp_path)
    assert not any(outcome.defects.values()), outcome
    assert outcome.facts["jobs succeeded"] == SHORT.jobs <= outcome.facts["highlights"]
