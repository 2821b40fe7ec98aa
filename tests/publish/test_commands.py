"""`detect --clips --reel`, `reel` and `export`, as a user runs them."""

import json
import shutil

import pytest
from click.testing import CliRunner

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


def test_a_new_run_removes_its_earlier_clips_and_no_other_file(detected, tmp_path):
    source, folder = detected
    clips = shutil.copytree(folder / "clips", tmp_path / source.stem / "clips")
    (clips / "03-mine.mp4").touch()
    run = matchreel(
        "detect",
        source,
        "--out",
        tmp_path,
        "--signals",
        "loudness",
        "--threshold",
        0.999,
        "--clips",
        "--reel",
        9,
    )

    assert run.exit_code == 0 and "No reel" in run.output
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
    assert not list(folder.glob("**/.rendering-*"))
