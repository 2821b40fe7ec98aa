"""Score bugs, staged and real, read through `detect`."""

import numpy as np
import pytest
from PIL import Image

import matchreel
from benchmarks.speed.media import ffmpeg
from benchmarks.staged_bugs import FONTS, Style, write_match
from benchmarks.staged_scores import Moment, shown_changes
from matchreel.sample.script import GOAL_S

PICTURES = [
    Image.fromarray(colours).resize((320, 180), Image.Resampling.BICUBIC)
    for colours in np.random.default_rng(0).integers(0, 256, (7, 9, 16, 3), np.uint8)
]


def match(*spells, clock_s=600, rate=1):
    """Each spell is its seconds and the score that is shown, or None while the bug is away."""
    scores = [score for seconds, score in spells for _ in range(seconds)]
    return [Moment(score or (0, 0), clock_s + rate * at, hidden=not score) for at, score in enumerate(scores)]


def detected(tmp_path, style, moments, sport="football", key_every_s=4):
    path = write_match(tmp_path / "match.mp4", style, moments, PICTURES, key_every_s)
    return matchreel.detect(path, sport=sport, signals=("scoreboard",)).result


def changes(result):
    return [(round(change.at_s), change.score) for change in result.scoreboard.changes]


def test_a_picture_with_no_bug_says_so(tmp_path):
    result = detected(tmp_path, Style(frame_height=224), match((10, None)))
    assert result.scoreboard is None and not result.highlights
    assert result.signals["scoreboard"].reason == "no score bug was found"


def test_a_small_bug_is_followed_between_far_key_frames_and_through_replays_and_a_review(tmp_path):
    style = Style(frame_height=224, size=0.05, extras=frozenset({"aggregate", "other match"}))
    moments = match(
        *((22, (0, 0)), (60, (1, 0))),
        *((8, None), (13, (1, 0))),  # The bug is away, and comes back unchanged.
        *((30, (1, 1)), (50, (1, 0))),
    )
    moments[26:34] = [old._replace(is_replay=True) for old in moments[14:22]]
    result = detected(tmp_path, style, moments, key_every_s=10)
    assert changes(result)[:2] == [(0, (0, 0)), (22, (1, 0))]
    assert changes(result)[2:] == [(pytest.approx(103, abs=1), (1, 1)), (pytest.approx(133, abs=1), (1, 0))]
    assert [change.clock for change in result.scoreboard.changes[:2]] == ["10:00", "10:22"]
    assert [clip.event for clip in result.highlights] == ["goal", "disallowed_goal"]
    assert result.highlights[0].title == "Goal: RIV 11' (1-0)"


def test_a_shot_clock_a_record_and_a_ticker_are_not_the_score_at_1080p(tmp_path):
    style = Style(
        teams=("OAK HILL", "LIONS"),
        arrangement="stacked",
        font=FONTS[1],
        frame_height=1080,
        places=((0.95, 0.92),),
        period_format="Q{}",
        extras=frozenset({"shot clock", "records", "fouls", "ticker"}),
    )
    moments = match((5, (98, 97)), (4, (101, 97)), (2, None), (4, (101, 99)), rate=-1)
    result = detected(tmp_path, style, moments, "basketball")
    assert (result.scoreboard.teams, changes(result)) == (style.teams, shown_changes(moments))
    assert (result.scoreboard.changes[1].clock, result.scoreboard.changes[1].period) == ("09:55", 1)
    assert result.highlights[0].event == "three_pointer"


def test_the_sample_is_titled_by_its_bug_and_its_line_ups(sample):
    result = matchreel.detect(
        sample,
        captions=sample.with_suffix(".vtt"),
        players=sample.with_suffix(".players.csv"),
        signals=("loudness", "keywords", "scoreboard"),
    ).result
    assert changes(result) == [(0, (0, 0)), (GOAL_S, (1, 0))]
    goal = result.highlights[0]
    assert (goal.event, goal.title, goal.team) == ("goal", "Falcon 1' (1-0)", "Red")
    assert goal.peak_s == pytest.approx(GOAL_S, abs=2)


def test_a_real_goal_is_named_and_one_that_the_clips_skip_is_not(data, tmp_path):
    clips = sorted((data / "broadcast" / "arsenal-anderlecht").glob("*.mkv"))
    first = [clip.name for clip in clips].index("25m42s.mkv") - 2
    (tmp_path / "clips.txt").write_text("".join(f"file '{clip}'\n" for clip in clips[first : first + 11]))
    ffmpeg("-f", "concat", "-safe", 0, "-i", tmp_path / "clips.txt", "-c", "copy", tmp_path / "half.mkv")
    result = matchreel.detect(tmp_path / "half.mkv", signals=("loudness", "scoreboard")).result
    assert result.scoreboard.teams == ("ARL", "AND")
    assert [score for _, score in changes(result)] == [(0, 0), (1, 0), (2, 0)]
    assert [clip.scoreline for clip in result.highlights if clip.event == "goal"] == [(2, 0)]


def test_a_real_digit_as_tall_as_a_name_and_its_subtitle_is_one_score(data, tmp_path):
    stills = data / "scoreboards" / "stills" / "valorant-vct" / "*_17.2[34].[0-4]?.jpg"
    shown = ("-framerate", "1/3", "-pattern_type", "glob", "-i", stills, "-s", "1280x720")
    ffmpeg(*shown, "-preset", "superfast", tmp_path / "round.mp4")
    result = matchreel.detect(tmp_path / "round.mp4", sport="esports", signals=("scoreboard",)).result
    assert changes(result) == [(0, (11, 5))]
