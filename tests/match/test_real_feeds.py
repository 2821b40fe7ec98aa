"""Feeds and line-ups from the command line and from Python, on real transcripts and a real score bug."""

import json
import subprocess

import pytest
from click.testing import CliRunner

import matchreel
from benchmarks.feeds import games
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel_cli.main import main


@pytest.fixture(scope="module")
def game(data):
    """Its two halves. No model has seen it."""
    return games(data / "soccernet" / "valid" / "england_epl")[0]


def goals_s(half, start_s=0):
    return [start_s + it.time_s for it in half.labels if HIGHLIGHT_CLASSES.get(it.name) == "goal"]


def facts(game):
    return {name: game[0].input.with_name(f"{name}.csv") for name in ("players", "feed")}


def test_two_halves_share_one_feed(game, tmp_path):
    options = [f"--{name}={path}" for name, path in facts(game).items()]
    inputs = [str(half.input) for half in game]
    run = CliRunner().invoke(
        main, ["detect", *inputs, "--one-match", "--sport=football", f"--out={tmp_path}", *options]
    )
    assert run.exit_code == 0, run.output
    (written,) = tmp_path.glob("*/highlights.json")
    result = json.loads(written.read_text())
    labelled_s = [*goals_s(game[0]), *goals_s(game[1], result["files"][1]["start_s"])]
    goals = [it for it in result["highlights"] if it["event"] == "goal"]
    assert goals and all(
        it["start_s"] < at_s < it["end_s"] for it, at_s in zip(goals, labelled_s, strict=True)
    )
    assert all(it["title"].split()[0] in it["players"][0] and it["team"] for it in goals)


def test_one_half_takes_its_share_of_the_feed(game):
    result = matchreel.detect(game[1].input, sport="football", **facts(game)).result
    goals = [it for it in result.highlights if it.event == "goal"]
    assert goals and all(
        it.start_s < at_s < it.end_s for it, at_s in zip(goals, goals_s(game[1]), strict=True)
    )
    assert "outside the recording" in result.warnings[-1]


def test_another_games_feed_changes_nothing(data, game):
    (other,) = (data / "soccernet" / "train").glob("*/*/*Arsenal 3 - 3 Anderlecht/feed.csv")
    alone, mixed_up = (
        matchreel.detect(game[1].input, sport="football", feed=it).result for it in (None, other)
    )
    assert mixed_up.highlights == alone.highlights
    assert "another match" in mixed_up.warnings[-1]


def test_a_real_bugs_clock_places_a_goal_with_no_word_heard(data, tmp_path):
    clips = sorted((data / "broadcast" / "arsenal-anderlecht").glob("2[6-9]*.mkv"))
    (tmp_path / "list.txt").write_text("".join(f"file '{clip}'\n" for clip in clips))
    joining = ("-f", "concat", "-safe", "0", "-i", "list.txt", "-c", "copy", "joined.mkv")
    subprocess.run(["ffmpeg", "-v", "error", *joining], check=True, cwd=tmp_path)
    (folder,) = (data / "soccernet" / "train").glob("*/*/*Arsenal 3 - 3 Anderlecht")
    result = matchreel.detect(
        tmp_path / "joined.mkv",
        signals=("loudness", "scoreboard"),
        players=folder / "players.csv",
        feed=folder / "feed.csv",
    ).result
    assert [(it.title, it.team) for it in result.highlights if it.event] == [("Sanchez 29' (2-0)", "Arsenal")]
    assert "25' goal (Mikel Arteta)" in result.warnings[-1]
