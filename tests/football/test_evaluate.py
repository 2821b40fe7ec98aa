"""`matchreel evaluate`, on made-up matches."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from matchreel.datasets.soccernet import read_soccernet
from matchreel.errors import InvalidInput
from matchreel.evaluation.evaluate import evaluate
from matchreel.evaluation.outcomes import judge
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.detect import detect, gather_evidence
from matchreel_cli.main import main
from tests.football.staging import CARD, GOAL, commentary, write_game, write_transcript
from tests.training.staging import write_sound

CUES = commentary(900, {200: GOAL, 450: CARD})
EVENTS = [(200, "Goal"), (450, "Yellow card"), (600, "Corner")]


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """In the last, a shot goes unremarked."""
    folder = tmp_path_factory.mktemp("games")
    for name, more in (("a", []), ("b", []), ("c", [(700, "Shots on target")])):
        write_game(folder / name, EVENTS + more, CUES)
    (folder / "a" / "1_editor_cut.json").write_text('[{"start_s": 194, "end_s": 206}]')
    (folder / "languages.csv").write_text("game,half,spoken_language\na,1,en\nb,1,en\nc,1,de\n")
    return folder


def test_the_command_scores_the_clips_that_detect_gives(games, tmp_path):
    arguments = ["evaluate", str(games), "--out", str(tmp_path), "--zero-shot-sample", "0"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "85.7%" in result.output
    assert (tmp_path / "recall.png").read_bytes().startswith(b"\x89PNG")
    report = json.loads((tmp_path / "report.json").read_text())
    scores, chance = report["detector"], report["baselines"]["random clips"]["figures"]
    found = scores["figures"]
    shown_s = sum(
        it.end_s - it.start_s for it in detect(games / "a" / "1_asr.json", sport="football").highlights
    )
    assert found["coverage"]["value"] == pytest.approx(shown_s / 2700)
    assert found["recall"] == pytest.approx({"value": 6 / 7, "low": 6 / 9, "high": 1})
    assert found["editor_share"]["value"] > 0.6 > chance["editor_share"]["value"]
    assert chance["coverage"] == pytest.approx(found["coverage"])
    assert chance["recall"]["value"] < 0.5
    assert scores["by_event"]["Shots on target"]["recall"]["value"] == 0
    assert scores["by_language"]["de"]["recall"] == pytest.approx({"value": 2 / 3, "low": None, "high": None})


def test_other_transcripts_are_scored_where_there_are_any(tmp_path):
    for name in "abc":
        write_game(tmp_path / name, EVENTS, CUES)
    write_transcript(tmp_path / "a" / "1_asr_original.json", commentary(900, {200: GOAL}))
    write_transcript(tmp_path / "b" / "1_asr_original.json", [])
    report = evaluate(tmp_path, transcripts="original", zero_shot_sample=0)
    assert (report.matches, report.detector.figures["recall"].value) == (["a"], 0.5)
    assert "left out empty ones: 1" in report.notes[0]
    with pytest.raises(InvalidInput, match=r"1_asr_v3\.json"):
        evaluate(tmp_path, transcripts="v3")


def test_a_sample_follows_the_seed(games):
    drawn = [evaluate(games, sample=1, seed=seed, zero_shot_sample=0).matches for seed in (0, 0, 1, 2, 3)]
    assert drawn[0] == drawn[1]
    assert len({match for (match,) in drawn}) > 1


def test_matches_seen_in_training_are_left_out_or_flagged(tmp_path):
    write_game(tmp_path / Models().cards("commentary")[0].matches[0], EVENTS, CUES)
    assert evaluate(tmp_path, zero_shot_sample=0).seen_in_training
    write_game(tmp_path / "new", EVENTS, CUES)
    report = evaluate(tmp_path, zero_shot_sample=0)
    assert (report.matches, report.seen_in_training) == (["new"], False)


def test_a_typed_csv_gives_bad_coverage_and_sound_gives_a_loudness_baseline(tmp_path):
    write_sound(tmp_path / "derby.wav", 240, [50])
    write_transcript(tmp_path / "derby.json", commentary(240, {50: GOAL, 180: CARD}))
    (tmp_path / "derby.csv").write_text("Start,End,Event,Verdict\n0:50,0:52,Goal,good\n2:30,3:30,Card,bad\n")
    report = evaluate(tmp_path, Options(sport="football", signals=("commentary",)), zero_shot_sample=0)
    assert report.detector.figures["precision"].value == 0.5
    assert 0.2 < report.detector.figures["bad_coverage"].value < 0.6
    assert report.baselines["loudness alone"].figures["recall"].value == 1


def test_data_with_no_highlight_is_refused(tmp_path):
    write_game(tmp_path / "dull", [(600, "Corner")], CUES)
    with pytest.raises(InvalidInput, match="no highlight"):
        evaluate(tmp_path)


def test_the_reel_that_is_scored_stays_out_of_the_breaks(games):
    half = replace(read_soccernet(games / "a")[0], editor_cut=((206, 400),))
    evidence, options = gather_evidence(half.input, Options(sport="football")), Options(sport="football")

    def held_s(breaks):
        found, _ = judge(half, replace(evidence, breaks=breaks), options, Models(), seed=0)
        return found.counts.sums["editor_held_s"]

    assert held_s([]) > 0 == held_s([(206, 400)])
