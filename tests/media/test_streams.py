"""Each track is a tone of its own, so what is heard tells which were chosen."""

import numpy as np
import pytest

from matchreel.errors import UnreadableMedia
from matchreel.media.audio import SAMPLE_RATE, stream_audio
from matchreel.media.probe import probe
from matchreel.media.source import Source
from tests.media.staging import ffmpeg, picture, tone

TONES = f"{tone(500)} {tone(900)} -map 0 -map 1"


def heard(path, audio_track=None):
    source = Source.from_path(path)
    samples = np.concatenate(list(stream_audio(source, probe(source, audio_track), audio_track, 60)))
    spectrum = np.abs(np.fft.rfft(samples[SAMPLE_RATE // 4 :][: SAMPLE_RATE // 2]))
    return [hertz for hertz in (500, 900) if spectrum[hertz // 2] > spectrum.max() / 10]


@pytest.mark.parametrize(
    ("suffix", "marks", "expected"),
    [
        ("ts", "-metadata:s:0 language=eng -disposition:0 visual_impaired", [900]),
        ("ts", "-metadata:s:0 language=qad -metadata:s:1 language=fra", [900]),
        ("mkv", "-disposition:0 default+hearing_impaired", [900]),
        ("ts", "-metadata:s:0 language=qaa -disposition:0 clean_effects -metadata:s:1 language=eng", [900]),
        ("mkv", "-metadata:s:0 language=eng -metadata:s:1 language=en", [500, 900]),
        ("mkv", "-metadata:s:0 language=ger -metadata:s:1 language=deu", [500, 900]),
        ("mkv", "-metadata:s:0 language=eng -metadata:s:1 language=de", [500]),
    ],
)
def test_tracks_are_chosen_by_their_marks(tmp_path, suffix, marks, expected):
    assert heard(ffmpeg(f"{TONES} {marks} -c:a mp2", tmp_path / f"match.{suffix}")) == expected


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_stubs_give_way_to_the_streams_that_last(tmp_path, suffix):
    streams = f"{tone(500, 1)} {tone(900, 6)} {picture('red', '96x54', 1)} {picture('blue', '64x36', 6)}"
    marks = "-map 0 -map 1 -map 2 -map 3 -metadata:s:0 language=eng -metadata:s:1 language=spa -c:a aac"
    path = ffmpeg(f"{streams} {marks}", tmp_path / f"match.{suffix}")
    assert (heard(path), probe(Source.from_path(path)).video["width"]) == ([900], 64)


def test_the_default_picture_is_taken_over_a_larger_one(tmp_path):
    angles = (
        f"{picture('red', '96x54')} {picture('blue')} -map 0 -map 1 -disposition:0 0 -disposition:1 default"
    )
    assert probe(Source.from_path(ffmpeg(angles, tmp_path / "match.mkv"))).video["index"] == 1


def test_picture_and_sound_come_from_one_programme(tmp_path):
    programmes = "-map 2 -map 3 -program st=0:st=2 -program st=1:st=3"
    path = ffmpeg(f"{picture('red')} {picture('blue', '96x54')} {TONES} {programmes}", tmp_path / "mux.ts")
    source = Source.from_path(path)
    assert (probe(source).video["width"], heard(path)) == (96, [900])
    assert (probe(source, 0).video["width"], heard(path, 0)) == (64, [500])


def test_a_track_with_no_decoder_is_passed_over_or_named(tmp_path):
    path = ffmpeg(f"{TONES} -c:0 alac -c:1 aac", tmp_path / "phone.mov")
    path.write_bytes(path.read_bytes().replace(b"alac", b"apac"))
    assert heard(path) == [900]
    with pytest.raises(UnreadableMedia, match=r"no decoder.*apac"):
        heard(path, 0)


@pytest.mark.parametrize(
    ("suffix", "coding", "sides"),
    [
        ("mxf", "-c:a pcm_s24le -r 25", ["left", "right"]),
        ("mov", "-c:a pcm_s16le", ["left", "right"]),
        ("mkv", "-c:a flac -metadata:s:a:0 title=Right -metadata:s:a:1 title=Left", ["right", "left"]),
        ("mp4", "-c:a aac", [None, None]),
        ("mkv", "-c:a pcm_s16le", [None, None]),
    ],
)
def test_mono_tracks_are_a_pair_where_the_container_says_so(tmp_path, suffix, coding, sides):
    path = ffmpeg(f"{picture('red')} {TONES} -map 2 {coding}", tmp_path / f"master.{suffix}")
    assert [track.get("side") for track in probe(Source.from_path(path)).tracks_to_hear(None)] == sides
    assert heard(path) == [500, 900]
