"""`released/` holds what 0.2.0 stored for the synthetic sample, with its captions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from matchreel.errors import InvalidInput
from matchreel.match.feed import parse_feed
from matchreel.match.players import Player
from matchreel.match.scoreboard import Scoreboard, ScoreChange
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.result import analysis_of
from matchreel.pipeline.stored_evidence import evidence_from_bytes, evidence_to_bytes
from matchreel.results import Result

RELEASED = Path(__file__).with_name("released")
HIGHLIGHTS = (RELEASED / "highlights.json").read_text()


@pytest.fixture
def evidence():
    return evidence_from_bytes((RELEASED / "evidence.v1.npz").read_bytes())


def test_stored_signals_still_give_the_highlights_that_they_gave(evidence):
    stored = json.loads(HIGHLIGHTS)["highlights"]
    found = analysis_of(evidence, Options(sport="football"), Models()).highlights
    kept = ("start_s", "end_s", "event", "commentary")
    assert [clip.model_dump(include=set(kept)) for clip in found] == [
        {k: it[k] for k in kept} for it in stored
    ]
    assert [clip.peak_s for clip in found] == pytest.approx([it["peak_s"] for it in stored], abs=1)
    assert [clip.score for clip in found] == pytest.approx([it["score"] for it in stored], abs=0.05)
    assert evidence.curves.keys() == {"loudness", "keywords", "commentary"}


def test_evidence_comes_back_whole(evidence):
    evidence = replace(
        evidence,
        breaks=[(100, 130)],
        scoreboard=Scoreboard(changes=[ScoreChange(at_s=0, score=(0, 0), last_seen_s=9)]),
        players=(Player(name="Number Nine", team="Reds"),),
        feed=parse_feed("minute,event\n45+2,goal", "feed.csv"),
    )
    np.testing.assert_equal(vars(evidence_from_bytes(evidence_to_bytes(evidence))), vars(evidence))


def test_an_unnumbered_result_opens_with_the_ids_that_a_new_run_gives(evidence):
    ids = [clip.id for clip in Result.model_validate_json(HIGHLIGHTS).highlights]
    assert ids[0] == analysis_of(evidence, Options(sport="football"), Models()).highlights[0].id
    assert len(set(ids)) == len(ids) > 1


def test_a_result_of_a_later_release_is_refused():
    with pytest.raises(InvalidInput, match="later release"):
        Result.model_validate(json.loads(HIGHLIGHTS) | {"format": 99})
