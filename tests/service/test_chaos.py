import pytest

from benchmarks.service.chaos import SHORT, run_chaos
from benchmarks.service.small_disk import can_make_small_disk


@pytest.mark.skipif(not can_make_small_disk(), reason="no user namespaces")
def test_the_short_chaos_run_loses_nothing(tmp_path):
    outcome = run_chaos(SHORT, seed=1, folder=tmp_path)
    assert not any(outcome.defects.values()), outcome
    assert outcome.facts["jobs succeeded"] == SHORT.jobs <= outcome.facts["highlights"]
    assert outcome.facts["reels begun more than once"] >= 3
