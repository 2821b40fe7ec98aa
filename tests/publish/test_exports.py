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
from matchreel.exports.timecode import Timebase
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


@pytest.mark.parametrize(
    ("own", "label", "told", "source_in"),
    [
        ("50", "10:00:00:40", "25", "10:01:00:22"),
        ("25", "10:00:00:20", "50", "10:01:00:43"),
        ("48", "10:00:00:40", None, "10:01:00:43"),
        ("100", "10:00:00:80", None, "10:01:00:43"),
        ("120", "10:00:00:110", "120", "10:01:00:117"),
        ("15", "10:00:00:10", None, "10:01:00:22"),
        ("60000/1001", "10:01:00;04", "29.97", "10:02:00;04"),
        ("30000/1001", "10:00:00;15", "25", "10:01:00:14"),
    ],
)
def test_the_first_timecode_is_read_at_the_recordings_own_rate(tmp_path, own, label, told, source_in):
    ffmpeg("-f", "lavfi", "-i", f"color=s=32x18:r={own}:d=0.5", "-timecode", label, tmp_path / "camera.mov")
    told = {"source": tmp_path / "camera.mov", "rate": told and parse_rate(told)}

    assert events(export(MATCH, "edl", **told))[0][2] == source_in
    file = ElementTree.fromstring(export(MATCH, "xml", **told)).find(".//file")
    assert (file.findtext("timecode/string"), int(file.findtext("rate/timebase"))) == (
        label,
        round(Fraction(own)),
    )


def test_timecode_on_a_data_track_alone_is_found(tmp_path):
    source = tmp_path / "camera.mov"
    ffmpeg("-f", "lavfi", "-i", "color=s=32x18:d=0.5", "-timecode", "18:45:00:00", source)
    source.write_bytes(source.read_bytes().replace(b"tref", b"free"))

    assert events(export(MATCH, "edl", source=source))[0][2] == "18:46:00:02"


def test_a_broadcast_wav_starts_at_its_time_of_day(tmp_path):
    stamp = ("-write_bext", "1", "-metadata", f"time_reference={36_000 * 48_000}")
    ffmpeg("-f", "lavfi", "-i", "sine=r=48000:d=0.5", *stamp, tmp_path / "radio.wav")

    assert events(export(MATCH, "edl", source=tmp_path / "radio.wav"))[0][:3] == ["AA", "C", "10:01:00:02"]


@given(st.sampled_from([30, 60]), st.integers(0, 2_500_000))
def test_drop_frame_labels_agree_with_opentimelineios(nominal, frame):
    timebase = Timebase(Fraction(nominal * 1000, 1001), drop_frame=True)
    rate = float(timebase.rate)

    assert timebase.label(frame) == otio.opentime.to_timecode(
        otio.opentime.RationalTime(frame, rate), rate, True
    )
    assert timebase.frame(timebase.label(frame), nominal) == frame


# What Apple's "Final Cut Pro XML Interchange Format" requires of each element, and what a cut needs.
REQUIRED = {
    "project": {"name", "children"},
    "sequence": {"name", "duration", "rate", "media"},
    "clipitem": {"name", "duration", "rate", "start", "end", "in", "out", "file"},
    "rate": {"timebase"},
    "sourcetrack": {"mediatype", "trackindex"},
}


def test_final_cut_xml_describes_the_picture_and_cuts_each_channel(tmp_path):
    source = tmp_path / "tv.mkv"
    tracks = ("-f", "lavfi", "-i", "color=s=720x576:d=0.2", "-f", "lavfi", "-i", "sine=r=44100:d=0.2")
    marks = ("-ac", "2", "-aspect", "16:9", "-disposition:a:0", "visual_impaired")
    ffmpeg(*tracks, "-map", "0", "-map", "1", "-map", "1", *marks, source)
    root = ElementTree.fromstring(export(MATCH, "xml", source=source))

    for tag, children in REQUIRED.items():
        assert {children <= {child.tag for child in element} for element in root.iter(tag)} == {True}
    for path in (".//sequence/media/video/format", ".//file/media/video"):
        shape = [
            root.findtext(f"{path}/*/{tag}") for tag in ("width", "height", "pixelaspectratio", "anamorphic")
        ]
        assert shape == ["720", "576", "PAL-601", "TRUE"]
    assert [root.findtext(f".//file/media/audio//{tag}") for tag in ("channelcount", "samplerate")] == [
        "4",
        "44100",
    ]
    sound = root.findall(".//sequence/media/audio/track/clipitem")
    assert [
        [clip.findtext(tag) for tag in ("sourcetrack/trackindex", "in", "start", "end")] for clip in sound
    ] == [[channel, *times] for channel in "34" for times in (["1502", "0", "750"], ["90000", "750", "1000"])]
    ids = [clip.get("id") for clip in root.iter("clipitem")]
    assert len(set(ids)) == 6 and {link.text for link in root.iter("linkclipref")} == set(ids)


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
