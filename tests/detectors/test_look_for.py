"""`--look-for`, on written commentary with the real models, and on staged curves."""

import json
import math

import numpy as np
import pytest

import matchreel
from matchreel.evidence import Evidence
from matchreel.match.mentions import Commentary
from matchreel.match.wishes import parse_wish, times_said
from matchreel.models.catalog import zero_shot_repository
from matchreel.models.files import Models
from matchreel.models.hub import hub_folder
from matchreel.options import Options
from matchreel.pipeline.result import analysis_of
from matchreel.sample.script import COMMENTARY
from matchreel.transcripts.cues import Cue

NAMING = (
    "That was a messy touch by Kante.",
    "Now it is with Bernardo Silva, and David Villa.",
    "Here comes Alexis Sanchez, and Hazard chases.",
    "A lovely ball from Alexis to Podolsky.",
    "It is cleared by Young.",
)
CUES = [Cue(start_s=60 * place, end_s=60 * place + 4, text=text) for place, text in enumerate(NAMING)]


@pytest.fixture(scope="module")
def rarity():
    """From the file, so that torch stays out of this process."""
    file = hub_folder(zero_shot_repository(Options())) / "tokenizer.json"
    places = {
        piece: place for place, (piece, _) in enumerate(json.loads(file.read_bytes())["model"]["vocab"])
    }
    return lambda word: places.get(f"\u2581{word}", math.inf)


def saved(path, cues):
    path.write_text(
        json.dumps({"segments": [{"start": c.start_s, "end": c.end_s, "text": c.text} for c in cues]})
    )
    return path


@pytest.mark.parametrize(
    ("text", "names", "description"),
    [
        ("Lionel Messi", ("Lionel Messi",), ""),
        ("kevin de bruyne", ("kevin de bruyne",), ""),
        ("hazard", ("hazard",), ""),
        ("Ashley Young", ("Ashley Young",), ""),
        ("Son Heung-min", ("Son Heung min",), ""),
        ("Messi and Suárez", ("Messi", "Suárez"), ""),
        ("a goal by Rice", ("Rice",), "a goal by"),
        ("Messi Goal", ("Messi",), "Goal"),
        ("Yellow Card", (), "Yellow Card"),
        ("a stadium announcement", (), "a stadium announcement"),
        ("3-0!", (), "3-0!"),
    ],
)
def test_names_are_told_from_the_rest_however_they_are_typed(rarity, text, names, description):
    assert parse_wish(text, Commentary(CUES, ()), rarity) == (names, description)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("Lionel Messi", []),
        ("Harry Kane", []),
        ("David Silva", []),
        ("Alexis Mac Allister", []),
        ("Silva", [1]),
        ("Alexis Sánchez", [2, 3]),
        ("lukas podolski", [3]),
        ("Ashley Young", [4]),
    ],
)
def test_a_name_is_heard_through_a_misspelling_but_not_in_another_s(rarity, name, lines):
    assert [at_s // 60 for at_s in times_said(name, Commentary(CUES, ()), rarity)] == lines


def test_it_finds_what_is_there_and_says_what_is_not(tmp_path):
    named = [Cue(start_s=200 + it.start_s, end_s=200 + it.end_s, text=it.text) for it in CUES]
    present = {
        "substitutes warming up": "warming up",
        "it starts raining": "light rain",
        "Eden Hazard": "Hazard",
    }
    absent = ["Lionel Messi", "a clutch", "a slam dunk", "a goal by Hazard"]
    result = matchreel.detect(
        saved(tmp_path / "a.json", COMMENTARY + named), look_for=[*present, *absent]
    ).result
    assert [it.event for it in result.highlights] == list(present)
    assert all(present[it.event] in it.commentary for it in result.highlights)
    assert result.warnings == [
        f"Nothing in the commentary bears out {it!r}, so it has no clip." for it in absent
    ]


def staged(said_s, **options):
    said, loudness = np.zeros(1200), np.full(1200, 0.05)
    said[said_s], loudness[600:608] = 0.9, 0.98
    series = {"loudness": {"score": loudness}, "zero_shot": {"score": said, "events": said[:, None]}}
    series = {name: it for name, it in series.items() if it["score"].any()}
    return analysis_of(Evidence(1200, series, []), Options(look_for=("Messi",), **options), Models()).result


def test_a_roar_ranks_the_matches_but_is_none_itself():
    (clip,) = staged([100]).highlights
    assert clip.start_s < 100 < clip.end_s
    quiet, loud = staged([100, 604]).highlights
    assert quiet.score < loud.score == pytest.approx(sum(loud.evidence.values()), abs=0.002)
    unheard = staged([])
    assert not unheard.highlights and "No commentary" in unheard.warnings[0]


def test_what_is_said_all_the_time_takes_a_fifth_of_the_recording_unless_more_is_asked_for():
    often = list(range(44, 1200, 40))
    best = staged(often)
    assert 200 < sum(it.end_s - it.start_s for it in best.highlights) <= 240
    assert any(it.start_s < 604 < it.end_s for it in best.highlights) and "0.25" in best.warnings[0]
    every = staged(often, threshold=0.25)
    assert len(every.highlights) == len(often) and not every.warnings
