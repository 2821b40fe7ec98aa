"""The zip holds what release 0.1.0 stored for 250 s of the synthetic sample, less its sound and picture."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from matchreel.errors import InvalidInput
from matchreel.pipeline.first_release import first_release_evidence
from matchreel.pipeline.outputs import pack, unpack_series
from matchreel.pipeline.stored_evidence import evidence_from_bytes, evidence_to_bytes
from matchreel.results import Analysis
from matchreel_store.objects.folder import FolderObjects


@pytest.fixture
def store(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("stored_by_first_release.zip")) as archive:
        archive.extractall(tmp_path)
    return FolderObjects(tmp_path)


def opened_from(store):
    analysis = Analysis.model_validate_json(store.get("runs/first/fuse/all"))
    return analysis, first_release_evidence(store, store.keys_under(""), analysis)


@pytest.fixture
def stored(store):
    return opened_from(store)


def test_another_jobs_output_is_never_taken_for_the_jobs_own(store, stored):
    (own,) = store.keys_under("keywords/")
    store.put("keywords/0/all", pack({"score": unpack_series(store.get(f"keywords/{own}"))["score"] + 0.1}))
    np.testing.assert_equal(vars(opened_from(store)[1]), vars(stored[1]))
    (store.folder / "keywords" / own).unlink()
    with pytest.raises(InvalidInput, match="output of keywords is gone"):
        opened_from(store)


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
