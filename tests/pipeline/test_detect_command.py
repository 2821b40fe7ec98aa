"""The command and the Python call, on the signals that need no pretrained model."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import matchreel
from matchreel.errors import InvalidInput, StageFailed, WeightsUnavailable
from matchreel.models.catalog import whisper_folder
from matchreel.models.files import Bundle
from matchreel.sample.script import GOAL_S, SAVE_S
from matchreel.settings import get_settings
from matchreel_cli.main import main

CHEAP = ("loudness", "keywords")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_detect_writes_the_documented_files(sample, tmp_path):
    captions = sample.with_suffix(".vtt")
    outcome = run(
        "detect", sample, "--captions", captions, "--signals", "Loudness, keywords", "--out", tmp_path
    )
    assert outcome.exit_code == 0
    assert "2 highlights" in outcome.stdout
    folder = tmp_path / "sample"
    result, timeline = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("highlights", "timeline")
    )
    assert {"duration_s", "sport", "model", "signals", "highlights"} <= result.keys()
    for highlight, event_s in zip(result["highlights"], (GOAL_S, SAVE_S), strict=True):
        assert highlight["start_s"] + 8 < event_s < highlight["end_s"] - 5
        assert sum(highlight["evidence"].values()) == pytest.approx(highlight["score"], abs=0.005)
    assert "What a goal!" in result["highlights"][0]["commentary"]
    assert result["signals"]["whisper"] == {"status": "skipped", "reason": "captions were given"}
    assert [len(curve) for curve in timeline["signals"].values()] == [len(timeline["score"])] * 2
    assert (folder / "transcript.vtt").read_text() == captions.read_text()
    assert (folder / "timeline.png").read_bytes().startswith(b"\x89PNG")
    assert matchreel.detect(sample, captions=captions, signals=CHEAP) == matchreel.Analysis.load(folder)


def test_a_bad_input_costs_the_others_nothing(sample, tmp_path):
    (tmp_path / "empty.mp4").touch()
    inputs = (tmp_path / "empty.mp4", tmp_path / "absent.mp4", sample.with_suffix(".vtt"), sample)
    outcome = run("detect", *inputs, "--signals", "loudness", "--out", tmp_path / "out")
    assert outcome.exit_code == 1
    assert "cannot read empty.mp4" in outcome.stderr
    assert "no file at" in outcome.stderr
    assert sorted(folder.name for folder in (tmp_path / "out").iterdir()) == ["sample", "sample-2"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"sport": "curling"}, "basketball, esports, football, general"),
        ({"language": "Klingon"}, "two-letter code"),
        ({"threshold": 50}, "threshold"),
        ({"look_for": " "}, "look_for.0: must be one line of text, and not empty"),
        ({"sprot": "football"}, "sprot"),
        ({"model": "absent.zip"}, "no model file"),
        ({"out": __file__}, "cannot write under"),
    ],
)
def test_bad_options_name_the_cause(sample, option, cause):
    with pytest.raises(InvalidInput, match=cause):
        matchreel.detect(sample, **option)


def test_a_later_command_never_overwrites_another_inputs_result(tmp_path):
    for game in ("derby", "final", "derby"):
        path = tmp_path / game / "1.srt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{game}\n")
        matchreel.detect(path, signals="keywords", out=tmp_path / "out")
    said = {f.name: matchreel.Analysis.load(f).transcript[0].text for f in (tmp_path / "out").iterdir()}
    assert said == {"1": "derby", "1-2": "final"}


@pytest.mark.parametrize(
    ("cues", "warning"),
    [("", "captions are empty"), ("10:00:01.000 --> 10:00:02.000\nGoal!", "captions run to 10:00:02")],
)
def test_captions_that_do_not_fit_the_recording_are_named(sample, tmp_path, cues, warning):
    (tmp_path / "other.vtt").write_text(f"WEBVTT\n\n{cues}")
    analysis = matchreel.detect(sample, captions=tmp_path / "other.vtt", signals=CHEAP)
    assert warning in analysis.result.warnings[0]
    assert not analysis.transcript


def test_a_users_own_transcript_is_not_overwritten(sample, tmp_path):
    own = tmp_path / sample.stem / "transcript.vtt"
    own.parent.mkdir()
    own.write_text("mine")
    matchreel.detect(sample.with_suffix(".vtt"), signals="keywords", out=tmp_path)
    assert own.read_text() == "mine"
    assert matchreel.Analysis.load(tmp_path / f"{sample.stem}-2").transcript


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(sample, tmp_path):
    path = tmp_path / os.fsdecode(b"M\xfcnchen.mp4")
    path.write_bytes(sample.read_bytes() + b"\0\0\0\x08free")  # Other content, or the cache would answer.
    assert run("detect", path, "--signals", "loudness", "--reel", 2, "--out", tmp_path).exit_code == 0
    assert (tmp_path / "M\ufffdnchen" / "reel.mp4").is_file()


def test_a_cache_that_cannot_be_used_is_named(sample, monkeypatch):
    monkeypatch.setenv("MATCHREEL_CACHE_DIR", __file__)
    with pytest.raises(InvalidInput, match=r"cannot use .*test_detect_command.*Not a directory"):
        matchreel.detect(sample)


def test_a_users_own_sport(sample, tmp_path, monkeypatch):
    (tmp_path / "Bench.toml").write_text(
        'Highlights = "a change"\nkeywords = ["substitute", "warming\xa0up", "side", "pitch"]\n'
    )
    monkeypatch.setenv("MATCHREEL_SPORTS_DIR", str(tmp_path))
    for sport in ("bench", tmp_path / "Bench.toml"):
        analysis = matchreel.detect(sample.with_suffix(".vtt"), sport=sport, signals=["keywords"])
        assert analysis.result.sport == "Bench"
        assert any("warming up" in clip.commentary for clip in analysis.highlights)


def test_a_model_brings_its_own_sport(sample, tmp_path):
    def sport_used(trained_for, **options):
        model = tmp_path / f"{trained_for}.zip"
        Bundle.of({}, name="club", data="", terms="", settings={"sport": trained_for}).save(model)
        captions = sample.with_suffix(".vtt")
        return matchreel.detect(captions, model=model, signals="keywords", **options).result.sport

    assert sport_used("basketball") == "basketball"
    assert sport_used("basketball", sport="general") == "general"
    with pytest.raises(InvalidInput, match="is for the sport 'cricket'"):
        sport_used("cricket")


def test_missing_weights_are_named_with_the_remedy(sample, tmp_path, monkeypatch):
    (tmp_path / "yamnet.tflite").write_bytes(b"another file")
    monkeypatch.setenv("MATCHREEL_MODEL_DIR", str(tmp_path))
    monkeypatch.setenv("MATCHREEL_CACHE_DIR", str(tmp_path / "stages"))
    outcome = run("detect", sample, "--signals", "loudness,yamnet", "--out", tmp_path)
    result = matchreel.Analysis.load(tmp_path / "sample").result
    assert result.highlights
    assert result.signals["yamnet"].status == "missing"
    assert "replace it with" in result.signals["yamnet"].reason
    assert result.signals["yamnet"].reason in outcome.stderr
    with pytest.raises(WeightsUnavailable, match="no signal could run"):
        matchreel.detect(sample, signals=["yamnet"])


def test_a_signal_that_fails_fails_the_job_by_name(sample, tmp_path, monkeypatch):
    folder = shutil.copytree(whisper_folder("tiny"), tmp_path / "whisper-tiny")
    (folder / "tokenizer.json").write_text("{}")  # Whole, so it is not fetched again.
    monkeypatch.setenv("MATCHREEL_MODEL_DIR", str(tmp_path))
    monkeypatch.setenv("MATCHREEL_CACHE_DIR", str(tmp_path / "stages"))
    with pytest.raises(StageFailed, match="the whisper stage failed") as failure:
        matchreel.detect(sample, signals=CHEAP, whisper="tiny", language="en")
    assert failure.value.stage == "whisper"


def test_a_new_threshold_reuses_every_stage(sample):
    def stored():
        return {file: file.stat().st_mtime_ns for file in get_settings().cache_dir.glob("*/*/*/*")}

    first, before = matchreel.detect(sample, signals=["loudness"]), stored()
    second = matchreel.detect(sample, signals=["loudness"], threshold=0.9999)
    assert first.highlights
    assert not second.highlights
    assert before
    assert stored() == before


def test_the_cache_drops_old_inputs_past_its_limit(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHREEL_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("MATCHREEL_CACHE_LIMIT_GB", "0.001")
    matchreel.detect(sample, signals=["loudness"])
    (old,) = tmp_path.glob("*/")
    (tmp_path / "trimmed").unlink()
    matchreel.detect(sample.with_suffix(".vtt"), signals=["keywords"])
    (kept,) = tmp_path.glob("*/")
    assert kept != old


def test_help_loads_nothing_heavy():
    script = """
import sys
from matchreel_cli.main import main
for command in main.list_commands(None):
    main([command, "--help"], standalone_mode=False)
print([name for name in ("numpy", "torch", "tensorflow", "flask", "celery") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("[]\n")
