"""The zip holds what release 0.1.0 stored for 250 s of the synthetic sample, less its sound and picture."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.pipeline.first_release import first_release_evidence
from matchreel.pipeline.job import Job
from matchreel.pipeline.store import FolderStore
from matchreel.pipeline.stored_evidence import evidence_from_bytes, evidence_to_bytes
from matchreel.results import Analysis


@pytest.fixture
def stored(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("stored_by_first_release.zip")) as archive:
        archive.extractall(tmp_path)
    job = Job("first", Source("gone", "match.mp4"), FolderStore(tmp_path), Options(whisper="tiny"))
    analysis = Analysis.model_validate_json(job.store.get("runs/first/fuse/all"))
    return analysis, first_release_evidence(job, analysis.result, analysis.transcript)


def test_every_signal_that_the_first_release_stored_opens(stored):
    analysis, evidence = stored
    curves = {name: series["score"] for name, series in evidence.series.items()}
    curves["commentary"] = evidence.proposals.score
    assert len(curves) == 7
    for name, curve in analysis.timeline.signals.items():
        assert curves[name] == pytest.approx(curve, abs=0.001)


def test_evidence_comes_back_whole(stored):
    _, evidence = stored
    evidence.breaks.append((200, 250))
    opened = evidence_from_bytes(evidence_to_bytes(evidence))
    np.testing.assert_equal(vars(opened), vars(evidence))
