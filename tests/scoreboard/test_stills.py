"""Stills carry the time at which a player shows them, whatever the container and however they are got."""

import subprocess

import pytest

from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.media.stills import key_frame_interval_s, stills

ENCODES = {
    "b-frames.mp4": "-c:v libx264 -bf 3",
    "open-gop.mkv": "-c:v libx264 -bf 3 -x264-params open-gop=1",
    "open-gop.ts": "-c:v libx264 -bf 3 -x264-params open-gop=1",
    "late-start.ts": "-c:v libx264 -output_ts_offset 500",
    "mpeg2.ts": "-c:v mpeg2video -bf 2 -q:v 2 -sc_threshold 1e9",
    "hevc.mp4": "-c:v libx265 -x265-params log-level=none:scenecut=0",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime",
    "mpeg4.mkv": "-c:v mpeg4 -q:v 2 -sc_threshold 1e9",
}


def ramp(path, encode):
    """24 s whose brightness tells the time. The picture starts a second after the sound."""
    picture = "color=s=64x48:r=25:d=23,geq=lum='16+8*(T+1)':cb=128:cr=128"
    inputs = [
        "-itsoffset",
        "1",
        "-f",
        "lavfi",
        "-i",
        picture,
        "-f",
        "lavfi",
        "-i",
        "anullsrc=r=48000:cl=mono:d=24",
    ]
    keys = "-g 50 -sc_threshold 0 -vsync vfr"
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *f"{keys} {encode}".split(), path], check=True)
    source = Source.from_path(path)
    return source, probe(source)


def assert_on_time(found):
    shown_s = [still.image.mean() * 219 / 255 / 8 for still in found]
    assert [still.time_s for still in found] == pytest.approx(shown_s, abs=0.35)


@pytest.mark.parametrize("name", ENCODES)
def test_stills_are_on_the_players_clock(tmp_path, name):
    source, info = ramp(tmp_path / name, ENCODES[name])
    keys = list(stills(source, info, 4, key_frames_only=True))
    assert len(keys) == 6
    assert_on_time(keys)
    start_s = keys[2].time_s
    close = list(stills(source, info, 1, key_frames_only=False, between_s=(start_s, start_s + 5)))
    assert len(close) >= 5 and close[0].time_s == pytest.approx(start_s, abs=0.35)
    assert_on_time(close)
    later_keys = list(stills(source, info, 1, key_frames_only=True, between_s=(start_s, start_s + 5)))
    assert 2 <= len(later_keys) <= 3
    assert_on_time(later_keys)


def test_a_picture_is_turned_and_stretched_as_a_player_would(tmp_path):
    source, info = ramp(tmp_path / "wide.mp4", "-c:v libx264 -aspect 2")
    assert key_frame_interval_s(source, info) == pytest.approx(2, abs=0.1)
    assert {still.image.shape for still in stills(source, info, 8, key_frames_only=True)} == {(48, 96)}
    source, _ = ramp(tmp_path / "plain.mp4", "-c:v libx264")
    turning = ["-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "turned.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", source.location, *turning], check=True)
    turned = Source.from_path(tmp_path / "turned.mp4")
    assert {still.image.shape for still in stills(turned, probe(turned), 8, key_frames_only=True)} == {
        (64, 48)
    }
