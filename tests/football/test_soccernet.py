import json

import pytest

from matchreel.datasets.soccernet import read_soccernet
from matchreel.errors import InvalidInput
from tests.football.staging import commentary, write_game


def test_a_half_takes_its_labels_video_language_and_cut(tmp_path):
    game = write_game(
        tmp_path / "valid/league/season/A - B", [(70, "Goal"), (90, "Corner")], commentary(60, {})
    )
    (game / "2_224p.mkv").touch()
    (game / "1_editor_cut.json").write_text('[{"start_s": 60, "end_s": 75}]')
    (tmp_path / "languages.csv").write_text(
        "split,game,half,spoken_language\nvalid,league/season/A - B,1,es\n"
    )
    first, second = read_soccernet(tmp_path / "valid")
    assert [(it.name, it.time_s, it.highlight) for it in first.labels] == [
        ("Goal", 70, True),
        ("Corner", 90, False),
    ]
    assert (first.language, first.split, first.editor_cut) == ("es", "valid", ((60, 75),))
    assert (first.least_duration_s, second.least_duration_s) == (2700, 0)
    assert (second.match, second.input.name, second.labels) == (first.match, "2_224p.mkv", ())
    assert read_soccernet(game) == [first, second]


def test_a_replay_runs_from_the_end_of_the_shot_before_it(tmp_path):
    game = write_game(tmp_path / "game", [(70, "Goal")], commentary(60, {}))
    shot = {"gameTime": "1 - 01:20", "label": "Main camera center"}
    shots = [
        shot | {"position": "95000", "replay": "replay", "link": {"label": "Goal"}},
        shot | {"position": "80000", "replay": "real-time"},
    ]
    (game / "Labels-cameras.json").write_text(json.dumps({"annotations": shots}))
    ((replay,),) = (half.replays for half in read_soccernet(game))
    assert (replay.name, replay.start_s, replay.end_s) == ("Goal", 80, 95)


def test_faults_name_their_cause(tmp_path):
    game = write_game(tmp_path / "game", [], [])
    (game / "1_asr.json").unlink()
    with pytest.raises(InvalidInput, match="no video"):
        read_soccernet(tmp_path)
    (game / "Labels-v2.json").write_text('{"annotations": [{"gameTime": "1 - 00:01", "label": "Goal"}]}')
    with pytest.raises(InvalidInput, match=r"Labels-v2\.json.*position"):
        read_soccernet(tmp_path)
