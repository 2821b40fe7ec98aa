"""One match from several files: clips, reels and edit lists."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import opentimelineio as otio
import pytest

from matchreel import export, make_clips, make_reel
from matchreel.errors import InvalidInput
from matchreel.render.options import ReelOptions, Style
from matchreel.render.selection import plan_reel
from matchreel.render.verdicts import Verdict
from matchreel.results import MatchFile
from tests.publish.staging import (
    FAST,
    analysis_of,
    beeps,
    described,
    ffmpeg,
    flash_times,
    flashes_and_beeps,
    frames_of,
    generated,
    highlight,
    samples_of,
)

FILES = [
    MatchFile(name="first.mov", start_s=0, duration_s=10.4),
    MatchFile(name="second.mov", start_s=10.4, duration_s=8),
    MatchFile(name="silent.mp4", start_s=18.4, duration_s=6),
]
MATCH = analysis_of(
    24.4,
    [highlight(6.5, 10.4, "goal"), highlight(10.4, 13, "save"), highlight(19, 21, "shot")],
    files=FILES,
)
ACROSS = [Verdict(highlight=None, verdict="accepted", start_s=8.4, end_s=11.9)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Mono at 25 frames a second; then 5.1 at 30, larger and 4:3; then a red picture with no sound."""
    folder = tmp_path_factory.mktemp("files")
    first, second, silent = paths = [folder / file.name for file in FILES]
    ffmpeg(*flashes_and_beeps(10.4), *FAST, "-c:a", "pcm_s16le", "-timecode", "10:00:00:00", first)
    otherwise = ["-vf", "scale=128:96,setsar=1", "-ac", 6, "-ar", 44100, "-timecode", "11:00:00:00"]
    ffmpeg(*flashes_and_beeps(8, "30"), *FAST, "-c:a", "pcm_s16le", *otherwise, second)
    ffmpeg(*generated("color=red:64x36:r=25:d=6"), *FAST, silent)
    return paths


def test_a_reel_takes_each_cut_from_its_file_with_sound_and_picture_in_step(files, tmp_path):
    reel = make_reel(MATCH, files, tmp_path / "reel.mp4", ReelOptions(seconds=20, snap=False, fit="pad"))

    assert [(cut.event, cut.start_s) for cut in reel.cuts] == [
        ("goal", pytest.approx(6.5, abs=0.03)),
        ("save", 10.4),
        ("shot", 19),
    ]
    video = described(reel.path)["video"]
    assert (video["width"], video["height"], video["r_frame_rate"]) == (128, 96, "25/1")
    times_s, seconds = beeps(reel.path)
    assert seconds == [7, 8, 9, 10, 0, 1, 2]
    assert flash_times(reel.path) == pytest.approx(times_s, abs=0.025)
    last = frames_of(reel.path, pixels="rgb24")[-1]
    assert last[9, 16, 0] > 200 and last[0].max() < 30, "red, between bars"
    assert len(samples_of(reel.path)) / 48000 == pytest.approx(reel.duration_s, abs=0.03)


def test_snapping_and_widening_stop_at_a_join(files, tmp_path):
    football = MATCH.model_copy(update={"result": MATCH.result.model_copy(update={"sport": "football"})})
    football.timeline = football.timeline.model_copy(update={"editor": [0.9] * 25})
    lone = football.model_copy(deep=True)
    del lone.result.highlights[1:]
    cuts = plan_reel(lone, ReelOptions(seconds=24))
    cuts += make_reel(football, files, tmp_path / "reel.mp4", ReelOptions(seconds=24)).cuts

    assert cuts[0].start_s < 6.5, "it did widen"
    assert not [cut for cut in cuts for join_s in (10.4, 18.4) if cut.start_s < join_s < cut.end_s]


def test_a_clip_keeps_its_files_shape_and_an_editors_may_cross_a_join(files, tmp_path):
    clips = make_clips(MATCH, files, tmp_path, Style(snap=False), verdicts=ACROSS)
    goal, across, save, shot = (clip.path for clip in clips)

    shapes = [described(path)["video"] for path in (goal, save)]
    assert [(it["width"], it["r_frame_rate"]) for it in shapes] == [(64, "25/1"), (128, "30/1")]
    assert "audio" not in described(shot)
    times_s, seconds = beeps(across)
    assert seconds == [9, 10, 0, 1]
    assert np.allclose([times_s, flash_times(across)], [0.6, 1.6, 2, 3], atol=0.025)


def test_an_edl_points_into_each_file_by_its_own_timecode(files):
    lines = export(MATCH, "edl", source=files, verdicts=ACROSS).splitlines()
    events = [line.split()[2:] for line in lines if line[:1].isdigit()]
    names = [line.split()[-1] for line in lines if line.startswith("* FROM CLIP NAME")]

    assert names == ["first.mov", "first.mov", "second.mov", "second.mov", "silent.mp4"]
    assert events[1:] == [
        ["AA/V", "C", "10:00:08:10", "10:00:10:10", "00:00:03:23", "00:00:05:23"],
        ["AA/V", "C", "11:00:00:00", "11:00:01:13", "00:00:05:23", "00:00:07:11"],
        ["AA/V", "C", "11:00:00:00", "11:00:02:15", "00:00:07:11", "00:00:10:01"],
        ["V", "C", "00:00:00:15", "00:00:02:15", "00:00:10:01", "00:00:12:01"],
    ]


def test_otio_and_xml_link_each_file_with_the_channels_that_it_has(files):
    timeline = otio.adapters.read_from_string(export(MATCH, "otio", source=files), "otio_json")
    picture, sound = timeline.tracks
    assert [clip.media_reference.target_url for clip in picture] == [path.as_uri() for path in files]
    assert [clip.source_range.start_time.to_seconds() for clip in picture] == [36006.48, 39600, 0.6]
    assert isinstance(sound[2], otio.schema.Gap) and sound.duration() == picture.duration()

    xml = ElementTree.fromstring(export(MATCH, "xml", source=files))
    whole = {file.get("id"): file for file in xml.iter("file") if len(file)}
    assert [(it.findtext("name"), it.findtext("rate/timebase")) for it in whole.values()] == [
        ("first.mov", "25"),
        ("second.mov", "30"),
        ("silent.mp4", "25"),
    ]
    tracks = [
        [whole[clip.find("file").get("id")].findtext("name") for clip in track.iter("clipitem")]
        for track in xml.findall(".//sequence/media/audio/track")
    ]
    assert tracks == [["first.mov", "second.mov"], *[["second.mov"]] * 5]
    assert {it.text for it in xml.iter("linkclipref")} == {it.get("id") for it in xml.iter("clipitem")}


def test_a_table_says_where_in_its_file_each_cut_starts():
    rows = csv.DictReader(io.StringIO(export(MATCH, "csv")))
    assert [(row["file"], row["file_start_s"]) for row in rows] == [
        ("first.mov", "6.5"),
        ("second.mov", "0.0"),
        ("silent.mp4", "0.6"),
    ]


@pytest.mark.parametrize("places", [[0], [1, 0, 2]])
def test_too_few_files_or_another_order_is_refused(files, tmp_path, places):
    with pytest.raises(InvalidInput, match=r"3 files, in this order: first\.mov, second\.mov, silent\.mp4"):
        make_reel(MATCH, [files[place] for place in places], tmp_path / "reel.mp4", ReelOptions(seconds=20))
