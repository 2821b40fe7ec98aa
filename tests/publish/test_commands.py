"""`detect --clips --reel`, `reel` and `export`, as a user runs them."""

import json
import shutil

import pytest
from click.testing import CliRunner

from matchreel import Analysis, MatchreelError, make_clips, make_reel
from matchreel.render.options import ReelOptions
from matchreel_cli.main import main
from tests.publish.staging import FAST, described, ffmpeg, generated

ROARS = "anoisesrc=d=100:r=16000:seed=1,volume='0.03+0.6*(between(t,25,33)+between(t,72,80))':eval=frame"


def matchreel(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def detected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detected")
    source = folder / "-cup: 'final' [1].mp4"
    ffmpeg(*generated("testsrc=64x36:r=10:d=100", ROARS), *FAST, source)
    run = matchreel("detect", source, "--out", folder, "--signals", "loudness", "--clips", "--reel", 20)
    assert run.exit_code == 0, run.output
    return source, folder / source.stem


def test_detect_writes_clips_thumbnails_and_a_reel(detected):
    _, folder = detected

    assert sorted(path.name for path in (folder / "clips").glob("0*")) == [
        f"0{number}-highlight.{ending}" for number in (1, 2) for ending in ("jpg", "mp4")
    ]
    assert 19 <= float(described(folder / "reel.mp4")["format"]["duration"]) <= 20


def test_another_reel_and_its_edit_list_need_no_new_analysis(detected):
    _, folder = detected
    assert matchreel("reel", folder, "--seconds", 8, "--exclude", 1, "--shape", "1:1").exit_code == 0

    assert described(folder / "reel-2.mp4")["video"]["width"] == 36
    (cut,) = json.loads((folder / "reel-2.cuts.json").read_text())["cuts"]
    table = matchreel("export", folder, "--format", "csv", "--reel", folder / "reel-2.mp4", "--out", "-")
    assert table.output.splitlines()[1].startswith(f"2,{cut['start_s']},{cut['end_s']},")
    assert matchreel("export", folder, "--format", "EDL", "--rate", "29,97").exit_code == 0
    assert "FCM: DROP FRAME" in (folder / "highlights.edl").read_text()


def test_a_new_result_moves_aside_what_the_last_one_made_and_no_other_file(detected, tmp_path):
    source, first = detected
    folder = shutil.copytree(first, tmp_path / source.stem)
    for own in ("clips/03-mine.mp4", "reel.prproj", "reel-final.mp4"):
        (folder / own).touch()
    assert matchreel("export", folder, "--format", "csv").exit_code == 0
    strict = ("--signals", "loudness", "--threshold", 0.9999)
    run = matchreel("detect", source, "--out", tmp_path, *strict, "--clips", "--reel", 9)

    assert run.exit_code == 0 and "No reel" in run.output
    left = {path.name for pattern in ("clips/0*", "reel*", "*.csv") for path in folder.glob(pattern)}
    assert left == {"03-mine.mp4", "reel.prproj", "reel-final.mp4"}
    for kept in ("reel.mp4", "reel.cuts.json", "clips/01-highlight.mp4", "highlights.json"):
        assert (folder / "earlier-1" / kept).read_bytes() == (first / kept).read_bytes()


def test_the_same_result_keeps_its_clips_and_a_new_reel_gets_no_old_captions(detected, tmp_path):
    source, first = detected
    folder = shutil.copytree(first, tmp_path / source.stem)
    (folder / "reel.vtt").write_text("WEBVTT")
    assert matchreel("detect", source, "--out", tmp_path, "--signals", "loudness", "--reel", 3).exit_code == 0

    assert (folder / "clips" / "01-highlight.mp4").exists() and (folder / "reel.mp4").exists()
    assert [path.parent.name for path in folder.rglob("reel.vtt")] == ["earlier-1"]


def test_making_clips_again_removes_the_last_ones_and_no_other_file(detected, tmp_path):
    clips = tmp_path / "clips"
    folder = shutil.copytree(detected[1], tmp_path, dirs_exist_ok=True)
    (clips / "03-mine.mp4").touch()
    result = json.loads((folder / "highlights.json").read_text())
    (folder / "highlights.json").write_text(json.dumps(result | {"highlights": []}))

    assert matchreel("reel", folder, "--clips").exit_code == 0
    assert [path.name for path in clips.glob("0*")] == ["03-mine.mp4"]


def test_mistakes_are_named_and_the_recording_is_never_overwritten(detected):
    source, folder = detected
    before = source.read_bytes()

    for arguments, message in [
        (["--out", source], "is the recording itself"),
        (["--event", "gaol"], "this match's events are other"),
        (["--weight", "goal"], "is not EVENT=WEIGHT"),
        (["--seconds", "nan"], "seconds"),
        (["--source", folder / "transcript.vtt"], "is a transcript"),
    ]:
        run = matchreel("reel", folder, *arguments)
        assert run.exit_code != 0 and message in run.output
    assert source.read_bytes() == before
    assert not list(folder.glob("**/.draft-*"))


def test_python_names_a_place_that_it_cannot_write(detected):
    source, analysis = detected[0], Analysis.load(detected[1])
    for write in (
        lambda: analysis.save(source / "result"),
        lambda: make_clips(analysis, source, source / "clips"),
        lambda: make_reel(analysis, source, source / "reel.mp4", ReelOptions(seconds=10)),
    ):
        with pytest.raises(MatchreelError, match=r"cannot use .*final"):
            write()
