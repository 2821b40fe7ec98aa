import csv
import io
from fractions import Fraction
from xml.etree import ElementTree

import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.errors import InvalidInput
from matchreel.exports import export
from matchreel.exports.recording import parse_rate
from matchreel.render.cuts import Cut
from matchreel.transcripts.cues import Cue
from tests.publish.staging import FAST, analysis_of, ffmpeg, flashes_and_beeps, highlight

# 60.06 s is frame 1,800 at 29.97, where drop-frame timecode first skips; 3,600 s is frame 107,892.
MATCH = analysis_of(5400, [highlight(60.06, 90.09, "goal"), highlight(3600, 3610.01, "red_card")])


def events(edl):
    return [line.split()[2:] for line in edl.splitlines() if line[:3].isdigit()]


@pytest.mark.parametrize(
    ("rate", "drop_frame", "counting", "first_in", "second_in", "second_placed"),
    [
        ("25", None, "NON-DROP", "00:01:00:02", "01:00:00:00", "00:00:30:00"),
        ("29.97", None, "DROP", "00:01:00;02", "01:00:00;00", "00:00:30;00"),
        ("29.97", False, "NON-DROP", "00:01:00:00", "00:59:56:12", "00:00:30:00"),
        ("59.94", None, "DROP", "00:01:00;04", "01:00:00;00", "00:00:30;00"),
        ("60000/1001", False, "NON-DROP", "00:01:00:00", "00:59:56:24", "00:00:30:00"),
        ("23.976", None, "NON-DROP", "00:01:00:00", "00:59:56:10", "00:00:30:00"),
    ],
)
def test_edl_timecodes(rate, drop_frame, counting, first_in, second_in, second_placed):
    edl = export(MATCH, "edl", rate=parse_rate(rate), drop_frame=drop_frame)

    first, second = events(edl)
    assert edl.splitlines()[1] == f"FCM: {counting} FRAME"
    assert (first[0], first[2], second[2], second[4]) == ("AA/V", first_in, second_in, second_placed)


@pytest.mark.parametrize(
    ("format", "adapter"), [("otio", "otio_json"), ("edl", "cmx_3600"), ("xml", "fcp_xml")]
)
@pytest.mark.parametrize("base", [30, 60])
def test_edit_lists_read_back_to_the_same_frames(format, adapter, base):
    rate = Fraction(base * 1000, 1001)
    told = {"rate": float(rate)} if format == "edl" else {}
    timeline = otio.adapters.read_from_string(export(MATCH, format, rate=rate), adapter, **told)

    for track in (timeline.video_tracks()[0], timeline.audio_tracks()[0]):
        ranges = [(clip.source_range.start_time.value, clip.source_range.duration.value) for clip in track]
        assert ranges == [(60 * base, 30 * base), (107_892 * base // 30, 10 * base)]


def test_edit_lists_start_from_the_recordings_own_timecode(tmp_path):
    source = tmp_path / "cup & final.mov"
    ffmpeg(*flashes_and_beeps(1, "30000/1001"), *FAST, "-timecode", "10:00:00;00", source)

    assert events(export(MATCH, "edl", source=source))[0][2] == "10:01:00;02"
    clip = ElementTree.fromstring(export(MATCH, "xml", source=source)).find(".//clipitem")
    found = [clip.findtext(path) for path in ("in", "rate/ntsc", "file/timecode/string", "file/pathurl")]
    assert found == ["1800", "TRUE", "10:00:00;00", source.as_uri()]


def test_a_rate_without_timecode_is_counted_at_a_multiple(tmp_path):
    ffmpeg(*flashes_and_beeps(1, "15"), *FAST, tmp_path / "webcam.mp4")

    assert events(export(MATCH, "edl", source=tmp_path / "webcam.mp4"))[0][2] == "00:01:00:02"


def test_chapters_follow_the_recording_or_the_reel():
    reel = [Cut.of(highlight(start_s, start_s + 12, "goal"), 1) for start_s in (900, 100, 500)]

    assert export(MATCH, "youtube") == "0:00 Start\n1:00 Goal\n1:00:00 Red card\n"
    assert export(MATCH, "youtube", reel=reel) == "0:00 Goal\n0:12 Goal\n0:24 Goal\n"
    assert "01:00:00.000 --> 01:00:10.010\nRed card" in export(MATCH, "vtt")
    assert "00:00:12.000 --> 00:00:24.000\nGoal" in export(MATCH, "vtt", reel=reel)


@given(st.lists(st.floats(1, 40), max_size=8))
def test_youtube_chapters_keep_youtubes_rules_or_say_why_not(lengths):
    try:
        text = export(MATCH, "youtube", reel=[Cut.of(highlight(0, length), 1) for length in lengths])
    except InvalidInput as error:
        assert "YouTube needs 3" in str(error) and sum(length >= 11 for length in lengths) < 3
        return
    starts = [int(line[0]) * 60 + int(line[2:4]) for line in text.splitlines()]
    assert starts[0] == 0 and len(starts) >= 3
    assert all(
        end - start >= 10 - 1e-6 for start, end in zip(starts, [*starts[1:], sum(lengths)], strict=True)
    )


@given(st.text(" \t\r\n\x00=+-@;,\"'<&]A1(", max_size=12))
def test_users_text_stays_text(text):
    analysis = analysis_of(99, [highlight(0, 9, text)], [Cue(start_s=1, end_s=2, text=text)])

    for separator in ",;":
        rows = list(csv.reader(io.StringIO(export(analysis, "csv")), delimiter=separator))
        assert len(rows) == 2
        assert not [cell for cell in rows[1] if cell.lstrip().startswith(tuple("=+-@"))]
    assert len(export(analysis, "edl").splitlines()) == len(
        export(analysis_of(99, [highlight(0, 9)]), "edl").splitlines()
    )
    assert len(ElementTree.fromstring(export(analysis, "xml")).findall(".//clipitem")) == 2


@pytest.mark.parametrize("text", ["fast", "0", "1/0", "1e999999999", "-25"])
def test_a_bad_rate_is_named(text):
    with pytest.raises(InvalidInput, match="not a frame rate"):
        parse_rate(text)
