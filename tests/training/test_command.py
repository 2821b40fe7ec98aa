"""`matchreel train` and then `matchreel detect`, on staged recordings."""

import json

import pytest
from click.testing import CliRunner

from matchreel.models.files import Bundle
from matchreel_cli.main import main
from tests.training.staging import BLAST_S, write_sound, write_video

UNSEEN_S = 75


def run(*arguments, succeeds=True):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


def detected(recording, model, *options):
    run("detect", recording, "--out", model.parent, "--model", model, *options)
    return json.loads((model.parent / recording.stem / "highlights.json").read_text())


@pytest.fixture(scope="module")
def matches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matches")
    for number in range(3):
        blasts = [20 + 5 * number, 100 + 5 * number]
        write_video(folder / f"match{number}.mkv", 150, blasts, seed=number)
        rows = "".join(f"{start // 60}:{start % 60 + 3:02};Siren\n" for start in blasts)
        (folder / f"match{number}.csv").write_text(f"Time;Event\n{rows}")
    return folder


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("unseen") / "unseen.mkv", 130, [UNSEEN_S], seed=9)


@pytest.mark.parametrize(
    ("options", "parts", "event"),
    [
        (["--signals", "loudness,yamnet"], {"fusion.json", "fusion.safetensors"}, "Siren"),
        (["--recipe", "costa-audio"], {"costa-audio.json", "costa-audio.safetensors"}, None),
        (["--recipe", "della-santa"], {"audio_cnn.safetensors", "video_cnn.safetensors"}, None),
    ],
)
def test_each_recipe_learns_from_recordings_and_finds_an_unseen_highlight(
    matches, unseen, tmp_path, options, parts, event
):
    output = run("train", matches, "--out", tmp_path / "club.zip", *options)
    bundle = Bundle.load(tmp_path / "club.zip")
    assert bundle.parts.keys() == parts
    assert sorted(bundle.card.matches + bundle.card.figures["held_out_matches"]) == [
        "match0",
        "match1",
        "match2",
    ]
    assert bundle.card.figures["held_out"]["this model"]["recall"] == 1
    assert "Matches held out: 1" in output

    result = detected(unseen, tmp_path / "club.zip", *options)
    (highlight,) = result["highlights"]
    assert highlight["start_s"] <= UNSEEN_S + BLAST_S / 2 <= highlight["end_s"]
    assert (highlight["event"], result["model"]) == (event, bundle.label)


def test_real_clips_of_one_sport_are_scored_by_ranges_of_numbers(data, tmp_path):
    for kind in ("highlight", "other"):
        (tmp_path / "clips" / kind).mkdir(parents=True)
        for clip in sorted((data / "audio-clips" / "athletics" / kind).iterdir())[5:45:5]:
            (tmp_path / "clips" / kind / clip.name).symlink_to(clip)
    options = ["--signals", "yamnet", "--terms", "Ours alone"]
    output = run("train", tmp_path / "clips", "--out", tmp_path / "club.zip", *options)
    bundle = Bundle.load(tmp_path / "club.zip")
    assert bundle.parts.keys() == {"audio_gb.safetensors"}
    figures = bundle.card.figures["groups_left_out"]
    assert [group["clips"] for group in figures["audio_gb"]["groups"].values()] == [4] * 4
    assert figures["audio_gb"]["auc"] > 0.75
    assert bundle.card.terms == "Ours alone"
    assert "loudness" in output


def test_a_label_past_the_end_is_refused(tmp_path):
    write_sound(tmp_path / "final.wav", 20)
    (tmp_path / "final.csv").write_text("time\n0:05\n12:30:00\n")
    output = run("train", tmp_path, "--out", tmp_path / "m.zip", "--signals", "loudness", succeeds=False)
    assert "label at 12:30:00, but it ends at 0:20" in output


def test_a_file_that_is_no_model_is_not_overwritten(matches):
    before = (matches / "match0.csv").read_text()
    assert "is not a model" in run("train", matches, "--out", matches / "match0.csv", succeeds=False)
    assert (matches / "match0.csv").read_text() == before


def test_a_few_soccernet_matches_move_the_football_model_towards_corners(data, tmp_path):
    for game in sorted((data / "soccernet" / "valid").glob("*/*/*"))[:6]:
        (folder := tmp_path / "games" / game.name).mkdir(parents=True)
        for file in game.iterdir():
            (folder / file.name).symlink_to(file)
    run("train", tmp_path / "games", "--highlight", "corner", "--hold-out", 2, "--out", tmp_path / "club.zip")
    card = Bundle.load(tmp_path / "club.zip").card
    scored = card.figures["held_out"]
    assert card.settings["sport"] == "football"
    assert scored["this model"]["f1"] > scored["before"]["f1"] + 0.2


def test_the_model_to_build_on_is_not_overwritten(matches, tmp_path):
    Bundle.unnamed({}).save(base := tmp_path / "base.zip")
    assert "one of the inputs" in run("train", matches, "--model", base, "--out", base, succeeds=False)


@pytest.mark.parametrize("name", ["report.json", "recall.png"])
def test_a_report_replaces_only_a_report(matches, tmp_path, name):
    (tmp_path / name).write_text('{"segments": []}')
    assert "no part of a report" in run("evaluate", matches, "--out", tmp_path, succeeds=False)
    assert (tmp_path / name).read_text() == '{"segments": []}'
