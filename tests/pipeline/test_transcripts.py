import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.core.text import tidied
from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.transcripts.cleaning import is_invented, without_loops
from matchreel.transcripts.cues import Cue, words_between
from matchreel.transcripts.reading import parse_transcript
from matchreel.transcripts.webvtt import to_webvtt

CUES = [Cue(start_s=1.5, end_s=4, text="He shoots & scores"), Cue(start_s=61, end_s=62, text="Goal!")]
SRT = "1\n00:00:01,500 --> 00:00:04,000\nHe shoots & scores\n\n2\n00:01:01,000 --> 00:01:02,000\nGoal!\n"
VTT = """WEBVTT - a title

NOTE not said

first
00:01.500 --> 00:04.000 align:start
<v Commentator>He <b>shoots</b>
&amp; <00:02.000>scores

01:01.000 --> 01:02.000
Goal!
"""


@pytest.mark.parametrize(
    "text",
    [
        SRT,
        "\ufeff" + SRT.replace("\n", "\r\n"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n", "\n\n"),
        SRT.replace(",500", ".5").replace("00:0", "0:0"),
        "Second half\n\n" + SRT,
        SRT.replace("shoots ", "shoots\n").replace("\n", "\r\r\n"),
        SRT.replace("-->", "\u2014>", 1),
        SRT.replace("Goal!", "\x1b[32mGoal!\x1b[0m\0"),
        VTT,
        json.dumps({"segments": {"1": [61, 62, "Goal!"], "0": [1.5, 4, " He shoots & scores"]}}),
        json.dumps({"segments": [{"start": c.start_s, "end": c.end_s, "text": c.text} for c in CUES]}),
    ],
)
def test_every_spelling_gives_the_same_cues(text):
    assert parse_transcript(text.encode(), "captions") == CUES


YOUTUBE = """WEBVTT
Kind: captions

00:00:01.000 --> 00:00:02.990 align:start position:0%
\x20
he<00:00:02.000><c> shoots</c>

00:00:02.990 --> 00:00:03.000 align:start position:0%
he shoots
\x20

00:00:03.000 --> 00:00:04.990 align:start position:0%
he shoots
goal

00:00:04.990 --> 00:00:05.000 align:start position:0%
goal
\x20

00:00:05.000 --> 00:00:07.000 align:start position:0%
goal
goal
"""


def test_scrolling_captions_say_each_line_once():
    cues = parse_transcript(YOUTUBE.encode(), "captions")
    assert [(cue.start_s, cue.text) for cue in cues] == [(1, "he shoots"), (3, "goal"), (5, "goal")]


def test_a_line_that_is_said_twice_stays():
    again = SRT + "\n3\n00:01:02,000 --> 00:01:03,000\nGoal!\n"
    assert [cue.text for cue in parse_transcript(again.encode(), "captions")][1:] == ["Goal!", "Goal!"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"just some words", "not a timed transcript"),
        (b'{"segments": {"0": [NaN, 1, "x"]}}', "finite"),
        (b"[" * 100_000, "not a timed transcript"),
        (SRT.replace("00:01:01,000", "1 min").encode(), "line 6"),
        (SRT.replace("--> 00:01", "- 00:01").encode(), "line 6"),
        (b'{"segments": [{"start": 1, "text": "x"}]}', r"transcript: segments.list.0.end: Field required$"),
        (SRT.encode("utf-16-le"), "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_transcripts_name_the_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_transcript(content, "captions")


def test_a_cue_shifted_to_before_the_start_is_kept():
    assert parse_transcript(SRT.replace("00:00:01", "-00:00:01").encode(), "captions")[0].start_s == 0


def test_a_time_past_the_limit_is_refused():
    with pytest.raises(LimitExceeded, match="24 hours"):
        parse_transcript(b'{"segments": {"0": [1e12, 1e12, "x"]}}', "captions")


@given(st.lists(st.tuples(st.integers(0, 10**7), st.integers(0, 9999), st.text(min_size=1)), max_size=5))
def test_any_text_survives_webvtt(rows):
    cues = [
        Cue(start_s=start / 1000, end_s=(start + length) / 1000, text=tidied(text))
        for start, length, text in sorted(rows)
        if tidied(text)
    ]
    assert parse_transcript(to_webvtt(cues).encode(), Path("t.vtt").name) == cues


@given(st.floats(0, 70))
def test_a_cut_loses_and_doubles_no_word(cut_s):
    halves = f"{words_between(CUES, 0, cut_s)} {words_between(CUES, cut_s, 99)}"
    assert halves.split() == ["He", "shoots", "&", "scores", "Goal!"]


def said(*texts):
    return [cue.text for cue in without_loops([Cue(start_s=0, end_s=1, text=text) for text in texts])]


def test_loops_are_cut_and_real_repeats_kept():
    assert said("Goal, goal, goal! One nil.") == ["Goal, goal, goal! One nil."]
    assert said("they were, " * 40 + "offside") == ["they were, " * 3 + "offside"]
    assert said(*["He has the ball."] * 20, "Corner.") == [*["He has the ball."] * 3, "Corner."]
    assert said("Go" + "o" * 200 + "al") == ["Goooal"]


def test_inventions():
    assert is_invented(" Thanks for watching!", -0.2, 0.1)
    assert is_invented(" [Applause]", -0.2, 0.1)
    assert is_invented(" you", -1.4, 0.9)
    assert not is_invented(" What a save!", -1.4, 0.2)
