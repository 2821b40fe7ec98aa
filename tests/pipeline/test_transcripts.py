import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.core.text import clock, tidied
from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.transcripts.cleaning import is_invented, without_loops
from matchreel.transcripts.cues import Cue, words_between
from matchreel.transcripts.reading import parse_transcript
from matchreel.transcripts.webvtt import from_webvtt, to_webvtt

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
ASS = """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.50,0:00:04.00,Default,,0,0,0,,{\\an8}He shoots\\N& scores
Dialogue: 1,0:00:01.50,0:00:04.00,Shadow,,0,0,0,,He shoots & scores
Comment: 0,0:00:09.00,0:00:10.00,Default,,0,0,0,,not said
Dialogue: 0,0:01:01.00,0:01:02.00,Default,,0,0,0,,Goal!
"""
TTML = """<?xml version="1.0" encoding="UTF-8"?>
<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="http://www.w3.org/ns/ttml#parameter"
    ttp:frameRate="50" ttp:tickRate="1000"><body><div>
<p begin="00:00:01:25" end="00:00:04.000">He <span>shoots</span><br/>&amp; scores</p>
<p begin="61000t" dur="1s">Goal!</p></div></body></tt>"""
EMPTY_CUE = "00:30.000 --> 00:31.000\n\n"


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
        VTT.replace("01:01.000", f"{EMPTY_CUE}goal-2\n01:01.000"),
        VTT.replace("01:01.000", f"{EMPTY_CUE}NOTE a goal\nis checked\n\n01:01.000"),
        SRT.replace("2\n00", f"2\n{EMPTY_CUE}3\n00"),
        f"{VTT}\n{VTT}",
        ASS,
        TTML,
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


def read(*texts, step_s=1, length_s=1):
    blocks = (
        f"{n + 1}\n00:{clock(n * step_s)} --> 00:{clock(n * step_s + length_s)}\n{text}\n\n"
        for n, text in enumerate(texts)
    )
    return parse_transcript("".join(blocks).encode(), "captions")


@pytest.mark.parametrize(
    "shown",
    [
        ["<u>What</u> a goal that is", "What <u>a</u> goal that is", "What a goal that <u>is</u>"],
        ["What a goal", "What a goal", "that is"],
        ["What", "What a", "What a goal", "that", "that is"],
        ["Wh", "What a g", "What a goal th", "What a goal that is"],
        ["What a", "What a\ngoal", "goal\nthat", "goal\nthat is"],
        ["What a goal", "What a goal that", "a goal that is"],
    ],
    ids=["highlighted", "split", "by the word", "by the letter", "rolled up", "sliding"],
)
def test_what_is_shown_again_was_said_once(shown):
    cues = read(*shown)
    assert " ".join(cue.text for cue in cues) == "What a goal that is"
    assert (cues[0].start_s, cues[-1].end_s) == (0, len(shown))


def test_only_the_live_part_of_a_file_is_unrolled():
    prepared = ["Welcome", "to the final", "Goal", "Goal kick", "they lead by\n2", "at 12:30 or 1:15"]
    said = [cue.text for cue in read(*prepared, "He", "He shoots", "He shoots wide")]
    assert said == [*(text.replace("\n", " ") for text in prepared), "He", "shoots", "wide"]


@pytest.mark.parametrize("loop", [["He scores!"], ["He scores!", " ".join(f"word{n}" for n in range(30))]])
def test_a_loop_in_a_supplied_transcript_is_cut(loop):
    texts = ["A throw in", *loop * 50, "Corner"]
    segments = [{"start": 2 * n, "end": 2 * n + 1, "text": text} for n, text in enumerate(texts)]
    for cues in (read(*texts, step_s=2), parse_transcript(json.dumps({"segments": segments}).encode(), "t")):
        assert [cue.text for cue in cues] == ["A throw in", *loop * 3, "Corner"]


@pytest.mark.parametrize(("count", "kept"), [(9, 9), (90, 3)])
def test_soccernet_echoes_loses_only_its_long_loops(count, kept):
    segments = {n: [n, n + 1, "Goal!"] for n in range(count)}
    assert len(parse_transcript(json.dumps({"segments": segments}).encode(), "1_asr.json")) == kept


def test_a_results_own_transcript_opens_whole():
    cues = [Cue(start_s=n, end_s=n + 1, text="What a goal") for n in range(9)]
    assert from_webvtt(to_webvtt(cues)) == cues


@pytest.mark.parametrize(
    ("maps", "starts"),
    [
        ([(900_000, 0), (1_800_000, 0), (2_700_000, 0)], [6, 16, 26]),
        ([(2**33 - 450_000, 0), (450_000, 0)], [6, 16]),
        ([(900_000, 5), (1_800_000, 3)], [1, 13]),
        ([(900_000, 0), (0, 0)], [6, 15]),
    ],
    ids=["plain", "wrap", "local", "reset"],
)
def test_joined_segments_follow_their_timestamp_maps(maps, starts):
    segments = (
        f"WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:{ticks},LOCAL:00:00:0{local}.000\n\n"
        f"00:06.000 --> 00:09.000\nAt {ticks}\n"
        for ticks, local in maps
    )
    cues = parse_transcript("".join(segments).encode(), "captions")
    assert [(cue.start_s, cue.text) for cue in cues] == [
        (start_s, f"At {ticks}") for start_s, (ticks, _) in zip(starts, maps, strict=True)
    ]


@pytest.mark.parametrize("count", [1, 500])
def test_more_text_than_anyone_says_is_refused(count):
    texts = [" ".join(f"w{cue}x{n}" for n in range(5000 // count)) for cue in range(count)]
    with pytest.raises(LimitExceeded, match=r"characters at 0:00.*one cue or one minute"):
        read(*texts, step_s=0)


def test_more_text_than_a_day_holds_is_refused():
    segments = [{"start": 60 * n, "end": 60 * n, "text": f"{n:019000}"} for n in range(110)]
    with pytest.raises(LimitExceeded, match="2,000,000 characters"):
        parse_transcript(json.dumps({"segments": segments}).encode(), "captions")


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
        (b'{"highlights": []}', "JSON, but not a transcript"),
        (TTML[:-9].encode(), "as TTML.*save it as SRT"),
        (ASS.replace("0:01:01.00", "soon").encode(), "as ASS.*soon"),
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
    assert from_webvtt(to_webvtt(cues)) == cues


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
